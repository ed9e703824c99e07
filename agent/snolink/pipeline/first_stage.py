"""The first stage, shared by `link`, `run` and `replay`: readings in, updates for the ledger out.

    for result in Pipeline(engine, settings).process(inputs):
        for update in result.updates:
            change = snolink.ledger.apply.apply(entries.get(update.key), update.value, settings)

The two stages may run in different processes, and both take the same `OutputSettings`.
"""

import datetime
import hashlib
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from snolink.errors import SetupError, SnolinkError
from snolink.fhir import bundle, resources
from snolink.fhir.findings import Finding, merge
from snolink.fhir.header import header_of
from snolink.fhir.icd10 import icd10_coding
from snolink.fhir.identity import Json
from snolink.fhir.last_word import denials_in
from snolink.inference.repository import TABLES
from snolink.ledger.audit import audit_record
from snolink.ledger.outline import outline_of
from snolink.ledger.records import Content, Event, Update
from snolink.nlp.details.reading import with_dates
from snolink.nlp.mention import Mention
from snolink.notes.events import Discharge, Merge, Note, Reading, Rejected, Signature, Skipped, Withdrawal
from snolink.pipeline import note_events
from snolink.problems.remarks import remarks_of
from snolink.settings.output import OutputSettings
from snolink.terminology.icd10 import Icd10Map
from snolink.terminology.tables import read_icd10
from snolink.text.language import foreign_language

if TYPE_CHECKING:
    from snolink.nlp.engine import Engine

_NOTES_AT_ONCE, _CHARACTERS_AT_ONCE = 32, 1 << 20
MAX_UPDATE_BYTES = 900_000
"""An update, and the entry that it makes, must each fit a Kafka record."""


@dataclass(frozen=True)
class Input:
    """One record of a topic or an archive."""

    origin: str
    data: bytes = field(repr=False)
    """Only hashed, for the audit."""
    readings: Sequence[Reading]

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True, slots=True)
class Dropped:
    """A reading that gives no update."""

    reading: Skipped | Rejected
    outcome: str
    """`skipped` or `rejected`."""
    audit: bytes


@dataclass(frozen=True, slots=True)
class LinkedNote:
    note: Note
    mentions: list[Mention]
    """Without those of excluded concepts."""
    content: Content
    canonical_base: str

    def resources(self) -> list[Json]:
        """What this note asserts, whatever the ledger holds. The dicts share parts: do not change them."""
        content = self.content
        return resources.asserted(content.header, content.findings, self.canonical_base, draft=content.draft)


class MentionSummary(NamedTuple):
    """What the metrics count of a mention."""

    confidence: float
    backoff: int | None
    """How many steps above the best candidate its code lies. None if it has no code."""


@dataclass(frozen=True, slots=True)
class InputResult:
    """What became of one input. Each reading gives one `Dropped` or one update, and any updates that follow from it."""

    updates: list[Update] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    """A note can be rejected here as well as by its reader: `not-english`, `invalid-fhir`, `too-large`."""
    notes: list[LinkedNote] = field(default_factory=list)
    """Empty if the pipeline keeps none."""
    mentions: list[MentionSummary] = field(default_factory=list)

    @property
    def rejections(self) -> list[Rejected]:
        return [dropped.reading for dropped in self.dropped if isinstance(dropped.reading, Rejected)]


