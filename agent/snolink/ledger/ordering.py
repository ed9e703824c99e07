"""Which of a document's events stands, in whatever order they arrive.

Where two versions tie, the later arrival wins, unless it is a resend, a draft of a final note, or the note that
a cancellation meant. `why_stale` only asks; the other public functions change the entry that they are given.
"""

from snolink.ledger import history, refiling
from snolink.ledger.entry import REPLACED, LedgerEntry
from snolink.ledger.records import Content, Deletion
from snolink.notes.events import ROW_DELETED, TOMBSTONE
from snolink.notes.versions import UNKNOWN, Version

OLDER = "older-version"
_MOST_REMEMBERED = 64
"""Of a document's digests, and of its scopes."""


def why_stale(entry: LedgerEntry, content: Content) -> str | None:
    """Why the note is not the document's newest: `OLDER`, or why that was withdrawn. None if it is the newest."""
    if entry.withdrawn == REPLACED:
        return REPLACED
    if entry.version.is_older_than(content.version):
        return None
    # From here on, the note's version is older than the entry's, or ties with it.
    if entry.withdrawn:
        is_back = _is_inserted_anew(entry, content) or refiling.follows_cancellation(entry, content)
        return None if is_back else entry.withdrawn
    if content.digest == entry.digest:  # the newest note once more, perhaps linked by another model
        return None
    if content.version.is_older_than(entry.version) or content.digest in entry.superseded:
        return OLDER
    # Without versions, a draft after a final note may be the start of its correction.
    is_draft_of_final = entry.final and content.draft
    return OLDER if is_draft_of_final and content.version and entry.version else None


def _is_inserted_anew(entry: LedgerEntry, content: Content) -> bool:
    """Whether a row that was deleted at no known time is back."""
    if content.version.is_older_than(entry.version):
        return False
    if entry.withdrawn == TOMBSTONE:  # Kafka keeps a key's records in order, so this one did come after it
        return True
    # Elsewhere, a row that is known may be a resend, and the first row to arrive may be the one that was deleted.
    is_new_row = entry.digest is not None and content.digest not in (entry.digest, *entry.superseded)
    return entry.withdrawn == ROW_DELETED and is_new_row


def remember(entry: LedgerEntry, content: Content) -> None:
    """Keeps what any note tells of its document, even a stale one: a text that it has had, its patient, its parent."""
    if content.text_digest and content.skipped != "too-large" and content.text_digest not in entry.text_digests:
        entry.text_digests = _with_last(entry.text_digests, content.text_digest)
    if entry.has_only_addenda and not content.only_adds:  # an addendum does not settle whose the document is
        entry.scopes = [content.header.scope]
    if not (content.is_edit or content.only_adds):
        entry.has_original = True
    entry.parent = entry.parent or content.parent


def accept(entry: LedgerEntry, content: Content) -> None:
    """Makes the note the document's newest."""
    is_resend = content.digest == entry.digest
    if entry.digest and not is_resend:
        entry.superseded = _with_last(entry.superseded, entry.digest)
        if not (entry.signed and content.version):
            entry.signed = None  # without versions, a signature covers only the text that it met
    if entry.version.is_older_than(content.version):
        entry.superseded = []  # from now on, their versions show that they are older
    is_older_copy = is_resend and content.version.is_older_than(entry.version)
    if not is_older_copy:
        entry.sent = content.sent
    if entry.scopes and entry.current_scope != content.header.scope:
        refiling.make_way(entry, content)
    # A resend takes the place of its copy, unless it brings the document back and so must follow the deletion.
    entry.history = history.with_step(entry.history, content, is_late=is_resend and not entry.withdrawn)
    entry.version = entry.version.or_newer(content.version)
    _set_newest(entry, content)


def take_late(entry: LedgerEntry, step: history.Step) -> None:
    """Puts an older event in its place. A report that a deletion of some parts has overtaken stands after all."""
    entry.history = history.with_step(entry.history, step, is_late=True)
    if entry.notes and (newest := history.newest_note(entry.history)):
        if entry.current_scope != newest.header.scope:
            entry.sent = newest.sent
        _set_newest(entry, newest)


def _set_newest(entry: LedgerEntry, newest: Content) -> None:
    """Brings the fields that describe the newest note up to date. It must be in the history."""
    entry.digest = newest.digest
    entry.final = not newest.draft
    entry.withdrawn = None
    entry.scopes = _with_last(entry.scopes, newest.header.scope)
    entry.unsigned = newest.draft and not _is_signed(entry)


def sign(entry: LedgerEntry, version: Version) -> bool:
    """Records a signature, which may have overtaken its note. True if it makes a draft final."""
    entry.signed = (entry.signed or UNKNOWN).or_newer(version)
    if not entry.unsigned:
        return False
    if version and not _is_signed(entry):  # it is of an earlier draft
        return False
    entry.unsigned = False
    return True


def _is_signed(entry: LedgerEntry) -> bool:
    """Whether a signature has come that is not older than the newest note."""
    newest = history.newest_note(entry.history)
    version = newest.version if newest else entry.version
    return entry.signed is not None and not entry.signed.is_older_than(version)


def withdraw(entry: LedgerEntry, deletion: Deletion, reason: str, scope: str | None) -> bool:
    """Marks the document as withdrawn. False if the note has been refiled since, and stands.

    `scope` is of the patient whom the withdrawal names, if it names one.
    """
    entry.version = entry.version.or_newer(deletion.version)
    if reason != REPLACED and scope and refiling.overtook_cancellation(entry, deletion.version, scope):
        if scope not in entry.scopes:
            entry.scopes.insert(0, scope)  # so that the cancelled note, when it comes, is known for this document's
        return False
    if scope and not entry.scopes:
        entry.scopes = [scope]
    if entry.withdrawn != REPLACED:
        entry.withdrawn = reason
    is_of_format_1 = entry.digest is not None and not entry.history
    if deletion.parts and not is_of_format_1:  # a late note may yet bring other parts, which it leaves standing
        entry.history = history.with_step(entry.history, deletion)
    else:
        entry.history = [Deletion(deletion.version, parts=[])]
    entry.unsigned, entry.result = False, None
    return True


def _with_last(remembered: list[str], newest: str) -> list[str]:
    """Adds it at the end, or moves it there. The oldest are forgotten."""
    others = [other for other in remembered if other != newest]
    return [*others, newest][-_MOST_REMEMBERED:]
