"""From what stands in the ledger to the evidence that the problem list takes."""

import datetime
from dataclasses import replace

from snolink.fhir.findings import Finding
from snolink.fhir.subjects import identifier_of
from snolink.ledger.records import Content, digest
from snolink.problems.grouping import Kinship
from snolink.problems.records import AFFIRMATIONS, Evidence, Says, Statement
from snolink.problems.remarks import remarks_without_text

_DAY = 86_400


def evidence_of_note(content: Content, kinship: Kinship) -> Evidence:
    """`content` is the note as it stands published."""
    header, time, note = content.header, _time(content), digest(content.header.scope)
    encounter = identifier_of(header.encounter)[1] if header.encounter else None
    remarks = content.remarks + remarks_without_text(content.findings, kinship.is_disorder)
    findings = {finding.code: finding for finding in (*content.findings, *content.refuted) if finding.relative is None}
    for remark in list(remarks):
        # An exacerbation passes, but it also says that the patient has the disease.
        is_had = remark.says in (Says.PRESENT, Says.LISTED, Says.RESOLVED) and remark.code in findings
        if is_had and kinship.is_episode(remark.code) and (disease := _beneath(findings[remark.code], kinship)):
            findings.setdefault(disease.code, disease)
            remarks.append(replace(remark, code=disease.code, says=Says.LISTED))
    statements = [
        Statement(
            code=remark.code,
            says=Says(remark.says),
            wording=remark.wording,
            confidence=findings[remark.code].confidence if remark.code in findings else 0.0,
            time=remark.added or time,
            note=note,
            encounter=encounter,
            date=header.date,
            reference=header.note,
            security=header.security,
            draft=content.draft,
            is_old=header.over_a_year_old,
            side=remark.side,
            details=findings[remark.code].details if remark.says in AFFIRMATIONS else None,
        )
        for remark in dict.fromkeys(remarks)
        # A correction may have withdrawn some of the note's Conditions.
        if remark.code in findings or remark.says not in AFFIRMATIONS
    ]
    affirmed = dict.fromkeys(statement.code for statement in statements if statement.says in AFFIRMATIONS)
    grounds = [replace(findings[code], spans=[]) for code in affirmed]
    return Evidence(note, time=time, header=header, findings=grounds, statements=statements)


def _beneath(episode: Finding, kinship: Kinship) -> Finding | None:
    """The nearest concept on its traversal that lasts."""
    for _, code, display, confidence, _ in reversed(episode.traversal):
        is_kin = code in kinship.broader(episode.code) and kinship.family(code) == kinship.family(episode.code)
        if is_kin and code.isdigit() and not kinship.is_episode(code):
            confidence = min(confidence, episode.confidence)
            text = kinship.text(code)  # the episode's ICD-10 code would claim more than the disease, so it goes
            return replace(
                episode, code=code, display=display, text=text, icd10=None, details=None, confidence=confidence
            )
    return None


def _time(content: Content) -> float | None:
    """When the note was written. A year that was mistyped must not outrank, or age, all that follows."""
    written = content.written
    if written is None and (date := content.header.date):
        moment = datetime.datetime.fromisoformat(date + "-01-01"[len(date) - 4 :])
        written = moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    if written is None or (content.sent is not None and written > content.sent + _DAY):
        return content.sent
    return written