class Pipeline:
    def __init__(
        self,
        engine: "Engine",
        settings: OutputSettings,
        today: datetime.date | None = None,
        *,
        keeps_notes: bool = True,
    ) -> None:
        """`today` fixes the day from which the age of notes is counted. Raises `SetupError` for an unknown code.

        A note's mentions take far more memory than its update, so what only publishes keeps no notes.
        """
        if unknown := [code for code in settings.exclude_concepts if code not in engine.concepts]:
            raise SetupError(f"--exclude-concepts: the model has no concept {unknown[0]}; `snolink lookup` finds codes")
        self._engine, self._settings, self._today = engine, settings, settings.as_of or today
        self._keeps_notes = keeps_notes
        self._model = engine.repository.fingerprint
        self._icd10 = _icd10_of(engine) if settings.icd10 else None
        self._excluded_types = {name.strip().casefold() for name in settings.exclude_note_types}
        self._is_excluded = cache(lambda code: any(engine.concepts.is_a(code, c) for c in settings.exclude_concepts))

    def process(self, inputs: Sequence[Input]) -> list[InputResult]:
        """One result for each input, in order.

        Keeps no state between calls. May raise `Outage`: then call it again with the same inputs.
        """
        results = [InputResult() for _ in inputs]
        for read in _groups(inputs):
            group = [(place, self._in_english(reading)) for place, reading in read]
            texts = list({r.text: None for _, r in group if isinstance(r, Note) and not self._skip(r)})
            mentions_by_text = dict(zip(texts, self._engine.link(texts) if texts else (), strict=True))
            for place, reading in group:
                self._add(reading, inputs[place], mentions_by_text, results[place])
        return results

    def process_safely(self, inputs: Sequence[Input]) -> list[InputResult]:
        """Like `process`, but a note that trips a fault of ours is rejected alone, and blocks no other."""
        try:
            return self.process(inputs)
        except (SnolinkError, MemoryError):
            raise
        except Exception:
            screened = [replace(one, readings=[self._screen(reading) for reading in one.readings]) for one in inputs]
        return self.process(screened)

    def _screen(self, reading: Reading) -> Reading:
        try:
            self.process([Input("", b"", [reading])])
        except (SnolinkError, MemoryError):
            raise
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]  # the error's own message may quote the note
            place = f"{Path(frame.filename).name}:{frame.lineno}"
            return Rejected(
                "internal-error", f"snolink failed with {type(error).__name__} at {place}; please report it"
            )
        return reading

    def _in_english(self, reading: Reading) -> Reading:
        """The reading, or its rejection. A rejected note still supersedes its earlier versions."""
        if isinstance(reading, Note) and not self._skip(reading) and (language := foreign_language(reading.text)):
            detail = f"the note is in {language}, and snolink reads only English"
            return Rejected("not-english", detail, note=replace(reading, text=""))
        return reading

    def _skip(self, note: Note) -> str | None:
        """Why the note is not linked."""
        if note.is_twin:
            return "duplicate"
        return "excluded-type" if any(name.strip().casefold() in self._excluded_types for name in note.types) else None

    def _add(
        self, reading: Reading, one: Input, mentions_by_text: dict[str, list[Mention]], result: InputResult
    ) -> None:
        event = partial(
            Event, origin=one.origin, input_sha256=one.sha256, model=self._model, aliases=self._engine.aliases_sha256
        )
        dropped: Skipped | Rejected | None = None
        if isinstance(reading, Withdrawal | Signature):
            result.updates.append(note_events.without_text(reading, event).as_update())
        elif isinstance(reading, Merge | Discharge):
            result.updates.append(note_events.of_patient(reading, self._settings, event).as_update())
        elif isinstance(reading, Note):
            # A skipped note still makes an update: its earlier version or its parent may have been published.
            mentions = [] if self._skip(reading) else mentions_by_text[reading.text]
            dropped = self._add_note(self._linked_note(reading, mentions), event, result)
        else:
            dropped = reading
            if isinstance(reading, Rejected) and reading.note:
                events = note_events.of_note(reading.note, self._linked_note(reading.note, []).content, event)
                result.updates.extend(_updates_when_too_large(events))
        if dropped:
            result.dropped.append(self._dropped(one, dropped))

    def _dropped(self, one: Input, reading: Skipped | Rejected) -> Dropped:
        outcome = "skipped" if isinstance(reading, Skipped) else "rejected"
        audit = audit_record(
            origin=one.origin,
            input_sha256=one.sha256,
            model=self._model,
            aliases=self._engine.aliases_sha256,
            outcome=outcome,
            reason=reading.reason,
        )
        return Dropped(reading, outcome, audit)

    def _add_note(self, linked: LinkedNote, event: "partial[Event]", result: InputResult) -> Rejected | None:
        events = note_events.of_note(linked.note, linked.content, event)
        updates = [each.as_update() for each in events]
        if any(len(update.value) > MAX_UPDATE_BYTES for update in updates):
            result.updates.extend(_updates_when_too_large(events))
            return Rejected("too-large", f"its findings take more than {MAX_UPDATE_BYTES:,} bytes: split the note")
        if self._settings.validate_fhir and (fault := _first_fault(linked)):
            return Rejected("invalid-fhir", f"it would give an invalid {fault}")
        result.updates.extend(updates)
        result.mentions.extend(map(_summary, linked.mentions))
        if self._keeps_notes and not linked.content.skipped:
            result.notes.append(linked)
        return None

    def _linked_note(self, note: Note, mentions: list[Mention]) -> LinkedNote:
        settings, engine = self._settings, self._engine
        if settings.exclude_concepts:
            # Asking of `best` too keeps an excluded concept out of the traversal of a backed-off one.
            mentions = [m for m in mentions if not (self._is_excluded(m.best) or self._is_excluded(m.code or m.best))]
        mentions = with_dates(mentions, note.date)
        today = self._today or datetime.date.today()
        header = header_of(note, settings, self._model, engine.repository.snomed_version, today)
        # The problem list hears of denials even where they are not published.
        said = merge(mentions, engine.concepts, relatives=settings.format not in ("conditions", "problems"))
        findings = [self._described(finding) for finding in said if self._is_published(finding)]
        content = replace(
            note_events.content_of(note, header, findings, self._skip(note)),
            remarks=remarks_of(note, mentions, said, engine.sentences(note.text), engine.concepts) if said else [],
            denials=denials_in(mentions) if note.extent == "addendum" or note.adds_to or note.is_edit else [],
        )
        return LinkedNote(note, mentions, content, settings.canonical_base)

    def _is_published(self, finding: Finding) -> bool:
        if finding.assertion == "absent" and not self._settings.publish_refuted:
            return False
        return not self._settings.only or (finding.role == "diagnosis" and not finding.relative)

    def _described(self, finding: Finding) -> Finding:
        """With what the terminology knows of its code: the ledger has no terminology to ask."""
        concepts = self._engine.concepts
        finding = replace(finding, lasts=concepts.lasts(finding.code), text=concepts.text(finding.code))
        return replace(finding, icd10=icd10_coding(finding, self._icd10)) if self._icd10 else finding


