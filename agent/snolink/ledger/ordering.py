"""Which of a document's events stands, in whatever order they arrive.

The functions change the entry that they are given. Where two versions are equal or one is missing they tie, and
the later arrival wins unless it is a resend, an equal draft of a final note, or the note that a cancellation meant.

A note under the wrong patient is refiled: it is cancelled, and sent again for the right patient with its old dates.
So a cancellation and a note that name different patients are ordered by when they were sent.
"""

from snolink.ledger import amendments, history
from snolink.ledger.entry import LedgerEntry
from snolink.ledger.records import Content, Deletion
from snolink.notes.events import ROW_DELETED, TOMBSTONE
from snolink.notes.versions import UNKNOWN, Version

REPLACED = "replaced"
OLDER = "older-version"
_REMEMBERED = 64


def why_stale(entry: LedgerEntry, content: Content) -> str | None:
    """Why the note is not the document's newest; None if it is."""
    if entry.withdrawn == REPLACED:
        return REPLACED
    if entry.version.is_older_than(content.version):
        return None
    if entry.withdrawn and _is_inserted_anew(entry, content):
        return None
    if entry.withdrawn:
        return None if _is_refiled_after_cancellation(entry, content) else entry.withdrawn
    if content.digest == entry.digest:
        return None
    if content.version.is_older_than(entry.version) or content.digest in entry.superseded:
        return OLDER
    is_draft_of_final = entry.final and content.draft
    return OLDER if is_draft_of_final and content.version and entry.version else None


def accept(entry: LedgerEntry, content: Content) -> None:
    """Makes the note the document's newest."""
    version, scope = content.version, content.header.scope
    is_resend = content.digest == entry.digest
    if entry.digest and not is_resend:
        entry.superseded = _with(entry.superseded, entry.digest)
        if not (entry.signed and version):
            entry.signed = None  # without versions, a signature covers only the text that it met
    if entry.version.is_older_than(version):
        entry.superseded = []
    if not (is_resend and version.is_older_than(entry.version)):
        entry.sent = content.sent
    if entry.scopes and entry.scopes[-1] != scope:
        # If the note that gives way was sent later, it may be the refiled one, and this an edit that it overtook.
        if entry.notes and _sent(content.sent).is_older_than(_sent(entry.notes[-1].sent)):
            entry.refiled = amendments.combined(entry.notes)
        # A refiled note keeps its old dates, and must not fall to a cancellation or edit that it seems to precede.
        entry.history = [
            step
            for step in entry.history
            if step.version.is_older_than(version) or (isinstance(step, Content) and step.only_adds)
        ]
    entry.history = history.with_step(entry.history, content, is_known=is_resend and not entry.withdrawn)
    entry.version = entry.version.or_newer(version)
    entry.digest, entry.final, entry.withdrawn = content.digest, not content.draft, None
    entry.scopes = _with(entry.scopes, scope)
    entry.unsigned = content.draft and not _is_signed(entry)


def take_late(entry: LedgerEntry, step: Content | Deletion) -> None:
    """Puts an older event in its place. A report that a deletion of some parts has overtaken stands after all."""
    entry.history = history.with_step(entry.history, step, is_known=True)
    if entry.notes and (newest := history.newest_note(entry.history)):
        entry.digest, entry.final, entry.withdrawn = newest.digest, not newest.draft, None
        if entry.scopes[-1:] != [newest.header.scope]:
            entry.sent = newest.sent
        entry.scopes = _with(entry.scopes, newest.header.scope)
        entry.unsigned = newest.draft and not _is_signed(entry)


def remember(entry: LedgerEntry, content: Content) -> None:
    """Even a stale note tells which texts are this document's."""
    if content.text_digest and content.skipped != "too-large" and content.text_digest not in entry.text_digests:
        entry.text_digests = _with(entry.text_digests, content.text_digest)
    if entry.has_only_addenda and not content.only_adds:  # only a note says whose the document is
        entry.scopes = [content.header.scope]
    entry.has_original |= not (content.is_edit or content.only_adds)
    entry.parent = entry.parent or content.parent


def is_stray(entry: LedgerEntry, content: Content) -> bool:
    """An addendum for another patient than its document's. The edit that moves the document may be on its way."""
    return content.only_adds and any(note.header.scope != content.header.scope for note in entry.notes)


