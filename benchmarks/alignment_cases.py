"""The alignment sets of a data folder, and harder cases cut from them."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from textsim.alignment.links import Match
from textsim.evaluation.gold import Pair, parse_gold


@dataclass(frozen=True)
class Case:
    source: list[str]
    target: list[str]
    gold: list[Pair]

    @classmethod
    def load(cls, data: Path, name: str) -> "Case":
        ends = ("source.txt", "target.txt", "gold.jsonl")
        source, target, gold = ((data / "alignment" / f"{name}.{end}").read_text("utf-8") for end in ends)
        return cls(source.removesuffix("\n").split("\n"), target.removesuffix("\n").split("\n"), parse_gold(gold, name))

    @property
    def texts(self) -> tuple[str, str]:
        return "\n".join(self.source), "\n".join(self.target)

    def of(self, links: Sequence[Pair], shuffled: bool = False) -> "Case":
        """Only the sentences of these links."""
        sources, targets = (sorted({number for link in links for number in link[side]}) for side in (0, 1))
        if shuffled:
            random.Random(0).shuffle(targets)
        a, b = ({old: new for new, old in enumerate(side)} for side in (sources, targets))
        gold = [(tuple(a[i] for i in source), tuple(b[j] for j in target)) for source, target in links]
        return Case([self.source[i] for i in sources], [self.target[j] for j in targets], gold)

    def without(self, sources: Sequence[int], targets: Sequence[int], shuffled: bool = False) -> "Case":
        """Some links, given by their places, lose their source or their target."""
        no_source, no_target = set(sources), set(targets)
        links: list[Pair] = []
        for place, (source, target) in enumerate(self.gold):
            source, target = () if place in no_source else source, () if place in no_target else target
            links += (
                [(source, target)] if source and target else [((i,), ()) for i in source] + [((), (j,)) for j in target]
            )
        return self.of(links, shuffled)

    def thinned(self, share: float) -> "Case":
        """Shuffled, and with this share of each side's sentences left without a counterpart."""
        count = round(share * len(self.gold))
        places = random.Random(1).sample(range(len(self.gold)), 2 * count)
        return self.without(places[:count], places[count:], shuffled=True)

    def excerpts(self, count: int, shuffled: bool = False) -> list["Case"]:
        """Short texts of two to ten links."""
        draw = random.Random(2)
        starts = [draw.randrange(len(self.gold) - 10) for _ in range(count)]
        cases = [self.of(self.gold[start : start + draw.randint(2, 10)], shuffled) for start in starts]
        return [case for case in cases if case.source and case.target]

    def fragmented(self, share: float) -> "Case":
        """With this share of the linked sentences broken in two, as sentence splitters and OCR break them."""
        draw = random.Random(4)
        sides, numbers = [], []
        for side, lines in enumerate((self.source, self.target)):
            linked = {number for link in self.gold if all(link) and len(link[side]) < 3 for number in link[side]}
            pieces = [_broken(s, draw) if i in linked and draw.random() < share else [s] for i, s in enumerate(lines)]
            sides.append([piece for own in pieces for piece in own])
            numbers.append([range(*ends) for ends in pairwise(accumulate(map(len, pieces), initial=0))])
        a, b = numbers
        gold = [(tuple(n for i in s for n in a[i]), tuple(n for j in t for n in b[j])) for s, t in self.gold]
        return Case(*sides, gold)


def _broken(sentence: str, draw: random.Random) -> list[str]:
    """Cut before the last mark, near either end, at a comma or anywhere. A splitter often cuts at a stray mark."""
    spaces = [match.start() for match in re.finditer(r"(?<=\w) (?=\w)", sentence)]
    commas = [match.end() for match in re.finditer(r"[,;:)] ", sentence)]
    last_mark = [match.start() for match in re.finditer(r"(?<=\w)\W+$", sentence)]
    places = draw.choice([last_mark, spaces[:2], spaces[-2:], commas, spaces])
    if not places:
        return [sentence]
    cut = draw.choice(places)
    head, tail = sentence[:cut].strip(), sentence[cut:].strip()
    if places is not last_mark and draw.random() < 0.5:
        head = head.rstrip(",;: ") + draw.choice(".:!")
        tail = tail[:1].upper() + tail[1:] if draw.random() < 0.5 else tail
    return [head, tail] if head and tail else [sentence]


def calibration(matches: Sequence[Match], gold: Sequence[Pair]) -> list[str]:
    """The links' mean score, the share that is right, and the expected calibration error over five bins."""
    known = set(gold)
    scores, right = np.array([(score, (i, j) in known) for i, j, score in matches if score is not None]).T
    error = np.abs(np.bincount(np.minimum(scores * 5, 4).astype(int), scores - right)).sum() / len(scores)
    return [f"{value:.3f}" for value in (scores.mean(), right.mean(), error)]