def _icd10_of(engine: "Engine") -> Icd10Map:
    if (table := read_icd10(engine.repository.path / TABLES)) is None:
        raise SetupError(f"--icd10: {engine.repository.path} has no map to ICD-10: build it again")
    return table


def _summary(mention: Mention) -> MentionSummary:
    upwards = enumerate(reversed(mention.traversal))
    backoff = next((steps for steps, step in upwards if step.code == mention.code), 0)
    return MentionSummary(mention.confidence, None if mention.code is None else backoff)


def _updates_when_too_large(events: Iterable[Event]) -> list[Update]:
    """Of a note that cannot be published: the updates that still withdraw what it corrects or replaces."""
    return [(outline_of(event) if event.content else event).as_update() for event in events if event.kind != "twins"]


def _groups(inputs: Sequence[Input]) -> Iterator[list[tuple[int, Reading]]]:
    """The readings to link in one call, each with its input's place. One input, such as a Bundle, may fill many."""
    group: list[tuple[int, Reading]] = []
    characters = 0
    for place, one in enumerate(inputs):
        for reading in one.readings:
            group.append((place, reading))
            characters += len(reading.text) if isinstance(reading, Note) else 0
            if len(group) >= _NOTES_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
                yield group
                group, characters = [], 0
    if group:
        yield group


def _first_fault(note: LinkedNote) -> str | None:
    """Checks the retractions now too: when they are due, there is no input left to reject."""
    from snolink.fhir.validation import first_fault

    header = note.content.header
    retractions = [resources.retracted(header, f.code, f.display, f.relative) for f in note.content.findings]
    return first_fault(bundle.transaction(header, note.resources(), retractions))
