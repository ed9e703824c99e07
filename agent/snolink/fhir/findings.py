"""Merges a note's mentions into one finding for each concept."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from snolink.fhir.details import combined, lies_elsewhere, sides_of, stored
from snolink.fhir.identity import Json
from snolink.fhir.last_word import Denial, broader_wordings, covers, is_denial, standing, takes_back
from snolink.nlp.details.values import Details
from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import Assertion, Role
from snolink.terminology.concepts import Concepts

# A Condition with this many offsets is about 400 kB, so it fits a Kafka record. `mentions` still counts them all.
MAX_SPANS = 1000
_BY_RANK = (Assertion.PRESENT, Assertion.POSSIBLE, Assertion.HISTORICAL)


@dataclass(frozen=True, slots=True)
class Finding:
    """All that one resource says of a concept. Every field survives a round trip through JSON."""

    code: str
    display: str
    assertion: str
    relative: str | None
    """The v3-RoleCode of a relative's finding; None for the patient's own."""
    course: str | None
    confidence: float
    """The probability that all that its resource says is true."""
    mentions: int
    spans: list[tuple[int, int]]
    """The offset and length of the first `MAX_SPANS` mentions that are evidence."""
    traversal: list[tuple[str, str, str, float, str | None]]
    """System, code, display, confidence and whose edge leads there, from the root down."""
    role: str | None = field(default=None, compare=False)
    """`diagnosis` if any of its evidence is one, else `finding`. None in what the first release stored."""
    lasts: bool = field(default=True, compare=False)
    """Whether a patient who once had it normally still has it. It follows from the code."""
    text: str | None = field(default=None, compare=False)
    """What a clinician would call it. It follows from the code, and is never the note's wording."""
    icd10: dict[str, str] | None = None
    """A Coding, where `--icd10` asks for one and the concept has one."""
    status_is_sure: bool = True
    """If not, it is in doubt whether the finding is over, and its Condition has no clinical status."""
    details: Json | None = None
    """Its sites, severity, stage, onset and abatement, as `fhir.details` stores them."""
    broader: list[str] = field(default_factory=list, compare=False)
    """The concepts above it whose denial speaks of it too."""

    def is_taken_back_by(self, denial: Denial) -> bool:
        best = self.traversal[-1][1] if self.traversal else self.code
        speaks_of_it = denial.code in (self.code, *self.broader) or denial.best == best
        return (
            speaks_of_it and takes_back(denial.course, self.assertion) and covers(denial.sides, sides_of(self.details))
        )


def merge(mentions: Iterable[Mention], concepts: Concepts, *, relatives: bool) -> list[Finding]:
    """The findings, denied ones too, in order of first evidence. `mentions` must be in the note's order."""
    affirmed: dict[str, list[Mention]] = defaultdict(list)
    denied: dict[str, list[Mention]] = defaultdict(list)
    familial: dict[tuple[str, str], list[Mention]] = defaultdict(list)
    affirmed_as: dict[str, str] = {}
    for mention in mentions:
        if is_denial(mention):
            # A denial also ends what the note affirmed of the same best concept, whatever code that backed off to.
            for code in dict.fromkeys(filter(None, (mention.code, affirmed_as.get(mention.best)))):
                denied[code].append(mention)
        elif mention.code is None:
            continue
        elif mention.assertion in _BY_RANK:
            affirmed[mention.code].append(mention)
            affirmed_as[mention.best] = mention.code
        elif mention.assertion is Assertion.FAMILY and mention.relative and relatives:
            familial[mention.code, mention.relative].append(mention)

    evidence = {code: kept for code in affirmed if (kept := standing(code, affirmed, denied, concepts))}
    findings = _without_vague({code: _affirmed(code, kept, concepts) for code, kept in evidence.items()}, concepts)
    # "No pain" beside "chest pain" speaks of another place or time, and refutes nothing.
    held = [finding.code for finding in findings]
    findings += [
        replace(_finding(code, group, group), details=_denied_details(group))
        for code, denials in denied.items()
        if (group := [denial for denial in denials if denial.code == code])
        if not any(own == code or concepts.is_a(own, code) for own in held)
    ]
    findings += [_finding(code, group, group, relative) for (code, relative), group in familial.items()]
    return sorted(findings, key=lambda finding: finding.spans[0])


