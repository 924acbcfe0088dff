"""Cross-validation: of what the default preset learns from examples, and of the SVM beside it."""

import random
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from textsim.assignment.assigner import Assigner
from textsim.errors import InputError
from textsim.evaluation.metrics import Labels, judged_milieus
from textsim.segmentation import Segmentation
from textsim.svm import MAX_EXAMPLES, SpectralSvm

FOLDS = 5
FEW_LABELS = 8  # Labels for each milieu in the comparison with few labels.


@dataclass(frozen=True)
class CrossValidation:
    accuracy: dict[str, float]  # By method.
    smallest_eigenvalue: float  # Of the spectral kernel, before its negative eigenvalues are removed.
    negative_share: float  # How much of its spectrum was negative.


def cross_validate(
    segmentation: Segmentation,
    texts: Sequence[str],
    labels: Labels,
    contests: Sequence[str],
    questions: Mapping[str, str],
    labels_per_milieu: int | None = None,
) -> CrossValidation:
    """Each labelled answer is predicted once, by models that have seen no label of its text."""
    assigner = Assigner(segmentation.model_copy(update={"preset": "default", "measure": None}))
    known = {place: label for place, label in enumerate(labels) if label}
    right: Counter[str] = Counter()
    repairs = []
    for train, test in _folds(texts, known, labels_per_milieu):
        examples = [(contests[place], texts[place], known[place]) for place in train]
        assigned = assigner.assign(texts, contests, questions, examples)
        predictions = {"default": judged_milieus([assigned[p] for p in test], {"": labels}, segmentation.fallback)}
        for name, with_rbf in (("svm", False), ("svm+rbf", True)):
            machine = SpectralSvm(
                [texts[place] for place in train],
                [known[place] for place in train],
                with_rbf=with_rbf,
                preset=segmentation.preset,
                vectors=segmentation.vectors,
                language=segmentation.language,
            )
            predictions[name] = machine.predict([texts[place] for place in test])
        repairs.append(machine.repair)
        for name, predicted in predictions.items():
            right[name] += sum(known[place] == guess for place, guess in zip(test, predicted, strict=True))
    return CrossValidation(
        {name: count / len(known) for name, count in right.items()},
        min(repair.smallest_eigenvalue for repair in repairs),
        fmean(repair.negative_share for repair in repairs),
    )


def out_of_fold(
    assigner: Assigner,
    answers: Sequence[tuple[str, str, str | None]],
    examples: Sequence[tuple[str, str, str]],
    questions: Mapping[str, str],
) -> list[tuple[int, float]]:
    """Each example's best milieu, as a number, and its score, from a fit that has seen no label of its text.

    The arguments are those of `Assigner.fit`. An unscorable example gets -1 and NaN.
    """
    contests, texts = [example[0] for example in examples], [example[1] for example in examples]
    results: dict[int, tuple[int, float]] = {}
    for train, test in grouped_folds(texts, [example[2] for example in examples]):
        fitted = assigner.fit(answers, [examples[place] for place in train], questions)
        scores = fitted.score([texts[place] for place in test], [contests[place] for place in test], questions)
        results.update(zip(test, zip(scores.best.tolist(), scores.score.tolist(), strict=True), strict=True))
    return [results[place] for place in range(len(examples))]


def grouped_folds(texts: Sequence[str], labels: Sequence[str]) -> list[tuple[list[int], list[int]]]:
    """Positions to train on and to test. Equal texts share a fold, and each fold has its part of every milieu."""
    numbers: dict[str, int] = {}
    groups = [numbers.setdefault(" ".join(text.casefold().split()), len(numbers)) for text in texts]
    if len(numbers) < 2:
        return [([], list(range(len(texts))))] if texts else []
    kind = StratifiedGroupKFold if max(Counter(labels).values()) >= FOLDS else GroupKFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A milieu may have fewer labels than folds.
        folds = kind(min(FOLDS, len(numbers)), shuffle=True, random_state=0).split(groups, labels, groups)
        return [(train.tolist(), test.tolist()) for train, test in folds if len(test)]


def _folds(
    texts: Sequence[str], known: Mapping[int, str], labels_per_milieu: int | None
) -> Iterator[tuple[list[int], list[int]]]:
    """Folds of the labelled answers. Each trains on a random choice of at most `labels_per_milieu` of each milieu."""
    places = list(known)
    if len({texts[place] for place in places}) < 2 * FOLDS:
        raise InputError(f"cross-validation needs {2 * FOLDS} different labelled answers: label more")
    draw = random.Random(0)
    for train, test in grouped_folds([texts[place] for place in places], list(known.values())):
        taken: Counter[str] = Counter()
        chosen = []
        for place in draw.sample([places[index] for index in train], len(train)):
            if taken[known[place]] != labels_per_milieu:
                taken[known[place]] += 1
                chosen.append(place)
        yield chosen[:MAX_EXAMPLES], [places[index] for index in test]
