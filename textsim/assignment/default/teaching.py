"""Learning from examples: a logistic regression that corrects the preferences, and the calibration of confidence."""

import numpy as np

from textsim.assignment.default import confidence
from textsim.assignment.default.scorer import DefaultScorer
from textsim.assignment.default.training import Kind, TrainingSet
from textsim.kernels.arrays import Floats, Indices

# Preferences over this are taken as log-odds. Self-training makes leads several times as large.
_TEMPERATURE_UNADAPTED, _TEMPERATURE = 0.1, 0.5
_PRIOR_VARIANCE = 4.0  # Of the coefficients.
_CURVATURE = 0.3  # Stands in for the second derivative of the loss, so that each Newton step is a ridge regression.
_STEPS = 6
# Other rows keep their preferences as soft labels, with this weight in all. Otherwise a few examples of one milieu
# would pull every answer towards it.
_ANCHORS, _ANCHOR_WEIGHT = 300, 20.0
_FOLDS = 4


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def teach(
    data: TrainingSet, preferences: Floats, examples: Indices, answer_weights: Floats, *, self_trained: bool
) -> Floats:
    """The coefficients of a correction to the preferences. An example of the fallback teaches only the fit."""
    examples = examples[data.labels[examples] >= 0]
    others = np.flatnonzero((answer_weights > 0) | (data.kinds <= Kind.BACKGROUND))
    temperature = _TEMPERATURE if self_trained else _TEMPERATURE_UNADAPTED
    anchors = others[:: 1 + len(others) // _ANCHORS]
    design = data.design.select(np.concatenate([examples, anchors]))
    logits = preferences[np.concatenate([examples, anchors])] / temperature
    targets = softmax(logits)
    targets[: len(examples)] = data.labels[examples, None] == np.arange(preferences.shape[1])
    weights = np.repeat([1, _ANCHOR_WEIGHT / max(len(anchors), 1)], [len(examples), len(anchors)])

    corrections, duals = np.zeros_like(logits), None
    for _ in range(_STEPS):
        wanted = corrections + (targets - softmax(logits + corrections)) / _CURVATURE
        duals = design.solve(wanted, weights * _CURVATURE * _PRIOR_VARIANCE, duals)
        coefficients = design.coefficients(duals)
        corrections = design.predict(coefficients)
    return temperature * coefficients


def calibration(
    scorer: DefaultScorer, data: TrainingSet, preferences: Floats, answer_weights: Floats
) -> tuple[float, float]:
    """From the examples, each predicted by a model that the others taught."""
    examples = data.rows(Kind.EXAMPLE)
    predicted, folds = preferences[examples], np.arange(len(examples)) % _FOLDS
    for fold in range(min(_FOLDS, len(examples))):
        taught = teach(
            data, preferences, examples[folds != fold], answer_weights, self_trained=scorer.learnt.self_trained
        )
        predicted[folds == fold] += data.design.select(examples[folds == fold]).predict(taught)
    odds = scorer.log_odds(predicted, data.preferences[examples], data.groups[examples])
    return confidence.calibrated(odds, predicted.argmax(axis=1) == data.labels[examples])