def was_refiled_after(entry: LedgerEntry, late: Version, scope: str | None) -> bool:
    """Of a late edit or cancellation: whether the standing note has older dates, but was refiled after it."""
    note = next(iter(entry.notes), None)
    if note is None or note.only_adds or scope in (None, note.header.scope):
        return False
    return not (late.is_older_than(note.version) or _sent(note.sent).is_older_than(late))


def keep_if_refiled(entry: LedgerEntry, content: Content) -> None:
    """Keeps a stale note for a new patient: the cancellation that makes way for it may still be on its way."""
    if content.sent is None or content.only_adds or not entry.scopes or content.header.scope in entry.scopes:
        return
    if not (entry.refiled and _sent(content.sent).is_older_than(_sent(entry.refiled.sent))):
        entry.refiled = content


def take_refiled(entry: LedgerEntry, cancelled_scope: str | None) -> Content | None:
    """Of a document that has just been withdrawn, the note for another patient that was sent after that."""
    content, entry.refiled = entry.refiled, None
    if content is None or entry.withdrawn == REPLACED or content.header.scope in (cancelled_scope, entry.scopes[-1]):
        return None
    sent = _sent(content.sent)
    return content if _sent(entry.sent).is_older_than(sent) and not sent.is_older_than(entry.version) else None


def sign(entry: LedgerEntry, version: Version) -> bool:
    """True if that makes a draft final."""
    entry.signed = (entry.signed or UNKNOWN).or_newer(version)
    if not entry.unsigned or (version and not _is_signed(entry)):
        return False
    entry.unsigned = False
    return True


def withdraw(entry: LedgerEntry, deletion: Deletion, reason: str, scope: str | None) -> bool:
    """False if the note has been refiled since. A replaced document is obsolete for good, whatever the versions."""
    version = deletion.version
    entry.version = entry.version.or_newer(version)
    if reason != REPLACED and scope and _was_refiled_since(entry, version, scope):
        if scope not in entry.scopes:
            entry.scopes.insert(0, scope)  # so that the cancelled note, when it comes, is known for this document's
        return False
    if scope and not entry.scopes:
        entry.scopes = [scope]
    entry.withdrawn = REPLACED if entry.withdrawn == REPLACED else reason
    # The parts that it leaves may be yet to come, unless format 1 stored them.
    may_leave_parts = deletion.parts and (entry.history or entry.digest is None)
    entry.history = history.with_step(entry.history, deletion) if may_leave_parts else [Deletion(version, [])]
    entry.unsigned, entry.result = False, None
    return True


def _is_inserted_anew(entry: LedgerEntry, content: Content) -> bool:
    """Whether a row that was deleted at no known time is back. Outside Kafka's order, the same row may be a resend."""
    is_new = entry.digest is not None and content.digest not in (entry.digest, *entry.superseded)
    may_return = entry.withdrawn == TOMBSTONE or (entry.withdrawn == ROW_DELETED and is_new)
    return may_return and not content.version.is_older_than(entry.version)


def _is_refiled_after_cancellation(entry: LedgerEntry, content: Content) -> bool:
    is_for_new_patient = bool(entry.scopes) and content.header.scope not in entry.scopes
    sent = content.version if content.sent is None else _sent(content.sent)
    return is_for_new_patient and not sent.is_older_than(entry.version)


def _was_refiled_since(entry: LedgerEntry, cancelled: Version, cancelled_scope: str) -> bool:
    """Whether the standing note was sent, for another patient, after the cancellation."""
    if entry.sent is None or cancelled_scope == entry.scopes[-1]:
        return False
    sent = _sent(entry.sent)
    if cancelled.is_older_than(sent):
        return True
    if sent.is_older_than(cancelled):
        return False
    # They tie, as when a refiling sends both within a second. If the note has been the cancelled patient's, this is
    # that refiling. If not, the cancellation may mean the standing note under another id of its patient, and wins.
    return cancelled_scope in entry.scopes


def _is_signed(entry: LedgerEntry) -> bool:
    newest = history.newest_note(entry.history) or entry
    return entry.signed is not None and not entry.signed.is_older_than(newest.version)


def _sent(seconds: float | None) -> Version:
    """The time at which a note was sent, in a form that can be compared with a cancellation's version."""
    return Version(time=seconds)


def _with(remembered: list[str], newest: str) -> list[str]:
    return [*(other for other in remembered if other != newest), newest][-_REMEMBERED:]
