"""Learning from labels: the SVM against the default preset, cross-validated on the same folds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from statistics import fmean

from textsim.assignment.assigner import Assigner
from textsim.errors import InputError
from textsim.evaluation.metrics import Labels, judged_milieus
from textsim.segmentation import Segmentation
from textsim.svm import MAX_EXAMPLES, SpectralSvm

FOLDS = 5
FEW_LABELS = 8  # For each milieu.


@dataclass(frozen=True)
class Learning:
    accuracy: dict[str, float]  # By method.
    smallest_eigenvalue: float  # Of the spectral kernel before its repair, over the folds.
    negative_share: float


def cross_validate(
    segmentation: Segmentation,
    texts: Sequence[str],
    labels: Labels,
    contests: Sequence[str],
    questions: Mapping[str, str],
    labels_a_milieu: int | None = None,
) -> Learning:
    """Each labelled answer is predicted once, by models that have seen no label of its text."""
    assigner = Assigner(segmentation.model_copy(update={"preset": "default", "measure": None}))
    known = {place: label for place, label in enumerate(labels) if label}
    right: Counter[str] = Counter()
    repairs = []
    for train, test in _folds(texts, known, labels_a_milieu):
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
    return Learning(
        {name: count / len(known) for name, count in right.items()},
        min(repair.smallest_eigenvalue for repair in repairs),
        fmean(repair.negative_share for repair in repairs),
    )


def _folds(
    texts: Sequence[str], known: Mapping[int, str], labels_a_milieu: int | None
) -> Iterator[tuple[list[int], list[int]]]:
    """Each milieu's texts are dealt out in turn, in the order of their hashes. Equal texts share a fold."""

    def shuffled(salt: int) -> list[int]:
        return sorted(known, key=lambda p: blake2b(f"{salt}{texts[p]}".encode(errors="replace")).digest())

    fold_of: dict[str, int] = {}
    for place in sorted(shuffled(FOLDS), key=known.__getitem__):
        fold_of.setdefault(texts[place], len(fold_of) % FOLDS)
    if len(fold_of) < 2 * FOLDS:
        raise InputError(f"cross-validation needs {2 * FOLDS} different labelled answers: label more")
    for fold in range(FOLDS):
        taken: Counter[str] = Counter()
        train = []
        for place in shuffled(fold):
            if fold_of[texts[place]] != fold and taken[known[place]] != labels_a_milieu:
                taken[known[place]] += 1
                train.append(place)
        yield train[:MAX_EXAMPLES], [place for place in known if fold_of[texts[place]] == fold]
