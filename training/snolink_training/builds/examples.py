"""Turns a terminology and labelled notes into what each model trains on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from snolink.nlp.detection.phrases import stems_of
from snolink.terminology.names import Kind
from snolink.text.words import Stems, bag_key, content_words
from snolink_training.components.encoder.fitting import Synonyms
from snolink_training.corpora.labelled import Label, LabelledNote
from snolink_training.terminology.assembly import Assembly
from snolink_training.terminology.clinical_tables import read_concept_names
from snolink_training.terminology.entries import VAGUE_CODES

Phrases = Counter[tuple[Stems, frozenset[int]]]
"""How often each phrase was labelled with each set of concepts."""


def coded(notes: Iterable[LabelledNote], assembly: Assembly) -> list[LabelledNote]:
    """The notes with this terminology's codes in place of names and foreign ids."""
    codes, settled = assembly.terminology.concepts.codes, read_concept_names()

    def own(ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(codes[assembly.concepts_by_id[other]] for other in ids if other in assembly.concepts_by_id)

    def recoded(label: Label) -> Label:
        if not label.name:
            return replace(label, codes=own(label.codes))
        given, is_above = settled.get(label.name.lower(), ([], None))
        if is_above is False:
            return replace(label, codes=own(given))
        if (concept := assembly.concept_named(label.name)) is not None and codes[concept] not in VAGUE_CODES:
            return replace(label, codes=(codes[concept],))
        return replace(label, above=own(given)) if is_above else label

    return [replace(note, labels=tuple(map(recoded, note.labels))) for note in notes]


def corrected_only(notes: Iterable[LabelledNote]) -> list[LabelledNote]:
    """Without the labels that only accept a model's code, which would teach the next model to be as broad."""
    return [replace(note, labels=tuple(label for label in note.labels if not label.is_broad)) for note in notes]


def labelled_phrases(notes: Iterable[LabelledNote], assembly: Assembly) -> Phrases:
    """From `coded` notes. Leaves out coordinations, and phrases whose meaning came from their context."""
    terminology, phrases = assembly.terminology, Phrases()
    for note in notes:
        tokens = terminology.abbreviations.expand(note.text)
        places = Counter((label.start, label.end) for label in note.labels)
        for label in note.labels:
            words = [
                w for w, start in zip(tokens.words, tokens.starts, strict=True) if label.start <= start < label.end
            ]
            stems = stems_of(words)
            right = frozenset(map(terminology.concepts.index, label.codes or label.above or ()))
            named = {terminology.names.concepts[name] for name in terminology.names.matching(bag_key(stems))}
            is_alone = places[label.start, label.end] == 1 and not {"and", "or"} & set(stems)
            is_initials = len(words) == 1 and words[0].isupper() and not named
            if (
                stems
                and (right or label.above is not None)
                and is_alone
                and not is_initials
                and (not named or named & right)
            ):
                phrases[stems, right] += 1
    return phrases


def synonyms(assembly: Assembly, phrases: Phrases, more_names: Mapping[str, Sequence[str]]) -> list[Synonyms]:
    """For each concept that has a name. `more_names`, by any id, teach the encoder but do not ship."""
    names, concepts = assembly.terminology.names, assembly.terminology.concepts
    groups: dict[int | str, Synonyms] = defaultdict(lambda: Synonyms([]))
    for text, concept, _ in sorted(zip(names.texts, names.concepts, names.kinds, strict=True), key=lambda row: row[2]):
        groups[concept].names.append(text)
        groups[concept].weight = (1 + concepts.commonness[concept]) * (1 if concepts.publishable[concept] else 0.6)

    def unlisted(texts: Iterable[str]) -> Iterator[str]:
        return (" ".join(words) for words in map(content_words, texts) if words and not names.matching(bag_key(words)))

    for concept, entry in enumerate(assembly.entries):
        if concept in groups:
            groups[concept].mentions += unlisted(
                name for name, kind in entry.names if " " in name and kind != Kind.LOOSE
            )
    for other_id, texts in more_names.items():
        owner = assembly.concepts_by_id.get(other_id, assembly.concept_named(texts[0]))
        if owner is not None and owner in groups:
            groups[owner].mentions += unlisted(texts)
        elif len(others := list(unlisted(texts))) > 1:
            groups[other_id] = Synonyms(others, weight=0.4)
    for (stems, right), count in phrases.items():
        if len(right) == 1 and min(right) in groups:
            groups[min(right)].mentions += [" ".join(stems)] * min(count + 1, 4)
    return list(groups.values())


def finding_names(assembly: Assembly) -> list[str]:
    """Names for the tagger to meet in the place of mentions. Aliases are how notes are written, so they count more."""
    concepts = assembly.terminology.concepts
    return [
        name
        for concept, entry in enumerate(assembly.entries)
        # What no hierarchy places and no alias names is mostly no disorder: "Lives with parents".
        if concepts.commonness[concept] or set(entry.parents.values()) - {"inferred"}
        for name, kind in entry.names
        if 4 < len(name) < 40 and name.replace(" ", "").replace("-", "").isalpha() and not name.isupper()
        for _ in range(8 if kind == Kind.ALIAS else 1 + concepts.publishable[concept])
    ]
