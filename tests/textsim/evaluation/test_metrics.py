import random

import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix, f1_score

from textsim.errors import InputError
from textsim.evaluation.metrics import evaluate, kappa, majority_vote


def test_the_figures_agree_with_scikit_learn():
    draw = random.Random(0)
    truth = draw.choices("abc", [5, 2, 1], k=200)
    guess = [label if draw.random() < 0.6 else draw.choice("abcd") for label in truth]
    result = evaluate(guess, {"label": truth}, "abcde")
    assert result.accuracy == accuracy_score(truth, guess)
    assert result.macro_f1 == pytest.approx(f1_score(truth, guess, labels=list("abc"), average="macro"))
    assert result.kappa == pytest.approx(cohen_kappa_score(truth, guess))
    assert [list(row.values()) for row in result.confusion.values()] == confusion_matrix(truth, guess)[:3].tolist()


def test_a_tie_has_no_majority_and_a_lone_vote_is_one():
    votes = [["a", "a", None, None], ["a", "b", "b", None], ["b", "c", None, None]]
    assert majority_vote(votes) == ["a", None, "b", None]


def test_annotators_are_compared_on_the_answers_they_share():
    annotations = {"x": list("aabbab"), "y": [*"aabb", None, None], "z": [None, None, *"bbba"]}
    result = evaluate(list("aabbbb"), annotations, "ab")
    assert (result.answers, result.ties, result.accuracy) == (4, 2, 1)
    assert result.annotators["y"].with_others == 1  # With z it is undefined: both always chose b.
    assert result.annotators["x"].with_others == pytest.approx((1 + cohen_kappa_score(list("bbab"), list("bbba"))) / 2)
    assert kappa(["a", None], [None, "a"]) is None


def test_nothing_to_compare_is_an_error():
    with pytest.raises(InputError, match="label some answers"):
        evaluate(["a"], {"x": ["a"], "y": ["b"]}, "ab")
