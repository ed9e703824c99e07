"""What a note's status means, alike for every format."""

from enum import StrEnum

from snolink.notes.refusal import Refusal
from snolink.notes.words import name_key
from snolink.settings.reading import ReadingSettings


class NoteStatus(StrEnum):
    FINAL = "final"
    DRAFT = "draft"
    CORRECTED = "corrected"
    # The values of these three are the reasons of a withdrawal.
    CANCELLED = "cancelled"
    IN_ERROR = "entered-in-error"
    REPLACED = "replaced"

    @property
    def withdraws(self) -> bool:
        return self in (NoteStatus.CANCELLED, NoteStatus.IN_ERROR, NoteStatus.REPLACED)


_WORDS = {
    NoteStatus.FINAL: (
        "final, f, finalized, finalised, final result, final report, signed, cosigned, electronically signed,"
        " authenticated, legally authenticated, au, la, verified, auth, auth verified, authorized, authorised, "
        "approved, attested, complete, completed, closed, locked, released, published, filed, current, "
        "active, available"
    ),
    NoteStatus.DRAFT: (
        "draft, preliminary, prelim, p, preliminary result, preliminary report, wet read, unsigned, "
        "incomplete, in progress, partial, registered, pending, pended, dictated, transcribed, documented, "
        "pre-authenticated, unverified, unauthenticated, unauth, unavailable, open, new, held, suspended, "
        "shared, cosign needed, uncosigned, unknown, incomplete revision, cosign needed addendum"
    ),
    NoteStatus.CORRECTED: (
        "corrected, correction, amended, edited, edited result, edited result final, modified, revised, "
        "updated, appended, addended, addendum"
    ),
    NoteStatus.CANCELLED: ("cancelled, canceled, cancel, deleted, void, voided, withdrawn, aborted"),
    NoteStatus.IN_ERROR: ("entered in error, in error, error, erroneous, nullified, retracted, wrong, wrong patient"),
    NoteStatus.REPLACED: ("obsolete, replaced"),
}
_MEANINGS = {name_key(word): status for status, words in _WORDS.items() for word in words.split(",")}
_SITE_MEANINGS = {
    "final": NoteStatus.FINAL,
    "draft": NoteStatus.DRAFT,
    "corrected": NoteStatus.CORRECTED,
    "withdrawn": NoteStatus.CANCELLED,
}


def site_status(word: str, settings: ReadingSettings) -> NoteStatus | None:
    """What `--statuses` says of the word. It outranks our own words and HL7's codes."""
    meanings = (meaning for own, meaning in settings.statuses.items() if name_key(own) == name_key(word))
    return _SITE_MEANINGS.get(next(meanings, ""))


def known_status(word: str, settings: ReadingSettings) -> NoteStatus | None:
    """A note without a status is final."""
    return site_status(word, settings) or _MEANINGS.get(name_key(word)) if word else NoteStatus.FINAL


def status_of(word: str, where: str, settings: ReadingSettings) -> NoteStatus:
    if (status := known_status(word, settings)) is None:
        raise unknown_status(where)
    return status


def unknown_status(where: str) -> Refusal:
    """It might mean "wrong patient, do not use", so it is never taken for final."""
    return Refusal("unknown-status", f"{where} is not a known status; say what it means with --statuses WORD=MEANING")
