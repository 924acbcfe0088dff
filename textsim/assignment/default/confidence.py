"""The chance that an answer's best milieu is right: a logistic model of three features, with a floor at chance."""

from collections.abc import Sequence

import numpy as np

from textsim.kernels.arrays import Doubles, Floats, Indices

_SMALL_PREFERENCE = 0.1  # Keeps the relative lead of an answer that is near no milieu small.


def features(preferences: Floats, unadapted: Floats, clarities: Floats) -> Floats:
    """[answers, 4]: 1, the best milieu's lead, its relative lead by the keywords alone, and the contest's clarity²."""
    best = preferences.argmax(axis=1)
    columns = [np.ones_like(clarities), _leads(preferences, best), relative_leads(unadapted, best), clarities**2]
    return np.column_stack(columns)


def relative_leads(preferences: Floats, best: Indices) -> Floats:
    return np.asarray(_leads(preferences, best) / (np.maximum(preferences.max(axis=1), 0) + _SMALL_PREFERENCE))


def _leads(preferences: Floats, best: Indices) -> Floats:
    """Over the best of the others, or over 0 if there is no other. Negative where `best` is not the best here."""
    rows, others = np.arange(len(best)), preferences.copy()
    others[rows, best] = -np.inf if preferences.shape[1] > 1 else 0
    return np.asarray(preferences[rows, best] - others.max(axis=1))


def log_odds(found: Floats, weights: Sequence[float], milieus: int) -> Doubles:
    """From `features`. Even a guess is right once in `milieus` times."""
    above_chance = np.exp(np.clip((found * np.array(weights)).sum(axis=1), -30, 30))
    return np.asarray(np.log((above_chance * milieus + 1) / (milieus - 1) if milieus > 1 else above_chance))


def probability(odds: Doubles) -> Doubles:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


def calibrated(odds: Doubles, is_right: np.ndarray) -> tuple[float, float]:
    """Platt scaling: the slope and shift that fit reviewed answers best. Few of those leave them near 1 and 0."""
    inputs, prior = np.column_stack([odds, np.ones(len(odds))]), np.array([1.0, 0.0])
    precision, found = np.diag([0.25**-2, 0.5**-2]), prior.copy()
    curvature = inputs.T @ inputs / 4 + precision  # An upper bound, so that no step overshoots.
    for _ in range(100):
        errors = is_right - probability(inputs @ found)
        found += np.linalg.solve(curvature, inputs.T @ errors - precision @ (found - prior))
    return max(round(float(found[0]), 4), 0.0), round(float(found[1]), 4)
