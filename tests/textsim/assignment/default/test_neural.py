import numpy as np
import pytest

from tests.textsim.youth import TEXTS, best, youth
from textsim.assignment.assigner import Assigner
from textsim.errors import InputError
from textsim.vectors import names
from textsim.vectors.encoder import DEFAULT_ENCODER


@pytest.fixture(scope="module", autouse=True)
def small_default_vectors(german):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(names.DEFAULT_VECTORS, "de", german)
        yield


@pytest.fixture(scope="module")
def neural():
    return Assigner(youth(DEFAULT_ENCODER))


def test_one_contest_may_mix_languages(neural):
    answers = {
        "Faire la fête toute la nuit avec mes potes": "hedonists",
        "Ubriacarmi": "hedonists",
        "Una passeggiata tranquilla con la nonna": "conservative",
        "Earning a fortune as the boss of my own company": "performers",
        "Ich gehe ins Museum": "postmodern",
        **dict.fromkeys(["", "xqzt", "weiss nicht", "je veux gagner", "I do not know"], "special"),
    }
    assert {text: row.milieu for text, row in zip(answers, neural.assign(list(answers)), strict=True)} == answers
    assert neural.assign([]) == []


def test_the_encoder_is_part_of_the_hash_and_of_what_is_fitted(neural, youth_assigner):
    fitted = neural.fit(("", text) for text in TEXTS[:70])
    assert neural.vectors_hash != youth_assigner.vectors_hash
    assert best(fitted, "Grimper des falaises") == "freestyle"
    np.testing.assert_allclose(fitted.score(TEXTS[2:3]).scores, fitted.score(TEXTS[:9]).scores[2:3], atol=1e-5)
    with pytest.raises(InputError, match="fit again"):
        Assigner(youth_assigner.segmentation, fitted.fitted)


def test_the_encoder_does_not_see_the_words_of_the_question(neural):
    found = neural.score(["ins Museum", "Snowboard ins Museum"], None, {"": "Snowboard?"})
    np.testing.assert_allclose(*found.scores, atol=0.05)


def test_an_encoder_that_would_go_unused_is_refused():
    with pytest.raises(InputError, match="does not use the sentence encoder"):
        Assigner(youth(DEFAULT_ENCODER, preset="paper"))
