"""A site's notes name much that the terminology lacks. Training meets that case by hiding a labelled span's concept."""

from collections.abc import Sequence
from random import Random

from snolink.nlp.detection.finder import Span
from snolink.nlp.engine import Engine
from snolink.nlp.linking.traversal import Traversal
from snolink_training.corpora.labelled import LabelledNote
from snolink_training.evaluation.matching import touching


def link_unlisted(note: LabelledNote, spans: Sequence[Span], share: float, engine: Engine) -> dict[int, Traversal]:
    """For about `share` of the spans, by their number: what they link to without their own concept."""
    concepts, random, hidden = engine.concepts, Random(note.text.encode(errors="replace")), {}
    for number, span in enumerate(spans):
        codes = [code for label in touching(note.labels, span.start, span.end) for code in label.codes]
        if random.random() < share and (own := frozenset(concepts.index(code) for code in codes if code in concepts)):
            hidden[number] = own
    found = engine.resolver.candidates([spans[number].stems for number in hidden], list(hidden.values()))
    return {n: engine.resolver.rank([each])[0] for n, each in zip(hidden, found, strict=True) if each.concepts}
