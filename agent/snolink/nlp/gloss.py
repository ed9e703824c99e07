"""Which concepts the reader is asked to check against the text, and by which name."""

from snolink.nlp.detection.finder import Span
from snolink.nlp.linking.features import FEATURES
from snolink.nlp.linking.traversal import Traversal
from snolink.terminology.concepts import Concepts
from snolink.text.words import content_words

_EXACT = FEATURES.index("exact")


def deepest_coded(traversal: Traversal, concepts: Concepts) -> int | None:
    """The concept that is published unless it backs off."""
    return next((node for node in reversed(traversal.nodes[: traversal.depth]) if concepts.publishable[node]), None)


def gloss_of(span: Span, traversal: Traversal, concepts: Concepts) -> str:
    """Empty where the words leave no doubt: a site's own alias, a listed name of several words, or the gloss itself."""
    concept = deepest_coded(traversal, concepts)
    if concept is None or not traversal.match:
        return ""
    name = concepts.text(concepts.codes[concept])
    is_listed = traversal.match[_EXACT] and len(span.stems) > 1
    # An abbreviation's stems are its long form, and a coordination's are put together.
    is_written_out = span.end - span.start >= len(" ".join(span.stems)) and not span.discontinuous
    return "" if is_written_out and (is_listed or content_words(name) == span.stems) else name
