"""A report's Observations as text. A panel's members follow it, under its heading unless they have their own."""

from collections.abc import Iterator
from typing import NamedTuple

from snolink.notes.content.attachments import readable_text
from snolink.notes.fhir.references import Json, References, objects, string, strings
from snolink.notes.headings import NARRATIVE, heading_for, is_scoping, states_findings
from snolink.notes.words import is_result_value
from snolink.settings.reading import ReadingSettings


class ReportResult(NamedTuple):
    observation: Json
    """Empty if it did not come with the report."""
    panel_heading: str | None
    """The heading of the panel that it is a member of."""


def members_of(observation: Json) -> list[Json]:
    """The references to a panel's members. STU3 lists them under `related`."""
    related = [each for each in objects(observation, "related") if string(each, "type") == "has-member"]
    return objects(observation, "hasMember") + [target for each in related for target in objects(each, "target")]


def results_of(report: Json, references: References) -> list[ReportResult]:
    """In reading order, each once, even where panels name each other. A void panel's members are left out with it."""
    results, seen = [], set()
    # Each reference that is still to be followed, the resource that may contain its target, and its panel's heading.
    waiting: list[tuple[Json, Json, str | None]] = [
        (each, report, None) for each in _members_last(report, references)[::-1]
    ]
    while waiting:
        reference, container, panel_heading = waiting.pop()
        observation = references.observation(reference, container)
        if observation and id(observation) in seen:
            continue
        seen.add(id(observation))
        if string(observation, "status") in ("entered-in-error", "cancelled"):
            continue
        results.append(ReportResult(observation, panel_heading))
        if not string(reference, "reference").startswith("#"):  # a contained one shares its container's resources
            container = observation
        heading = _heading(observation, panel_heading)
        waiting += [(member, container, heading) for member in members_of(observation)[::-1]]
    return results


def _members_last(report: Json, references: References) -> list[Json]:
    """The references to its results. It may list a panel's members too, which must be read under the panel."""
    listed = objects(report, "result")
    members = [member for each in listed for member in members_of(references.observation(each, report))]
    member_urls = {string(member, "reference") for member in members}
    return sorted(listed, key=lambda each: string(each, "reference") in member_urls)


def results_text(results: list[ReportResult], settings: ReadingSettings) -> str:
    """Each value in words is a paragraph, under the heading that its code stands for."""
    paragraphs, heading_before = [], None
    for words, heading in _values(results):
        opening = heading or (NARRATIVE if is_scoping(heading_before) else None)
        paragraphs.append((f"{opening}:\n" if opening else "") + readable_text(words, settings))
        heading_before = heading
    return "\n\n".join(paragraphs)


def _values(results: list[ReportResult]) -> Iterator[tuple[str, str | None]]:
    """The words and heading of each Observation and component that is no laboratory value."""
    for observation, panel_heading in results:
        for value in (observation, *objects(observation, "component")):
            words = string(value, "valueString")
            if not words and states_findings(*_codes_and_title(value)):
                words = string(value, "valueCodeableConcept.text", "valueCodeableConcept.coding.display")
            if "referenceRange" not in value and not is_result_value(words):
                yield words, _heading(value, panel_heading)


def _heading(value: Json, panel_heading: str | None) -> str | None:
    """A "Diagnosis" within a panel of family history is still a relative's."""
    if is_scoping(panel_heading):
        return panel_heading
    return heading_for(*_codes_and_title(value)) or panel_heading


def _codes_and_title(value: Json) -> tuple[list[str], str]:
    return strings(value, "code.coding.code"), string(value, "code.text", "code.coding.display")
