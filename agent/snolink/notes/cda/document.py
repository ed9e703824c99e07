"""CDA documents, C-CDA among them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from snolink.notes.cda.narrative import section_texts
from snolink.notes.content.attachments import attachment_text, from_base64
from snolink.notes.content.markup import local_name, parse_xml
from snolink.notes.events import Identifier, Note, Reading, Skipped, Withdrawal
from snolink.notes.identity import OID, Kind, SourceId, choose_patient, unnamed_document
from snolink.notes.labels import strictest
from snolink.notes.refusal import Refusal
from snolink.notes.statuses import NoteStatus, status_of
from snolink.notes.times import compact_time, local_zone
from snolink.notes.versions import FINAL, version_at
from snolink.notes.words import unless_null
from snolink.settings.reading import ReadingSettings

if TYPE_CHECKING:
    from lxml.etree import _Element as Element


def read_cda(data: bytes, settings: ReadingSettings) -> list[Reading]:
    root = parse_xml(data)
    if local_name(root) != "ClinicalDocument":
        raise Refusal("unsupported", "the XML has no CDA header (ClinicalDocument); send FHIR as JSON")
    document = next(iter(_identifiers(root, "id", "document", settings)), None)
    status = _status(_attribute(root, "statusCode", "code"), settings)
    if status.withdraws:
        if document is None:
            raise Refusal("no-document-id", "the withdrawn document has no id")
        return [Withdrawal(source="cda", document=document, version=FINAL, reason=status.value)]
    moment = compact_time(_attribute(root, "effectiveTime", "value"), local_zone(settings))
    date = moment.fhir if moment else None
    number = _attribute(root, "versionNumber", "value")
    version = replace(version_at(moment), number=float(number[:15]) if number.isdecimal() else None)
    parents = _identifiers(root, "relatedDocument[@typeCode='RPLC']/parentDocument/id", "document", settings)
    replaces = tuple(parent for parent in parents if parent != document)
    obsolete: list[Reading] = [
        Withdrawal(source="cda", document=parent, version=FINAL, reason="replaced") for parent in replaces
    ]
    try:
        if not (text := section_texts(root) or _unstructured_text(root, settings)).strip():
            return obsolete or [Skipped("no-text")]
        if len(_all(root, "recordTarget")) > 1:
            raise Refusal("unsupported", "the document is about several patients (recordTarget)")
        # An OID alone is the register whose number is missing, and all of its patients would become one.
        ids = [
            each
            for each in _ids(root, "recordTarget/patientRole/id")
            if each.authority or not OID.fullmatch(each.value)
        ]
        patient = choose_patient(ids, settings, "recordTarget")
    except Refusal as refusal:
        return [refusal.rejected, *obsolete]
    titles = [(title.text or "").strip() for title in _all(root, "title")]
    # A section may be more secret than its document.
    secrecy = [(element.get("code") or "").strip() for element in root.iterfind(".//{*}confidentialityCode")]
    encounters = _identifiers(root, "componentOf/encompassingEncounter/id", "encounter", settings)
    added_to = _identifiers(root, "relatedDocument[@typeCode='APND']/parentDocument/id", "document", settings)
    note = Note(
        source="cda",
        document=document or unnamed_document(patient, text, date),
        version=version,
        patient=patient,
        text=text,
        encounter=next(iter(encounters), None),
        date=date,
        types=tuple(filter(None, (_attribute(root, "code", "code"), _attribute(root, "code", "displayName"), *titles))),
        draft=status is NoteStatus.DRAFT,
        confidentiality=strictest(secrecy),
        replaces=replaces,
        adds_to=next(iter(added_to), None),
        is_edit=document in parents,
        version_set=_version_set(root, settings),
    )
    return [note]


def _status(code: str, settings: ReadingSettings) -> NoteStatus:
    """In CDA, an active document is one that is still being written."""
    return NoteStatus.DRAFT if code.lower() == "active" else status_of(code, "statusCode", settings)


def _version_set(root: "Element", settings: ReadingSettings) -> Identifier | None:
    """Some senders give an addendum the set id of its parent, which it does not replace."""
    if _all(root, "relatedDocument[@typeCode='APND']"):
        return None
    return next(iter(_identifiers(root, "setId", "document", settings)), None)


def _all(root: "Element", path: str) -> list["Element"]:
    return root.findall("/".join("{*}" + step for step in path.split("/")))


def _attribute(root: "Element", path: str, name: str) -> str:
    return next(((element.get(name) or "").strip() for element in _all(root, path)), "")


def _ids(root: "Element", path: str) -> list[SourceId]:
    """A root without an extension is the whole id. With a null flavour it is only the authority of an unknown one."""
    ids = []
    for element in _all(root, path):
        authority, value, name = (
            (element.get(k) or "").strip() for k in ("root", "extension", "assigningAuthorityName")
        )
        if unless_null(value or authority) and not element.get("nullFlavor"):
            ids.append(SourceId(value, authority, (name,)) if value else SourceId(authority))
    return ids


def _identifiers(root: "Element", path: str, kind: Kind, settings: ReadingSettings) -> list[Identifier]:
    return [each.resolve(kind, settings) for each in _ids(root, path)]


def _unstructured_text(root: "Element", settings: ReadingSettings) -> str:
    for body in _all(root, "component/nonXMLBody/text"):
        content = "".join([body.text or "", *(child.tail or "" for child in body)])
        media_type = body.get("mediaType") or "text/plain"
        if body.get("compression"):
            raise Refusal("unsupported", "the document's body is compressed; send it uncompressed")
        if body.get("representation") == "B64":
            return attachment_text(from_base64(content), f"{media_type};charset={body.get('charset') or ''}", settings)
        return attachment_text(content.strip().encode(), f"charset=utf-8;{media_type}", settings)
    return ""
