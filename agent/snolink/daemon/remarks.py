"""What an agent tells the next one about a partition. It is the metadata of the group's offset, a stored format."""

from dataclasses import dataclass, field, fields
from typing import Self

import orjson

from snolink.daemon.receipts import Receipt
from snolink.kafka.records import GroupOffset

_FIRST_RELEASE = "snolink/1 dead-letters="


@dataclass(frozen=True, slots=True)
class Remarks:
    dead_letters: int = 0
    """The level of the flood guard."""
    owner: str | None = None
    """The id of the agent that works on the partition. None once it has stopped in good order."""
    suspects_end: int = 0
    """Records before this offset may have been in the hands of an agent that died."""
    linking: int | None = None
    """The offset of the record that the owner is linking, if it is being watched."""
    killers: list[int] = field(default_factory=list)
    """The offset of a watched record, once for each agent that died while linking it."""
    receipt: Receipt | None = None
    """Of the batch that led to this offset, until Kafka has confirmed its commit."""

    def at(self, offset: int) -> GroupOffset:
        return GroupOffset(offset, _prefix(offset) + orjson.dumps(self).decode())

    @classmethod
    def of(cls, committed: GroupOffset) -> Self:
        if has_position(committed):
            stored = orjson.loads(committed.metadata.removeprefix(_prefix(committed.offset)))
            if stored.get("receipt"):
                stored["receipt"] = Receipt(**stored["receipt"])
            return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
        level = committed.metadata.removeprefix(_FIRST_RELEASE)
        return cls(dead_letters=int(level)) if level.isdecimal() else cls()


def has_position(committed: GroupOffset) -> bool:
    """Whether the offset was committed together with a position. One that an operator has set was not."""
    return committed.metadata.startswith(_prefix(committed.offset))


def _prefix(offset: int) -> str:
    """It repeats the offset, since some tools keep the metadata when they move one."""
    return f"snolink/2 {offset} "
