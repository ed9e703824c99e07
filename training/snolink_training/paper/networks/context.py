"""The bundled reader as a second opinion: does a mention, in its sentence, read like an answer's gold mentions?"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from snolink.nlp.reading.windows import CandidateSpan, Nature, Outline
from snolink.text.sections import find_sections
from snolink_training.components.reader.served import read_reader
from snolink_training.paper.data.corpus import Answer, Mention
from snolink_training.paper.data.site import SiteModel


class ReaderContext:
    def __init__(self, site: SiteModel) -> None:
        reader = read_reader(site.repository)
        self._network, self._cutter, self._lists = reader.network, reader.cutter(), site.terminology.word_lists
        self._network.head = torch.nn.Identity()  # type: ignore[assignment]
        self._read: dict[tuple[str, int, int], Tensor] = {}

    def likenesses(self, mentions: Sequence[Mention], gold: Sequence[Mention]) -> list[dict[Answer, float]]:
        """For each mention, its cosine with the mean of each answer's gold mentions."""
        if not gold:
            return [{} for _ in mentions]
        taught, rows = self._vectors(gold), defaultdict(list)
        for row, mention in enumerate(gold):
            rows[mention.concepts].append(row)
        centre = taught.mean(dim=0)
        answers = torch.stack([taught[own].mean(dim=0) for own in rows.values()]) - centre
        cosines = functional.normalize(self._vectors(mentions) - centre) @ functional.normalize(answers).T
        return [dict(zip(rows, row, strict=True)) for row in cosines.tolist()]

    def _vectors(self, mentions: Sequence[Mention]) -> Tensor:
        """The mean of the reader's last layer over each mention's word pieces."""
        places = [(mention.context, mention.pieces[0][0], mention.pieces[-1][1]) for mention in mentions]
        unread = defaultdict(list)
        for text, start, end in sorted(set(places) - self._read.keys()):
            unread[text].append(CandidateSpan(start, end, Nature.DISORDER))
        for text, candidates in unread.items():
            self._read_document(text, candidates)
        return torch.stack([self._read[place] for place in places])

    @torch.no_grad()
    def _read_document(self, text: str, candidates: Sequence[CandidateSpan]) -> None:
        outline = Outline(text, find_sections(text, self._lists), self._lists, self._cutter.cues)
        for window in self._cutter.cut(outline, candidates):
            (pieces,) = self._network(torch.from_numpy(window.rows).long().unsqueeze(0), padded=False)
            for number, place in window.places.items():
                self._read[text, candidates[number].start, candidates[number].end] = pieces[place].mean(dim=0)
