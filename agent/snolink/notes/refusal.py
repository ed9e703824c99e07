"""How a reader gives up on input, from any depth."""

from snolink.notes.events import Rejected


class Refusal(Exception):
    """Becomes a `Rejected` reading before it leaves this package."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.rejected = Rejected(reason, detail)


def oversized(limit: int) -> Refusal:
    return Refusal("too-large", f"the record is over {limit:,} bytes; split it or raise --max-record-bytes")


def check_length(characters: int, limit: int) -> None:
    if characters > limit:
        raise Refusal("too-large", f"the text is over {limit:,} characters; raise --max-note-characters")
