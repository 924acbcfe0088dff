import io
import random

import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.textsim.youth import TEXTS, best, youth
from textsim.assignment.assigner import Assigner
from textsim.assignment.default.ridge import Design
from textsim.text.ngrams import ngram_rows

ANSWERS = [("", text) for text in TEXTS]
SPORT = ["Snowboard", "Surfen", "Klettern", "Skateboard", "Mountainbike"]
SPORT += ["Parkour", "Tauchen", "Bungee", "Halfpipe", "Kitesurfen"]
PLACES = ["Laax", "Bern", "Davos", "Chur", "Sommer", "Winter", "Morgen", "Abend"]


def test_fitting_does_not_depend_on_order_repeats_or_earlier_fitting(youth_assigner, adapted_assigner):
    examples = [("", "Openair", "hedonists"), ("", "Jodeln", "conservative")]
    shuffled = random.Random(0).sample(ANSWERS * 2, 2 * len(ANSWERS))
    assert adapted_assigner.fit(iter(shuffled), examples[::-1]).fitted == youth_assigner.fit(ANSWERS, examples).fitted


def test_what_was_fitted_can_be_stored_and_leaves_the_original_alone(german, youth_assigner, adapted_assigner):
    restored = Assigner(youth(german), adapted_assigner.fitted)
    np.testing.assert_array_equal(restored.score(TEXTS).scores, adapted_assigner.score(TEXTS).scores)
    np.testing.assert_array_equal(youth_assigner.score(TEXTS).scores, Assigner(youth(german)).score(TEXTS).scores)
    assert youth_assigner.fitted is None


@pytest.mark.parametrize("answers", [[], ANSWERS[:40], [("", "Party")] * 500, [("", "!" * n) for n in range(99)]])
def test_too_few_usable_answers_are_not_adapted_to(youth_assigner, answers):
    assert youth_assigner.fit(answers).fitted is None


def test_a_word_is_learnt_from_the_company_it_keeps_and_serves_a_new_contest(youth_assigner):
    company = [("", f"{sport} und gschwurbelxen in {place}") for sport in SPORT for place in PLACES[:4]]
    fitted = youth_assigner.fit(ANSWERS + company)
    assert best(youth_assigner, "gschwurbelxen") is None
    assert best(fitted, "gschwurbelxen") == best(fitted, "gschwurbelxen", "unseen") == "freestyle"


def test_a_contest_of_one_milieu_is_not_shared_out_among_the_absent_ones(youth_assigner):
    things = ["Rampe", "Piste", "Brett", "Gipfel", "Felsen", "Seil", "Helm", "Schanze", "Wildwasser", "Gletscher"]
    texts = [f"{thing} {place}" for thing in SPORT + things for place in PLACES]
    before, after = youth_assigner.score(texts), youth_assigner.fit(("", text) for text in texts).score(texts)
    assert np.mean(after.best == 2) >= max(np.mean(before.best == 2), 0.9)


@pytest.mark.parametrize("answers", [[], ANSWERS])
def test_examples_teach_other_answers_and_leave_the_rest(youth_assigner, answers):
    examples = [("", text, "performers") for text in ("Ich will reiten", "Reiten am Strand", "mein Pferd reiten")]
    before, after = youth_assigner.fit(answers), youth_assigner.fit(answers, examples)
    assert best(before, "reiten gehen") != best(after, "reiten gehen") == "performers"
    assert np.mean(before.score(TEXTS).best != after.score(TEXTS).best) < 0.05


def test_examples_of_the_fallback_lower_the_scores_of_their_like(youth_assigner, adapted_assigner):
    examples = [("", f"Schickt den Gutschein nach {place}", "special") for place in PLACES[:4]]
    text = ["Gutschein bitte schicken"]
    assert youth_assigner.fit(ANSWERS, examples).score(text).score < adapted_assigner.score(text).score - 0.02


def test_what_is_fitted_knows_no_word_that_only_a_few_members_wrote(youth_assigner):
    def learns_it_from(members):
        rows = [(sport, place) for sport in SPORT for place in PLACES[:4]]
        company = [("", f"{s} und xqjyqxv in {p}", f"m{n % members}") for n, (s, p) in enumerate(rows)]
        ngrams = np.load(io.BytesIO(youth_assigner.fit(ANSWERS + company).fitted))["ngrams"]
        # A few of its n-grams share their hashes with those of other words.
        return bool(ngrams[ngram_rows(["xqjyqxv"], len(ngrams)).indices].any(axis=1).mean() > 0.5)

    assert [learns_it_from(members) for members in (1, 4, 5)] == [False, False, True]


def test_held_answers_train_nothing(youth_assigner, adapted_assigner):
    advertising = [("", f"{sport} Party in {place}: jetzt buchen") for sport in SPORT for place in PLACES[:2]]
    found = youth_assigner.fit(ANSWERS + advertising).score(TEXTS)
    np.testing.assert_array_equal(found.scores, adapted_assigner.score(TEXTS).scores)


def test_junk_gains_nothing_from_being_frequent(youth_assigner):
    things = ["Drucker", "Toner", "Formular", "Rechnung", "Kabel", "Paket", "Stecker", "Akku", "Quittung", "Ordner"]
    junk = [f"{one} und {other} sind defekt" for one in things for other in things if one != other]
    before, after = youth_assigner.score(junk), youth_assigner.fit(ANSWERS + [("x", text) for text in junk]).score(junk)
    assert np.nanmean(after.score) < np.nanmean(before.score)
    assert np.mean(after.score >= youth_assigner.threshold) < 0.05


def test_an_answer_scores_alike_before_and_after_the_fit(youth_assigner, adapted_assigner):
    later = TEXTS[::6]
    before = youth_assigner.fit(answer for answer in ANSWERS if answer[1] not in later).score(later)
    after = adapted_assigner.score(later)
    assert abs(np.nanmean(after.score - before.score)) < 0.04
    assert abs(np.sum(after.score >= youth_assigner.threshold) - np.sum(before.score >= youth_assigner.threshold)) <= 1


def test_examples_that_contradict_the_keywords_lower_the_confidence(youth_assigner, adapted_assigner):
    milieus = list(youth_assigner.segmentation.milieus)
    right = adapted_assigner.score(TEXTS[:60]).best

    def mean_confidence(labels):
        examples = [("", text, milieus[label]) for text, label in zip(TEXTS, labels, strict=False)]
        return np.nanmean(youth_assigner.fit(ANSWERS, examples).score(TEXTS[60:]).confidence)

    at_random = np.random.default_rng(0).integers(len(milieus), size=60)
    assert mean_confidence(at_random) + 0.15 < np.nanmean(adapted_assigner.score(TEXTS[60:]).confidence)
    assert mean_confidence(right) > np.nanmean(adapted_assigner.score(TEXTS[60:]).confidence)


def test_the_ridge_agrees_with_the_closed_form():
    draw = np.random.default_rng(0)
    bags, vectors, ngrams, embeddings, targets = (
        draw.normal(0, 0.3, shape).astype(np.float32) for shape in ((30, 12), (12, 5), (12, 9), (30, 2), (30, 3))
    )
    weights = draw.uniform(0, 1, 30).astype(np.float32)
    design = Design(csr_array(bags), vectors, csr_array(ngrams), embeddings)
    x = np.hstack([bags @ vectors, bags @ ngrams, embeddings])
    expected = x @ np.linalg.solve((x.T * weights) @ x + np.eye(16), (x.T * weights) @ targets)
    np.testing.assert_allclose(design.predict(design.coefficients(design.solve(targets, weights))), expected, atol=0.01)
