"""Compare assigned milieus with the ones that annotators chose, as in the paper's tables 2 and 3."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import isnan, nan
from statistics import fmean

from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

from textsim.assignment.assigner import Assignment
from textsim.errors import InputError
from textsim.evaluation.estimates import proportion

Labels = Sequence[str | None]  # For each answer a milieu, or None if it was given none.


@dataclass(frozen=True, kw_only=True)
class MilieuResult:
    answers: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True, kw_only=True)
class AnnotatorKappa:
    """An annotator's Cohen's kappa. It is None without answers in common, or if both sides always chose one milieu."""

    answers: int
    with_others: float | None  # The mean over the other annotators.
    with_method: float | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    answers: int  # Those on whose milieu most annotators agree.
    ties: int
    accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    kappa: float | None  # The method's mean over the annotators.
    milieus: dict[str, MilieuResult]
    confusion: dict[str, dict[str, int]]  # Counts by the labelled milieu, then by the predicted one.
    annotators: dict[str, AnnotatorKappa]


def evaluate(predicted: Sequence[str], annotations: Mapping[str, Labels], milieus: Sequence[str]) -> Evaluation:
    """`annotations` has each annotator's labels. `milieus` lists every name in use, in the order to show them."""
    majority = majority_vote(list(annotations.values()))
    pairs = [(truth, guess) for truth, guess in zip(majority, predicted, strict=True) if truth]
    if not pairs:
        raise InputError("no answer has a milieu on which most of its annotators agree: label some answers")
    truths, guesses = zip(*pairs, strict=True)
    used = {*truths, *guesses}
    shown = [milieu for milieu in milieus if milieu in used]
    figures = precision_recall_fscore_support(truths, guesses, labels=shown, zero_division=nan)
    results = {
        milieu: MilieuResult(answers=int(answers), precision=_defined(precision), recall=_defined(recall), f1=float(f1))
        for milieu, precision, recall, f1, answers in zip(shown, *figures, strict=True)
    }
    between = {frozenset(two): kappa(*map(annotations.__getitem__, two)) for two in combinations(annotations, 2)}
    annotators = {
        name: AnnotatorKappa(
            answers=sum(map(bool, labels)),
            with_others=_mean([value for two, value in between.items() if name in two]),
            with_method=kappa(labels, predicted),
        )
        for name, labels in annotations.items()
    }
    counts = Counter(pairs)
    right, total = sum(counts[milieu, milieu] for milieu in shown), len(pairs)
    return Evaluation(
        answers=total,
        ties=sum(map(any, zip(*annotations.values(), strict=True))) - total,
        accuracy=right / total,
        interval=proportion(right, total)[1:],
        macro_f1=fmean(result.f1 for result in results.values() if result.answers),
        kappa=_mean([agreement.with_method for agreement in annotators.values()]),
        milieus=results,
        confusion={one: {other: counts[one, other] for other in shown} for one in shown if results[one].answers},
        annotators=annotators,
    )


def judged_milieus(assignments: Sequence[Assignment], annotations: Mapping[str, Labels], fallback: str) -> list[str]:
    """The milieus to compare with the labels.

    If no label is the fallback, every fallback would count as a mistake, so `best_milieu` is compared instead.
    """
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
    pairs = [(one, other) for one, other in zip(a, b, strict=True) if one and other]
    if len({label for pair in pairs for label in pair}) < 2:
        return None
    return float(cohen_kappa_score(*zip(*pairs, strict=True)))


def _defined(value: float) -> float | None:
    return None if isnan(value) else float(value)


def _mean(values: Sequence[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
