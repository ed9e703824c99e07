"""Which patient ids have been merged into which.

A patient's documents lie in every partition, so each partition keeps its own copy of all merges, and an index of its
own documents by patient. A note then finds its surviving id, and a merge its notes, without asking anyone.
"""

from dataclasses import dataclass, field

from snolink.fhir.subjects import Subject
from snolink.ledger.records import Merged, digest, encode, merged_of, stored_fields
from snolink.ledger.shelf import Shelf


@dataclass(slots=True)
class Fate:
    """What became of one patient id."""

    merge: Merged | None = None
    """The latest merge that retired it."""
    absorbed: list[str] = field(default_factory=list)
    """The names of all ids that were ever merged into it."""


class Merges:
    """One partition's merges and index. A patient id is looked up under each of its `Subject.names`."""

    def __init__(self, shelf: Shelf, partition: int) -> None:
        self._shelf, self._partition = shelf, partition

    def survivor(self, subject: Subject) -> Subject:
        """The end of the chain of merges. Where merges undo each other, the latest one names the survivor."""
        chain: list[Merged] = []
        while merge := self._latest_merge_of(subject):
            if merge in chain:
                circle = chain[chain.index(merge) :]
                return max(circle, key=_order).survivor
            chain.append(merge)
            subject = merge.survivor
        return subject

    def _latest_merge_of(self, retired: Subject) -> Merged | None:
        merges = (self._fate(name).merge for name in retired.names)
        return max(filter(None, merges), key=_order, default=None)

    def add(self, merge: Merged) -> list[bytes]:
        """Records the merge, and returns the keys of this partition's documents that may have to move."""
        for name in merge.survivor.names:
            fate = self._fate(name)
            if missing := [retired for retired in merge.retired.names if retired not in fate.absorbed]:
                self._shelf.put(self._key("fate", name), encode(Fate(fate.merge, fate.absorbed + missing)))
        for name in merge.retired.names:
            fate = self._fate(name)
            if fate.merge is None or _order(fate.merge) < _order(merge):
                self._shelf.put(self._key("fate", name), encode(Fate(merge, fate.absorbed)))

        names = self._with_all_absorbed(merge.retired.names)
        documents = (document for name in names for _, document in self._shelf.scan(self._key("filed", name), None))
        return list(dict.fromkeys(documents))

    def _with_all_absorbed(self, names: list[str]) -> list[str]:
        """The names, those that were merged into them, those that were merged into these, and so on."""
        found = list(names)
        for name in found:  # it grows on the way
            found += [absorbed for absorbed in self._fate(name).absorbed if absorbed not in found]
        return found

    def file(self, subject: Subject, document: bytes) -> None:
        """Notes that the document names this patient."""
        for name in subject.names:
            key = self._key("filed", name) + digest(document.decode()).encode()
            if self._shelf.get(key) is None:
                self._shelf.put(key, document)

    def _fate(self, name: str) -> Fate:
        if (stored := self._shelf.get(self._key("fate", name))) is None:
            return Fate()
        with stored_fields(stored, "fate") as (_, fields):
            return Fate(merged_of(fields["merge"]), fields["absorbed"])

    def _key(self, kind: str, name: str) -> bytes:
        return f"~{kind}|{self._partition}|{digest(name)}|".encode()


def _order(merge: Merged) -> tuple[float, str, str]:
    """By time. The names break a tie, so that every partition agrees whatever the order of arrival."""
    return merge.recorded, merge.survivor.name, merge.retired.name
