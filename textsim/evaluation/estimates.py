"""What a random sample of reviewed answers says about all answers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import binomtest, norm

_LEVEL = 0.95


class Estimate(NamedTuple):
    """A share with its 95% interval."""

    value: float
    low: float
    high: float


class PairedTest(NamedTuple):
    answers: int
    old_right: int
    new_right: int
    gained: int  # Wrong before, right now.
    lost: int
    verdict: Literal["better", "worse", "too few reviews to tell"]


def proportion(right: int, total: int) -> Estimate:
    """A share with Wilson's interval, which also holds for few answers and near 0 or 1."""
    low, high = binomtest(right, total).proportion_ci(_LEVEL, method="wilson")
    return Estimate(right / total, float(low), float(high))


def corrected_shares(
    known: Mapping[str, int], predicted: Mapping[str, int], sample: Sequence[tuple[str, str]], milieus: Sequence[str]
) -> dict[str, Estimate]:
    """Each milieu's share of all answers, corrected for the errors in a random sample (post-stratification).

    Args:
        known: By milieu, the number of answers that are taken as they are, such as reviewed ones.
        predicted: By predicted milieu, the number of all other answers. They are split as the sample's answers with
            that prediction are.
        sample: `(true, predicted)` for answers that were drawn at random.
        milieus: Every name in use.
    """
    pairs = Counter(sample)
    seen = np.array([[pairs[truth, guess] for truth in milieus] for guess in milieus], float)
    # A Dirichlet prior worth one review, half of it on the prediction being right, covers predictions that few have.
    seen += (np.eye(len(milieus)) + 1 / len(milieus)) / 2
    weight = seen.sum(axis=1, keepdims=True)
    chance = seen / weight
    sizes = np.array([[predicted.get(milieu, 0)] for milieu in milieus], float)
    counts = (sizes * chance).sum(axis=0) + [known.get(milieu, 0) for milieu in milieus]
    variance = (sizes * chance * (1 - chance) * (weight + sizes) / (weight + 1)).sum(axis=0)  # Beta-binomial.
    shares, radii = counts / counts.sum(), norm.ppf((1 + _LEVEL) / 2) * np.sqrt(variance) / counts.sum()
    return {
        milieu: Estimate(share, max(share - radius, 0.0), min(share + radius, 1.0))
        for milieu, share, radius in zip(milieus, shares.tolist(), radii.tolist(), strict=True)
    }


def paired_test(outcomes: Sequence[tuple[bool, bool]]) -> PairedTest:
    """McNemar's exact test, two-sided at 5%. For each answer: whether the old and the new method are right."""
    counts = Counter(outcomes)
    both, gained, lost = counts[True, True], counts[False, True], counts[True, False]
    test = PairedTest(len(outcomes), both + lost, both + gained, gained, lost, "too few reviews to tell")
    if gained + lost and binomtest(gained, gained + lost).pvalue < 1 - _LEVEL:
        return test._replace(verdict="better" if gained > lost else "worse")
    return test
