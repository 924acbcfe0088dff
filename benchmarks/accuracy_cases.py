"""Labelled answers with their segmentations, and the parts of them that make hard cases."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from benchmarks.timing import read_rows
from textsim.kernels.arrays import Indices
from textsim.segmentation import Segmentation
from textsim.text.words import folded, words_of

PUBLIC = ("sib200", "xsid", "xsid-swiss", "10kgnad")
_YOUTH = Path(__file__).parent / "youth"


@dataclass(frozen=True, eq=False)
class Case:
    segmentation: Segmentation
    texts: list[str]
    contests: list[str]
    labels: Indices

    def __len__(self) -> int:
        return len(self.texts)

    def select(self, answers: Indices) -> Self:
        texts, contests = [self.texts[i] for i in answers], [self.contests[i] for i in answers]
        return replace(self, texts=texts, contests=contests, labels=self.labels[answers])

    @property
    def milieus(self) -> list[str]:
        return list(self.segmentation.milieus)


def load_cases(data: Path) -> dict[str, Case]:
    folder = data / "assignment"
    cases = {name: _read(folder / f"{name}.csv", folder / f"{name}.toml") for name in PUBLIC}
    cases["youth"] = _read(_YOUTH / "answers.csv", data / "load" / "five-milieus.toml")
    cases["values"] = _read(_YOUTH / "answers.csv", _YOUTH / "values.toml")
    return cases


def mixed_languages(data: Path) -> tuple[Case, Indices]:
    """The youth answers with their French, Italian and English ones, and the positions of those."""
    case = _read(_YOUTH / "answers.csv", data / "load" / "five-milieus.toml", ("de", "fr", "it", "en"))
    return case, np.arange(len(load_cases(data)["youth"]), len(case))


def _read(answers: Path, keywords: Path, languages: tuple[str, ...] = ("de",)) -> Case:
    segmentation = Segmentation.from_file(keywords)
    rows = [row for row in read_rows(answers) if row.get("language", "de") in languages]
    labels = np.array([list(segmentation.milieus).index(row["label"]) for row in rows])
    return Case(segmentation, [row["text"] for row in rows], [row.get("contest", "") for row in rows], labels)


def with_labels(case: Case, count: int) -> Iterator[tuple[Case, Indices]]:
    """`count` examples of each milieu, and the positions of the answers with other texts. Five draws."""
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(case))
        chosen = [order[case.labels[order] == milieu][:count] for milieu in range(len(case.milieus))]
        examples = case.select(np.concatenate(chosen))
        yield examples, np.flatnonzero([text not in examples.texts for text in case.texts])


# Each hard case gives pairs: the answers to fit on, and the answers to score.
Splits = Iterator[tuple[Case, Case]]


def skewed(case: Case, share: float) -> Splits:
    for milieu in range(len(case.milieus)):
        own, others = np.flatnonzero(case.labels == milieu), np.flatnonzero(case.labels != milieu)
        part = case.select(
            np.r_[own, np.random.default_rng(milieu).permutation(others)[: int(len(own) / share) - len(own)]]
        )
        yield part, part


def absent(case: Case) -> Splits:
    for first in range(0, len(case.milieus) - 1, 2):
        part = case.select(np.flatnonzero(~np.isin(case.labels, [first, first + 1])))
        yield part, part


def without_keywords(case: Case) -> Splits:
    keywords = {folded(word) for words in case.segmentation.milieus.values() for word in words_of(" ".join(words))}
    part = case.select(np.flatnonzero([keywords.isdisjoint(map(folded, words_of(text))) for text in case.texts]))
    yield part, part


def few(case: Case) -> Splits:
    for seed in range(8):
        part = case.select(np.random.default_rng(seed).permutation(len(case))[:60])
        yield part, part


def unseen(case: Case) -> Splits:
    yield from _crossed(case, np.arange(len(case)) % 2 == 0)


def unseen_milieus(case: Case) -> Splits:
    yield from _crossed(case, case.labels % 2 == 0)


def _crossed(case: Case, first_half: np.ndarray) -> Splits:
    for half in (first_half, ~first_half):
        new = case.select(np.flatnonzero(~half))
        yield case.select(np.flatnonzero(half)), replace(new, contests=["new"] * len(new))
