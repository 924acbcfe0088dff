"""Fit the default preset to a platform's answers and to a marketer's examples, in three steps.

1. Smoothing: a ridge regression learns from which answers fit which others do. Dialect that resembles the answers that
   fit gains, and junk that resembles other junk loses.
2. Self-training: the answers that fit get soft labels from the keywords, a ridge regression learns those and relabels
   the answers, and so on. The keywords stay in the training data, which keeps each milieu from drifting off.
3. Teaching: the examples correct the result; see `teaching`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from textsim.assignment.default.confidence import relative_leads
from textsim.assignment.default.constants import THRESHOLD, Constants
from textsim.assignment.default.learnt import Learnt, Model
from textsim.assignment.default.scorer import DefaultScorer
from textsim.assignment.default.teaching import calibration, softmax, teach
from textsim.assignment.default.training import MIN_ANSWERS_TO_FIT, Kind, TrainingSet, training_set
from textsim.assignment.sampling import CHARACTERS_FITTED, MAX_SAMPLE, Answer, Example, Sample, member_of, sample_of
from textsim.kernels.arrays import Floats, indices

_MAX_NEURAL_SAMPLE = 5_000
_MAX_CELLS = 1_000_000  # The largest sample size times the number of milieus.
_FIT_SCALE = 0.1  # An answer that is this far from the threshold clearly fits, or clearly does not.
_RAMP = 0.02  # An answer's weight rises over this range of its fit, so that a small change in it changes little.
_DOMINANCE = (0.25, 0.5)
_EXAMPLE_WEIGHT, _EXAMPLE_TARGETS = 0.5, (1, -3)  # The targets are for a milieu, and for the fallback.
_PRIOR_ANSWERS = 30  # A contest's clarity starts from that of all contests, with the weight of this many answers.


def adapt(
    scorer: DefaultScorer, answers: Iterable[Answer], examples: Iterable[Example], questions: Mapping[str, str]
) -> Learnt:
    """One pass over `answers`. The result does not depend on their order."""
    limit = min(_MAX_NEURAL_SAMPLE if scorer.neural else MAX_SAMPLE, _MAX_CELLS // len(scorer.keyword_lists))
    labels = {(contest, text[:CHARACTERS_FITTED]): milieu for contest, text, milieu in sorted(examples)}
    sample, labelled = _samples(answers, labels, limit)
    learnt = Learnt(shared=scorer.discounts.shared_words(sample))
    if len(sample) < MIN_ANSWERS_TO_FIT and not labelled:
        return learnt
    with threadpool_limits(1):  # The number of threads would change the rounding.
        given = indices([labels[row] for row in zip(labelled.contests, labelled.texts, strict=True)])
        data = training_set(scorer.using(learnt), sample, labelled, given, questions)
        if len(data.rows(Kind.ANSWER)) < MIN_ANSWERS_TO_FIT and not len(data.rows(Kind.EXAMPLE)):
            return learnt
        return _fitted(scorer, data, learnt)


def _samples(answers: Iterable[Answer], labels: Mapping[tuple[str, str], int], limit: int) -> tuple[Sample, Sample]:
    """The answers and the examples. An example takes its member from the answer that it is, if that is given."""
    members: dict[tuple[str, str], str] = {}

    def noting_members() -> Iterable[Answer]:
        for answer in answers:
            if (row := (answer[0], answer[1][:CHARACTERS_FITTED])) in labels and (member := member_of(answer)):
                members[row] = min(member, members.get(row, member))
            yield answer

    sample = sample_of(noting_members() if labels else answers, limit)
    return sample, sample_of(((*row, members.get(row)) for row in labels), limit)


def _fitted(scorer: DefaultScorer, data: TrainingSet, learnt: Learnt) -> Learnt:
    constants, design, answers = scorer.constants, data.design, data.rows(Kind.ANSWER)
    smoothing = _smoothing(data, constants)
    fits = data.fits + design.predict(smoothing)[:, 0]
    weights = np.zeros(len(fits), np.float32)
    weights[answers] = np.clip((fits[answers] - THRESHOLD) / _RAMP, 0, 1)

    count = data.preferences.shape[1]
    gains, biases = np.ones(count, np.float32), np.zeros(count, np.float32)
    coefficients, preferences = np.zeros((len(smoothing), count), np.float32), data.preferences
    if len(answers) >= MIN_ANSWERS_TO_FIT and weights.any() and count > 1:
        gains, biases, corrected = _corrected_keywords(data, weights, constants)
        coefficients = _self_train(data, corrected, weights, constants)
        preferences = corrected + design.predict(coefficients)
        learnt = replace(learnt, clarities=_clarities(data))
    if len(data.rows(Kind.EXAMPLE)):
        calibrated = calibration(scorer.using(learnt), data, preferences, weights)
        learnt = replace(learnt, calibration=calibrated)
        coefficients += teach(data, preferences, data.rows(Kind.EXAMPLE), weights, self_trained=learnt.self_trained)

    vectors, common_ngrams, embeddings = design.split(np.hstack([coefficients, smoothing]))
    ngrams = np.zeros((scorer.buckets, count + 1), np.float32)
    ngrams[data.buckets] = common_ngrams * constants.ngram_scale
    model = Model(gains=gains, biases=biases, vectors=vectors, ngrams=ngrams, embeddings=embeddings)
    return replace(learnt, model=model, contests=data.contests)


def _smoothing(data: TrainingSet, constants: Constants) -> Floats:
    """The coefficients of what is added to an answer's fit.

    There is no intercept: junk must not pass just because the other answers of its contest are good.
    """
    count = len(data.rows(Kind.ANSWER))
    rows = data.rows(Kind.EXAMPLE, *([Kind.ANSWER, Kind.BACKGROUND] if count >= MIN_ANSWERS_TO_FIT else []))
    kinds, targets = data.kinds[rows], np.tanh((data.fits[rows] - THRESHOLD) / _FIT_SCALE)
    is_example = kinds == Kind.EXAMPLE
    targets[is_example] = np.where(data.labels[rows[is_example]] >= 0, *_EXAMPLE_TARGETS)
    weights = np.where(is_example, _EXAMPLE_WEIGHT, 1 / _penalty(constants.fit_penalty, count))
    weights[kinds == Kind.BACKGROUND] *= constants.background * count / max(np.sum(kinds == Kind.BACKGROUND), 1)
    design = data.design.select(rows)
    return np.float32(constants.fit_smoothing) * design.coefficients(design.solve(targets[:, None], weights))


def _corrected_keywords(data: TrainingSet, weights: Floats, constants: Constants) -> tuple[Floats, Floats, Floats]:
    """Each milieu's gain and bias, and the preferences with those. Self-training would amplify an uneven list.

    The bias is for a list that is near every word. The gain is low for a list whose words turn up alone in answers
    that are otherwise about something else, as `wirklich` does.
    """
    bags, terms, has_vector = data.design.bags, data.word_terms, np.asarray(data.design.vectors.any(axis=1))
    uses = (weights @ bags) * has_vector
    biases = constants.debiasing * (uses @ terms) / max(uses.sum(), 1e-9)

    centred = terms - terms.mean(axis=1, keepdims=True)
    centred -= uses @ centred / max(uses.sum(), 1e-9)
    coherence = (weights @ np.square(bags @ centred) + 1) / (weights @ (bags.power(2) @ np.square(centred)) + 1)
    gains = (coherence / coherence.mean()) ** constants.coherence
    return gains, biases, data.preferences + bags @ (gains * (terms - has_vector[:, None] * biases) - terms)


def _self_train(data: TrainingSet, preferences: Floats, answer_weights: Floats, constants: Constants) -> Floats:
    rows = np.flatnonzero((answer_weights > 0) | (data.kinds == Kind.KEYWORD))
    design, start, is_keyword = data.design.select(rows), preferences[rows], data.kinds[rows] == Kind.KEYWORD
    penalty = _penalty(constants.penalty, float(answer_weights.sum()))
    weights = np.where(is_keyword, 1 / constants.penalty, answer_weights[rows] / penalty)
    count = preferences.shape[1]
    known = data.labels[rows, None] == np.arange(count)
    current, duals, belief = start, None, _belief_in_shares(data, float(answer_weights.sum()), constants)
    for _ in range(constants.rounds):
        targets = np.where(is_keyword[:, None], known, softmax(current / constants.temperature)) - 1 / count
        targets[~is_keyword] -= (1 - belief) * np.average(targets, axis=0, weights=answer_weights[rows])
        duals = design.solve(targets, weights, duals)
        coefficients = constants.strength * design.coefficients(duals)
        # An answer's effect on its own prediction is taken off, or it would only confirm its label.
        current = start + design.predict(coefficients) - constants.strength * constants.own_pull * duals
    return coefficients


def _belief_in_shares(data: TrainingSet, fitting: float, constants: Constants) -> float:
    """How much of the milieus' uneven shares self-training may learn, from 0 to 1.

    Among few answers, uneven shares may come from uneven keywords, and that bias would feed on itself. But where the
    keywords give most answers to one milieu, evening out would hand many of them to the others.
    """
    probabilities = softmax(2 * data.preferences[data.rows(Kind.ANSWER)] / constants.temperature)
    even = 1 / probabilities.shape[1]
    dominance = (probabilities.mean(axis=0).max() - even) / (1 - even)
    return float(np.interp(dominance, _DOMINANCE, (fitting / (fitting + constants.half_belief), 1)))


def _clarities(data: TrainingSet) -> list[float]:
    """In each contest, and last in all: the mean relative lead that the keywords give to an answer."""
    answers = data.rows(Kind.ANSWER)
    leads = relative_leads(data.preferences[answers], data.preferences[answers].argmax(axis=1))
    sums, counts = (np.bincount(data.groups[answers], each, len(data.contests)) for each in (leads, None))
    shrunk = (sums + _PRIOR_ANSWERS * leads.mean()) / (counts + _PRIOR_ANSWERS)
    return [round(float(clarity), 4) for clarity in (*shrunk, leads.mean())]


def _penalty(at_a_thousand: float, answers: float) -> float:
    return float(at_a_thousand * (max(answers, MIN_ANSWERS_TO_FIT) / 1_000) ** 0.5)
