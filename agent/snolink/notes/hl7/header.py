"""What MDM and ORU share: the sender, the clock, and the ids of patient, encounter and document."""

from collections.abc import Iterable, Sequence

from snolink.notes.events import Identifier
from snolink.notes.hl7 import tables
from snolink.notes.hl7.syntax import Segment
from snolink.notes.identity import SourceId, choose_patient
from snolink.notes.labels import strictest
from snolink.notes.times import Moment, compact_time, latest_of, local_zone
from snolink.notes.versions import version_at
from snolink.notes.words import unless_null
from snolink.settings.reading import ReadingSettings


class MessageHeader:
    """Reads a message's other segments in the light of its MSH."""

    def __init__(self, msh: Segment, settings: ReadingSettings) -> None:
        self.settings = settings
        self._application, self._facility = ("^".join(filter(None, msh.components(field)[:2])) for field in (3, 4))
        self._sender_names = (*msh.components(4)[:2], *msh.components(3)[:2])
        self.sent_at = compact_time(msh.value(7), local_zone(settings))
        self.sent = version_at(self.sent_at).time
        """In seconds since 1970. None if MSH-7 has no time of day."""
        self._zone = self.sent_at.zone if self.sent_at else local_zone(settings)

    def time(self, segment: Segment, *fields: int) -> Moment | None:
        """The first of `fields` that holds a time."""
        return next(filter(None, (compact_time(segment.value(field), self._zone) for field in fields)), None)

    def latest(self, segment: Segment, *fields: int, component: int = 1) -> Moment | None:
        """The latest time in any repetition of `fields`."""
        spelled = (c for f in fields for each in segment.repetitions(f) for c in each[component - 1 : component])
        moments = (compact_time(segment.parts(time)[0], self._zone) for time in spelled)
        return latest_of(*moments)

    def patient(self, pid: Segment | None) -> Identifier:
        return choose_patient(self.patient_ids(pid), self.settings, "PID-3")

    def named_patient(self, pid: Segment | None) -> Identifier | None:
        """Never the default patient, and no refusal: a withdrawal holds without one."""
        return self.patient(pid) if self.patient_ids(pid) else None

    def patient_ids(self, pid: Segment | None) -> list[SourceId]:
        # Up to version 2.3.1 the id may stand in PID-2 alone.
        return (self.person_ids(pid, 3) or self.person_ids(pid, 2)) if pid else []

    def encounter(self, pv1: Segment | None) -> Identifier | None:
        ids = self.person_ids(pv1, 19) if pv1 else []
        return ids[0].resolve("encounter", self.settings) if ids else None

    def person_ids(self, segment: Segment, field: int, beside: Sequence[SourceId] = ()) -> list[SourceId]:
        """Two hospitals both have a patient 123, so an id without an authority is its sending facility's.

        If the ids `beside` it in the message all have one authority, it has that.
        """
        ids = []
        for components in segment.repetitions(field):
            value, _, _, assigner, kind = [*components, "", "", "", ""][:5]
            if value := unless_null(segment.clean(value)):
                authority, aliases = _authority(segment.parts(assigner))
                if not authority and len({other.authority for other in beside}) == 1:
                    authority, aliases = beside[0].authority, beside[0].aliases
                elif not authority:
                    authority, aliases = self._facility or self._application, (*self._sender_names, "default")
                ids.append(SourceId(value, authority, aliases, segment.clean(kind)))
        return ids

    def document(self, segment: Segment, field: int, beside: int | None = None) -> Identifier | None:
        """A parent's id that says less of its authority than the id `beside` it has the same authority."""
        value, *assigner = segment.components(field)
        if not value and len(assigner) > 1:  # Epic writes ^^12345
            value, assigner = assigner[1], assigner[:1]
        if not unless_null(value):
            return None
        if beside and (fuller := segment.components(beside))[0] and _abridges(assigner, fuller[1:]):
            assigner = fuller[1:]
        authority, aliases = _authority(segment.parts(assigner[0]) if len(assigner) == 1 else assigner)
        if not authority:
            authority = "@".join(filter(None, (self._application, self._facility)))
            aliases = (*self._sender_names, "default")
        return SourceId(value, authority, aliases).resolve("document", self.settings)


def confidentiality(segments: Iterable[Segment | None]) -> tuple[tuple[str, str], ...]:
    """The strictest label that any of these segments gives. A code such as PSY or VIP restricts."""
    return strictest(level for segment in segments if segment for level in _levels(segment))


def _levels(segment: Segment) -> list[str]:
    if segment.name == "ARV":
        if segment.code(2) == "D":  # the restriction is lifted
            return []
        restricts = (segment.code(3) or segment.value(3, 2).upper()) not in tables.NOT_CLINICAL_RESTRICTIONS
        return [segment.code(7) or ("R" if restricts else "")]  # from version 2.9, ARV-7 states the level
    if (field := {"TXA": 18, "ORC": 28}.get(segment.name)) is None:
        return []
    codes = (segment.clean(components[0]).upper() for components in segment.repetitions(field))
    return [tables.CONFIDENTIALITY.get(code, "R") for code in codes if code]


def _authority(designator: list[str]) -> tuple[str, tuple[str, ...]]:
    """The universal id where there is one, since two hospitals may both call theirs `MRN`."""
    namespace, universal, kind = [*designator, "", "", ""][:3]
    if universal and kind.upper() in tables.UNIVERSAL_ID_TYPES:
        return universal, (namespace,)
    return namespace, ()


def _abridges(short: list[str], full: list[str]) -> bool:
    return all(part in ("", whole) for part, whole in zip(short, [*full, "", "", ""], strict=False))
