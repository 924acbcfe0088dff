"""Scoring an alignment against links that are known to be right."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from textsim.alignment.links import Numbers
from textsim.errors import InputError

Pair = tuple[Numbers, Numbers]


class AlignmentScore(NamedTuple):
    """Strict: a link is right only if it has exactly the sentences of a gold link."""

    links: int
    gold_links: int
    precision: float  # Over all links, gaps included.
    recall: float  # Over the gold links without a gap. For shuffled sentences, this is the accuracy.
    f1: float


def parse_gold(text: str, name: str) -> list[Pair]:
    """JSON Lines with `source` and `target`, as `milieu align` writes them."""
    gold = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                record = json.loads(line)
                gold.append((_numbers(record["source"]), _numbers(record["target"])))
            except (ValueError, KeyError, TypeError, RecursionError):
                example = '{"source": [4, 5], "target": [4]}'
                raise InputError(f"line {number} of {name} is no link: write it like {example}") from None
    if not gold:
        raise InputError(f"{name} has no links: give a file with one link a line")
    return gold


def score_alignment(links: Iterable[Pair], gold: Iterable[Pair]) -> AlignmentScore:
    found, right = set(links), set(gold)
    joining = {pair for pair in right if all(pair)}
    precision, recall = len(found & right) / max(len(found), 1), len(found & joining) / max(len(joining), 1)
    f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
    return AlignmentScore(len(found), len(right), precision, recall, f1)


def _numbers(values: object) -> Numbers:
    if not isinstance(values, list) or not all(type(value) is int and value >= 0 for value in values):
        raise TypeError
    return tuple(sorted(values))
