"""The fallback rule: an answer whose best score is strictly below its contest's quantile gets the fallback milieu."""

from collections.abc import Sequence

import numpy as np

from textsim.kernels.arrays import Flags, Floats

MIN_ANSWERS = 30


def threshold(best_scores: Floats, quantile: float) -> np.float32:
    """The quantile of the scores that are not NaN, in their precision. NaN if they are too few."""
    scorable = best_scores[~np.isnan(best_scores)]
    if len(scorable) < MIN_ANSWERS:
        return np.float32(np.nan)
    return np.float32(np.quantile(scorable.astype(np.float64), quantile))


def thresholds(best_scores: Floats, contests: Sequence[str] | None, quantile: float) -> Floats:
    """For each answer its contest's threshold; for a small contest that of all answers; else NaN."""
    result = np.full(len(best_scores), threshold(best_scores, quantile), np.float32)
    members: dict[str, list[int]] = {}
    for position, contest in enumerate(contests if contests and len(set(contests)) > 1 else ()):
        members.setdefault(contest, []).append(position)
    for positions in members.values():
        if not np.isnan(own := threshold(best_scores[positions], quantile)):
            result[positions] = own
    return result


def statuses(best_scores: Floats, limits: Floats, held: Flags) -> np.ndarray:
    """Each answer's status, from its best score and its threshold."""
    cases = [held, np.isnan(best_scores), np.isnan(limits), best_scores < limits]
    names = np.array(["held", "unscorable", "provisional", "below_threshold", "assigned"], object)
    return np.asarray(names[np.select(cases, [0, 1, 2, 3], 4)])
