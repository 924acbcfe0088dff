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

TOPICS = ("sib200", "xsid", "xsid-swiss", "10kgnad")
ABSTRACT = ("isear", "emotions", "values")
PUBLIC = TOPICS + ABSTRACT
YOUTH = Path(__file__).parent / "youth"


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

    def changed(self, **settings: object) -> Self:
        return replace(self, segmentation=self.segmentation.model_copy(update=settings))

    def joined(self, texts: list[str], contest: str = "") -> Self:
        """With more answers, which belong to no milieu."""
        labels, contests = np.r_[self.labels, [-1] * len(texts)], self.contests + [contest] * len(texts)
        return replace(self, texts=self.texts + texts, contests=contests, labels=labels)

    @property
    def answers(self) -> Iterator[tuple[str, str]]:
        return zip(self.contests, self.texts, strict=True)

    @property
    def milieus(self) -> list[str]:
        return list(self.segmentation.milieus)


def load_cases(data: Path) -> dict[str, Case]:
    folder = data / "assignment"
    # These lists are of topics, so "keine Beleuchtung" is about lighting.
    cases = {name: _read(folder / f"{name}.csv", folder / f"{name}.toml").changed(negation=False) for name in PUBLIC}
    cases["youth"] = _read(YOUTH / "answers.csv", data / "load" / "five-milieus.toml")
    cases["youth, abstract"] = _read(YOUTH / "answers.csv", YOUTH / "values.toml")
    return cases


def mixed_languages(data: Path) -> dict[str, tuple[Case, np.ndarray]]:
    """Contests in several languages, each with the marks of its answers that are not German."""
    youth = _read(YOUTH / "answers.csv", data / "load" / "five-milieus.toml", ("de", "fr", "it", "en"))
    sets = load_cases(data)
    found = {"youth": (youth, np.arange(len(youth)) >= len(sets["youth"]))}
    for name, languages in (("sib200", ("fr", "it", "en")), ("xsid", ("it", "en"))):
        german = sets[name]
        order = np.random.default_rng(0).permutation(len(german))[:600]
        case, others = german.select(order), [read_rows(data / f"languages/{name}-{each}.csv") for each in languages]
        rows = [others[place % len(others)][order[place]] for place in range(300, 600)]
        labels = np.r_[case.labels[:300], [case.milieus.index(row["label"]) for row in rows]]
        texts = case.texts[:300] + [row["text"] for row in rows]
        found[name] = replace(case, texts=texts, labels=labels), np.arange(600) >= 300
    return found


def off_topic(case: Case, data: Path, share: float = 0.4) -> Iterator[Case]:
    """The case with social-media comments mixed in, and with citizens' posts."""
    for path in (data / "assignment/emotions.csv", data / "load/citizen-posts.csv"):
        texts = [row["text"] for row in read_rows(path)]
        chosen = np.random.default_rng(0).permutation(len(texts))[: round(len(case) * share / (1 - share))]
        yield case.joined([texts[place] for place in chosen])


def _read(answers: Path, keywords: Path, languages: tuple[str, ...] = ("de",)) -> Case:
    segmentation = Segmentation.from_file(keywords)
    rows = [row for row in read_rows(answers) if row.get("language", "de") in languages]
    labels = np.array([list(segmentation.milieus).index(row["label"]) for row in rows])
    return Case(segmentation, [row["text"] for row in rows], [row.get("contest", "") for row in rows], labels)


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