def _affirmed(code: str, evidence: list[Mention], concepts: Concepts) -> Finding:
    """The mentions of the highest rank decide. A doubtful "present" yields to a sure "historical"."""

    def rank(mention: Mention) -> tuple[bool, int]:
        return not mention.status_is_sure, _BY_RANK.index(mention.assertion)

    highest = min(map(rank, evidence))
    deciding = [mention for mention in evidence if rank(mention) == highest]
    details = _details(deciding[0].assertion, evidence, concepts.lasts(code))
    return replace(_finding(code, deciding, evidence), details=details, broader=broader_wordings(code, concepts))


def _details(assertion: Assertion, evidence: list[Mention], lasts: bool) -> Json | None:
    """An earlier fracture says nothing of this one. The history of what lasts does, unless it is of the other side."""
    sides = {side for mention in evidence if mention.assertion is assertion for side in mention.details.sides}

    def is_same_illness(mention: Mention) -> bool:
        is_its_history = lasts and mention.assertion is Assertion.HISTORICAL and not mention.course
        return mention.assertion is assertion or (is_its_history and (not sides or mention.details.sides <= sides))

    return combined(stored(mention.details) for mention in evidence if is_same_illness(mention))


def _denied_details(denials: list[Mention]) -> Json | None:
    """ "No left pneumothorax" refutes only that. One denial without a site is of every site."""
    sites = [Details(mention.details.body_sites) for mention in denials]
    return combined(map(stored, sites)) if all(each.body_sites for each in sites) else None


def _without_vague(findings: dict[str, Finding], concepts: Concepts) -> list[Finding]:
    """ "Pain" beside "knee pain" is the same finding in fewer words, and becomes evidence for it."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for code in filter(concepts.__contains__, findings):
        for ancestor in concepts.ancestors(concepts.index(code)) - {concepts.index(code)}:
            kinds[concepts.codes[ancestor]].append(code)
    merged = dict(findings)
    # The narrowest first, so that "pain" does not go to a "limb pain" that has itself gone to "knee pain".
    for code in sorted(kinds.keys() & findings.keys(), key=concepts.index, reverse=True):
        vague = merged[code]
        alike = [
            merged[kind] for kind in kinds[code] if kind in merged and _is_wording_of(vague, merged[kind], concepts)
        ]
        if alike:
            nearest = min(alike, key=lambda kind: abs(kind.spans[0][0] - vague.spans[0][0]))
            merged[nearest.code] = replace(
                nearest,
                mentions=nearest.mentions + vague.mentions,
                spans=sorted(nearest.spans + vague.spans)[:MAX_SPANS],
                role=Role.DIAGNOSIS.value if vague.role == Role.DIAGNOSIS else nearest.role,
                details=combined([vague.details, nearest.details]),
            )
            del merged[code]
    return list(merged.values())


def _is_wording_of(vague: Finding, kind: Finding, concepts: Concepts) -> bool:
    """A stated diagnosis stands for itself unless it is very broad: diabetes is not just gestational diabetes."""
    is_vague = vague.role != Role.DIAGNOSIS or concepts.is_broad(vague.code)
    is_as_lasting = concepts.lasts(kind.code) or not concepts.lasts(vague.code)
    is_elsewhere = lies_elsewhere(vague.details, kind.details, kind.display)
    return (
        is_vague
        and is_as_lasting
        and not is_elsewhere
        and (vague.assertion, vague.course) == (kind.assertion, kind.course)
    )


def _finding(code: str, deciding: list[Mention], evidence: list[Mention], relative: str | None = None) -> Finding:
    best = max(deciding, key=lambda mention: mention.resource_confidence)
    course = deciding[-1].course
    if best.assertion is Assertion.HISTORICAL:
        # A second "history of X" does not take back an earlier "resolved".
        course = next((mention.course for mention in reversed(deciding) if mention.course), None)
    return Finding(
        code=code,
        display=best.display or code,
        assertion=best.assertion.value,
        relative=relative,
        course=str(course) if course else None,
        confidence=best.resource_confidence,
        mentions=len(evidence),
        spans=[(mention.start, mention.end - mention.start) for mention in evidence[:MAX_SPANS]],
        traversal=[(s.system, s.code, s.display, s.confidence, s.edge) for s in best.traversal],
        role=Role.DIAGNOSIS.value if any(m.role is Role.DIAGNOSIS for m in evidence) else Role.FINDING.value,
        status_is_sure=best.status_is_sure,
    )
