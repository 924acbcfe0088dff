"""The alignment sets of a data folder, and harder cases cut from them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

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
