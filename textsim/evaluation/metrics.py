"""Compare assigned milieus with the ones that annotators chose, as in the paper's tables 2 and 3."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from textsim.assignment.assigner import Assignment
from textsim.errors import InputError

Labels = Sequence[str | None]  # For each answer a milieu, or None if it was given none.

_Z = 1.959964  # 95% of a normal distribution lies within this many deviations.


@dataclass(frozen=True, kw_only=True)
class MilieuResult:
    answers: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """An annotator's Cohen's kappa. It is None without answers in common, or if both sides always chose one milieu."""

    answers: int
    with_others: float | None  # The mean over the other annotators.
    with_method: float | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    answers: int  # Those with a majority.
    ties: int
    accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    kappa: float | None  # The method's mean over the annotators.
    milieus: dict[str, MilieuResult]
    confusion: dict[str, dict[str, int]]  # The majority's milieu, then the method's.
    annotators: dict[str, Agreement]


def evaluate(predicted: Sequence[str], annotations: Mapping[str, Labels], milieus: Sequence[str]) -> Evaluation:
    """`annotations` has each annotator's labels. `milieus` lists every name in use, in the order to show them."""
    majority = majority_vote(list(annotations.values()))
    pairs = Counter((truth, guess) for truth, guess in zip(majority, predicted, strict=True) if truth)
    if not pairs:
        raise InputError("no answer has a milieu on which most of its annotators agree: label some answers")
    true_counts, guess_counts = _margins(pairs)
    shown = [milieu for milieu in milieus if true_counts[milieu] or guess_counts[milieu]]
    results = {
        milieu: MilieuResult(
            answers=true_counts[milieu],
            precision=_ratio(pairs[milieu, milieu], guess_counts[milieu]),
            recall=_ratio(pairs[milieu, milieu], true_counts[milieu]),
            f1=2 * pairs[milieu, milieu] / (true_counts[milieu] + guess_counts[milieu]),
        )
        for milieu in shown
    }
    between = {frozenset(two): kappa(*map(annotations.__getitem__, two)) for two in combinations(annotations, 2)}
    annotators = {
        name: Agreement(
            answers=sum(map(bool, labels)),
            with_others=_mean([value for two, value in between.items() if name in two]),
            with_method=kappa(labels, predicted),
        )
        for name, labels in annotations.items()
    }
    right, total = sum(pairs[milieu, milieu] for milieu in shown), pairs.total()
    return Evaluation(
        answers=total,
        ties=sum(map(any, zip(*annotations.values(), strict=True))) - total,
        accuracy=right / total,
        interval=wilson_interval(right, total),
        macro_f1=fmean(result.f1 for result in results.values() if result.answers),
        kappa=_mean([agreement.with_method for agreement in annotators.values()]),
        milieus=results,
        confusion={truth: {guess: pairs[truth, guess] for guess in shown} for truth in shown if true_counts[truth]},
        annotators=annotators,
    )


def judged_milieus(assignments: Sequence[Assignment], annotations: Mapping[str, Labels], fallback: str) -> list[str]:
    """`milieu` if the annotators used the fallback too. Otherwise `best_milieu`, or a tenth would be wrong by rule."""
    if uses_fallback(annotations, fallback):
        return [assignment.milieu for assignment in assignments]
    return [assignment.best_milieu or fallback for assignment in assignments]


def uses_fallback(annotations: Mapping[str, Labels], fallback: str) -> bool:
    return any(fallback in labels for labels in annotations.values())


def majority_vote(annotations: Sequence[Labels]) -> list[str | None]:
    """For each answer the milieu with the most votes; None for a tie or no vote."""
    winners: list[str | None] = []
    for votes in zip(*annotations, strict=True):
        top = Counter(filter(None, votes)).most_common(2)
        winners.append(top[0][0] if len(top) == 1 or (top and top[0][1] > top[1][1]) else None)
    return winners


def kappa(a: Labels, b: Labels) -> float | None:
    """Cohen's kappa on the answers that both have labelled."""
    pairs = Counter((one, other) for one, other in zip(a, b, strict=True) if one and other)
    first, second = _margins(pairs)
    total, agreed = pairs.total(), sum(pairs[milieu, milieu] for milieu in first)
    chance = sum(count * second[milieu] for milieu, count in first.items())
    return _ratio(total * agreed - chance, total * total - chance)


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """A 95% confidence interval for a share, which also holds for few answers and near 0 or 1."""
    centre = (right + _Z**2 / 2) / (total + _Z**2)
    radius = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4) / (total + _Z**2)
    return max(centre - radius, 0.0), min(centre + radius, 1.0)


def _margins(pairs: Counter[tuple[str, str]]) -> tuple[Counter[str], Counter[str]]:
    first, second = Counter[str](), Counter[str]()
    for (one, other), count in pairs.items():
        first[one] += count
        second[other] += count
    return first, second


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _mean(values: Sequence[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
