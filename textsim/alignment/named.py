"""Aligning by one measure in place of the blend, and the paper's matching."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from textsim.alignment.bitext import Bitext
from textsim.alignment.links import Match
from textsim.alignment.ordered import align_ordered
from textsim.alignment.reading import by_measure
from textsim.alignment.signals import PairScores
from textsim.alignment.unordered import align_unordered, row_blocks
from textsim.kernels.arrays import Floats, Indices
from textsim.lexicons.exact import Lexicon
from textsim.measures.dense import DenseCosine
from textsim.measures.registry import MEASURES, make_measure
from textsim.presets import make_lexicon
from textsim.vectors.models import Models


class NamedMeasure:
    """The measure finds the links, and its values are their scores."""

    def __init__(self, name: str, preset: str, models: Models, sentences: list[str], sources: int) -> None:
        self._preset, self._sentences, self._sources = preset, sentences, sources
        measure = make_measure(name, models)
        self._lexicon = make_lexicon(preset, models) if MEASURES[name].uses_word_vectors else Lexicon(None)
        self._texts = self._lexicon.read(sentences)
        self._measure = measure.fitted(measure.count([self._texts])) if measure.learns else measure

    @cached_property
    def _prepared(self) -> Any:
        return self._measure.prepare(self._texts)

    @cached_property
    def _scores(self) -> PairScores:
        return PairScores.above_chance(self._measure, self._prepared, self._sources, len(self._sentences))

    def bitext(self) -> Bitext:
        return by_measure(self._texts, self._sources, self._scores)

    def align(self, mode: str, paragraph_ends: np.ndarray) -> list[Match]:
        if mode == "ordered":
            return self._scored(align_ordered(self.bitext(), paragraph_ends))
        if self._preset == "paper":
            return self._most_similar()
        return self._scored(align_unordered(self.bitext(), self._above_chance))

    def _against(self, targets: Indices) -> Callable[[Indices], Floats]:
        def prepare(numbers: Indices) -> Any:
            if isinstance(self._measure, DenseCosine):  # No sentence is encoded twice.
                return self._prepared[numbers]
            return self._measure.prepare(self._texts.select(numbers))

        prepared = prepare(targets)
        return lambda sources: self._measure.all_pairs(prepare(sources), prepared)

    def _above_chance(self, targets: Indices) -> Callable[[Indices], Floats]:
        score, baselines = self._against(targets), self._scores.baselines
        return lambda sources: score(sources) - baselines[sources, None] - baselines[targets]

    def _most_similar(self) -> list[Match]:
        targets = np.arange(self._sources, len(self._sentences))
        score = self._against(targets)
        matches: list[Match] = []
        for rows in row_blocks(self._sources, len(targets)):
            for i, row in zip(rows.tolist(), score(rows), strict=True):
                j = int(np.where(np.isnan(row), -np.inf, row).argmax())
                matches.append(((i,), (), None) if np.isnan(row[j]) else ((i,), (j,), float(row[j])))
        return matches

    def _scored(self, matches: list[Match]) -> list[Match]:
        """A merged link scores as its joined texts do."""
        links = [(i, j) for i, j, _ in matches if i and j]
        single = [(i, j) for i, j in links if len(i) == len(j) == 1]
        merged = [(i, j) for i, j in links if len(i) + len(j) > 2]
        values: list[float] = []
        if single:
            sources, targets = np.array(single)[..., 0].T
            values += self._measure.pairs(self._prepared, self._prepared, sources, self._sources + targets).tolist()
        if merged:
            a = [" ".join(self._sentences[number] for number in i) for i, _ in merged]
            b = [" ".join(self._sentences[self._sources + number] for number in j) for _, j in merged]
            sides, every = [self._measure.read(self._lexicon, side) for side in (a, b)], np.arange(len(merged))
            values += self._measure.pairs(sides[0], sides[1], every, every).tolist()
        scores = {link: value for link, value in zip(single + merged, values, strict=True) if not np.isnan(value)}
        return [(i, j, scores.get((i, j))) for i, j, _ in matches]
