"""The one linking pipeline: find spans, link them, read them in their text, calibrate, and back off."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from snolink.errors import SetupError
from snolink.inference.repository import TABLES, file_digest, open_repository
from snolink.inference.runtime import Runtime
from snolink.nlp.back_off import back_off
from snolink.nlp.calibration import Calibration, Evidence
from snolink.nlp.details.reading import with_details
from snolink.nlp.detection.finder import Span, SpanFinder
from snolink.nlp.detection.phrases import stems_of
from snolink.nlp.gloss import gloss_of
from snolink.nlp.linking.resolver import Resolver
from snolink.nlp.linking.traversal import Traversal, traverse
from snolink.nlp.mention import Mention, MentionList, Step
from snolink.nlp.passages import Passage, cut_passages, in_batches
from snolink.nlp.reading.context import Context, Cue
from snolink.nlp.reading.reader import MentionReader, ToRead
from snolink.nlp.reading.windows import CandidateSpan, Nature
from snolink.nlp.site_aliases import read_site_aliases
from snolink.pulse import pulse
from snolink.settings.linking import LinkingSettings
from snolink.settings.triton import TritonSettings
from snolink.terminology.tables import read_terminology
from snolink.text.sections import Sections, find_sections
from snolink.text.sentences import Sentences

LONGEST_PHRASE = 1_000
_HOPELESS = 0.1
"""Words that are less likely than this to be a finding are no mention, not even one without a code."""


class Analysis(NamedTuple):
    """All that the models say of a span, before calibration. Its offsets are those of the note."""

    span: Span
    traversal: Traversal
    context: Context
    features: Evidence


class Engine:
    """Not thread safe. The same text gives the same mentions, whatever came before it or is batched with it."""

    def __init__(self, runtime: Runtime, settings: LinkingSettings) -> None:
        self._runtime, self.repository = runtime, runtime.repository
        self.terminology = read_terminology(self.repository.path / TABLES)
        self.concepts = self.terminology.concepts
        self.finder = SpanFinder(runtime, self.terminology)
        self.resolver = Resolver(runtime, self.terminology)
        self.reader = MentionReader(runtime, self.terminology.word_lists)
        self.calibration = Calibration(**self.repository.json("calibration.json"))
        self.min_confidence = (
            self.calibration.threshold_for(settings.precision) if settings.precision else settings.min_confidence
        )
        self._aliases = read_site_aliases(settings.aliases, self.concepts) if settings.aliases else None
        self.aliases_sha256 = file_digest(settings.aliases) if settings.aliases else None
        # A long note says the same things again and again, and its mentions share these.
        self._step = lru_cache(maxsize=20_000)(self._new_step)

    @property
    def cache_hits(self) -> int:
        return self.resolver.hits

    @property
    def cache_misses(self) -> int:
        return self.resolver.misses

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        """Each text's mentions, in order. May raise `Outage`."""
        mentions = [MentionList() for _ in texts]
        for note, analysis in self.analyse(texts):
            is_finding = self.is_finding(analysis)
            if is_finding >= _HOPELESS:
                mentions[note].add(self._mention(texts[note], analysis, is_finding))
        return [self._detailed(text, found.in_order()) for text, found in zip(texts, mentions, strict=True)]

    def lookup(self, phrases: Sequence[str]) -> list[Mention]:
        """Each phrase is one span, whatever it says, or a code. May raise `Outage`."""
        if any(len(phrase) > LONGEST_PHRASE for phrase in phrases):
            raise SetupError(f"a phrase has more than {LONGEST_PHRASE} characters: use `link` for whole notes")
        spans = [self.span_of(phrase) for phrase in phrases]
        return [
            self._mention(phrase, self.analysis(span, traversal, Context(), is_repeated=False), is_finding=1.0)
            for phrase, span, traversal in zip(phrases, spans, self.traversals(spans), strict=True)
        ]

    def check(self) -> None:
        """Raises `Outage` unless the models answer, and are this repository's."""
        self._runtime.check()

    def close(self) -> None:
        self._runtime.close()

    def analyse(self, texts: Sequence[str]) -> Iterator[tuple[int, Analysis]]:
        """Every span of every text in order, with the number of its text. May raise `Outage`."""
        for passages in in_batches(cut_passages(texts, self.terminology.word_lists)):
            pulse()
            linked = self._linked_spans(passages)
            to_read = [
                ToRead(passage.text, passage.sections, [self.candidate(span, traversal) for span, traversal in found])
                for passage, found in zip(passages, linked, strict=True)
            ]
            contexts = self.reader.read(to_read, self.calibration.temperature)
            for passage, found, read in zip(passages, linked, contexts, strict=True):
                counts = Counter(traversal.best for _, traversal in found)
                for (span, traversal), context in zip(found, read, strict=True):
                    if span.start in passage.own:
                        span, context = _in_note(passage, texts[passage.note], span, context)
                        yield passage.note, self.analysis(span, traversal, context, counts[traversal.best] > 1)

    def sections(self, text: str) -> Sections:
        return find_sections(text, self.terminology.word_lists)

    def sentences(self, text: str) -> Sentences:
        return Sentences(text, [0], self.terminology.word_lists)

    def span_of(self, phrase: str) -> Span:
        tokens = self.terminology.abbreviations.expand(phrase)
        concept = self._aliases.concept_of(phrase) if self._aliases else None
        if phrase.strip() in self.concepts:
            concept = self.concepts.index(phrase.strip())
        sense = tokens.sureness(0, len(tokens.words))
        return Span(0, len(phrase), stems_of(tokens.words), sense=sense, concept=concept)

    def traversals(self, spans: Sequence[Span]) -> list[Traversal]:
        resolved = self.resolver.resolve(span.stems for span in spans if span.concept is None)
        return [
            resolved[span.stems] if span.concept is None else traverse(self.concepts, [span.concept], [1.0])
            for span in spans
        ]

    def candidate(self, span: Span, traversal: Traversal) -> CandidateSpan:
        """The span as the reader is told of it."""
        code = self.concepts.codes[traversal.best]
        nature = Nature.DISORDER if self.concepts.is_disorder(code) else Nature.SIGN
        nature = Nature.LASTING if self.concepts.lasts(code) else nature
        return CandidateSpan(span.start, span.end, nature, gloss_of(span, traversal, self.concepts))

    def is_finding(self, analysis: Analysis) -> float:
        """A site that lists a phrase has said that it is one."""
        return 1.0 if analysis.span.concept is not None else self.calibration.is_finding(analysis.features)

    def steps(self, analysis: Analysis, is_finding: float) -> tuple[Step, ...]:
        """The traversal's nodes with their confidences: the path, and then the runners-up."""
        traversal, odds = analysis.traversal, self.calibration.concept_odds(analysis.features)
        return tuple(
            self._step(node, self.calibration.confidence(is_finding, odds, mass), edge)
            for node, mass, edge in zip(traversal.nodes, traversal.masses, traversal.edges, strict=True)
        )

    def _detailed(self, text: str, mentions: list[Mention]) -> list[Mention]:
        return with_details(text, mentions, self.sentences(text), self._is_chronic_disease)

    def _is_chronic_disease(self, code: str) -> bool:
        return self.concepts.lasts(code) and self.concepts.is_disorder(code)

    def _linked_spans(self, passages: Sequence[Passage]) -> list[list[tuple[Span, Traversal]]]:
        """For each passage. The models are asked once for them all."""
        texts = [passage.text for passage in passages]
        spans = self.finder.find(texts, [passage.sections for passage in passages])
        if self._aliases:
            spans = list(map(self._aliases.apply, texts, spans))
        every_span = [span for found in spans for span in found]
        traversals = dict(zip(every_span, self.traversals(every_span), strict=True))
        return [[(span, traversals[span]) for span in found] for found in spans]

    def analysis(self, span: Span, traversal: Traversal, context: Context, is_repeated: bool) -> Analysis:
        code = self.concepts.codes[traversal.best]
        features = self.calibration.features(span, traversal, code, context, is_repeated)
        return Analysis(span, traversal, context, features)

    def _mention(self, text: str, analysis: Analysis, is_finding: float) -> Mention:
        span, context = analysis.span, analysis.context
        steps = self.steps(analysis, is_finding)
        path, runners_up = steps[: analysis.traversal.depth], steps[analysis.traversal.depth :]
        published = back_off(path, context, self.min_confidence)
        return Mention(
            start=span.start,
            end=span.end,
            text=text[span.start : span.end],
            code=published.step.code if published else None,
            display=published.step.display if published else None,
            confidence=(published.step if published else path[-1]).confidence,
            best=path[-1].code,
            traversal=path,
            runners_up=runners_up,
            assertion=context.assertion,
            assertion_confidence=round(context.probabilities[context.assertion], 4),
            statement_confidence=context.statement_probability,
            status_confidence=context.status_probability,
            status_is_sure=published is not None and published.status_is_sure,
            role=context.role,
            cue=context.cue,
            section=context.section,
            relative=context.relative,
            course=context.course,
        )

    def _new_step(self, node: int, confidence: float, edge: str | None) -> Step:
        table = self.concepts
        return Step(
            table.system(node), table.codes[node], table.displays[node], confidence, table.publishable[node], edge
        )


def _in_note(passage: Passage, text: str, span: Span, context: Context) -> tuple[Span, Context]:
    """With the note's offsets in place of the passage's."""
    if not passage.offset:
        return span, context
    span = span._replace(start=span.start + passage.offset, end=span.end + passage.offset)
    if cue := context.cue:
        start, end = cue.start + passage.offset, cue.end + passage.offset
        # A cue in the copy of a list's opening stands elsewhere in the note.
        context = replace(context, cue=Cue(start, end, cue.text) if text[start:end] == cue.text else None)
    return span, context


def open_engine(linking: LinkingSettings, triton: TritonSettings) -> Engine:
    """Raises `SetupError`. Does not wait for Triton: `Engine.check` asks it."""
    repository = open_repository(linking.model_repo)
    if triton.triton:
        from snolink.inference.triton import TritonRuntime

        return Engine(TritonRuntime(repository, triton), linking)
    from snolink.inference.embedded import EmbeddedRuntime

    return Engine(EmbeddedRuntime(repository), linking)
