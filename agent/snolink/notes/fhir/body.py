"""The text of a DocumentReference or DiagnosticReport: its attachments, or else its Observations or its narrative."""

import dataclasses
import functools
import re
from collections.abc import Callable
from contextlib import suppress

from snolink.notes.content.attachments import Body, attachment_text, from_base64, gather, readable_text
from snolink.notes.content.markup import html_text
from snolink.notes.fhir.observations import results_of, results_text
from snolink.notes.fhir.references import Json, References, objects, string, strings
from snolink.notes.refusal import Refusal
from snolink.settings.reading import ReadingSettings

# Imaging, cardiology and pathology report in words. The codes are HL7's table 0074, and LOINC's for US Core.
_REPORTED_IN_WORDS = re.compile(
    r"RAD|RX|XRC|CT|NMR|NMS|RUS|CUS|OUS|VUS|CTH|EC|SP|CP|PAT|LP29684-5|LP29708-2|LP7839-6"
    r"|(?i:radiology|imaging|cardiology|(?:surgical |cyto)?pathology)"
)
_SERVERS_RENDERING = re.compile(r"Generated (?:Narrative|by)|hapi(?:Header|Property|Table)")
_SENTENCE = re.compile(r"[A-Za-z]:? [A-Za-z]{2,}\.(?:\s|$)|^(?:impression|findings|diagnosis|conclusion):", re.I | re.M)


def body_of(resource: Json, references: References) -> Body:
    attached = objects(resource, "content.attachment") + objects(resource, "presentedForm")
    attachments = [references.with_data(each, resource) for each in attached]
    elsewhere = sum("url" in each and not each.get("data") for each in attachments)
    parts: list[Callable[[], str]] = [
        functools.partial(_inline_text, each, references.settings) for each in attachments
    ]
    if not any(each.get("data") for each in attachments):
        parts.append(lambda: _unattached_text(resource, references, has_url=elsewhere > 0))
    body = gather([*parts, lambda: _conclusion(resource, references.settings)])
    return dataclasses.replace(body, unread_attachments=body.unread_attachments + elsewhere)


def _conclusion(resource: Json, settings: ReadingSettings) -> str:
    return readable_text(string(resource, "conclusion"), settings)


def conclusion_start(text: str, resource: Json, settings: ReadingSettings) -> int | None:
    with suppress(Refusal):
        if (conclusion := _conclusion(resource, settings)) and text.endswith("\n\n" + conclusion):
            return len(text) - len(conclusion)
    return None


def _inline_text(attachment: Json, settings: ReadingSettings) -> str:
    if not isinstance(data := attachment.get("data") or "", str):
        raise Refusal("malformed", "an attachment's data is not a base64 string")
    return attachment_text(from_base64(data), string(attachment, "contentType"), settings)


def _unattached_text(resource: Json, references: References, *, has_url: bool) -> str:
    results = results_of(resource, references)
    words = results_text(results, references.settings)
    categories = strings(resource, "category.coding.code", "category.coding.display", "category.text")
    is_in_words = any(map(_REPORTED_IN_WORDS.fullmatch, categories))
    is_complete = all(result.observation for result in results)
    if is_complete and words:
        return words
    has_other_content = has_url or "conclusion" in resource or (bool(objects(resource, "result")) and not is_in_words)
    if text := _narrative(resource, has_other_content=has_other_content):
        return text
    lacks_words = is_in_words or words
    if lacks_words and not (is_complete or has_url):
        raise Refusal("unsupported", "the report's Observations did not come with it; send them in one Bundle")
    return ""


def _narrative(resource: Json, *, has_other_content: bool) -> str:
    """`text.div`, unless it only renders the other elements: a test's name there would read as a diagnosis.

    The status `generated` says so, but senders also put it on a report that stands nowhere else.
    """
    status, markup = string(resource, "text.status"), string(resource, "text.div")
    if not markup or status == "empty" or _SERVERS_RENDERING.search(markup):
        return ""
    text = html_text(markup)
    return text if status == "additional" or (not has_other_content and _SENTENCE.search(text)) else ""
