import numpy as np
import pytest

from tests.textsim.youth import TEXTS, best, youth
from textsim.assignment.assigner import Assigner
from textsim.assignment.default.discounts import FLOOR, Discounts
from textsim.assignment.sampling import sample_of

CLEAN = [text for text in TEXTS if len(text.split()) > 3 and "Sneakers" not in text and "Schuh" not in text]
LEAKED = [f"{text} Sneakers Schuhe" for text in CLEAN]
QUESTION = {"": "Was erlebst du mit diesem Sneaker, deinen neuen Schuhen?"}


def moved(before, after):
    return np.mean((before.best != after.best)[before.best >= 0])


@pytest.mark.parametrize("measure", [None, "centroid"])
def test_the_words_of_the_question_barely_move_an_answer(german, measure):
    assigner = Assigner(youth(german, measure=measure))
    clean = assigner.score(CLEAN, None, QUESTION)
    assert moved(clean, assigner.score(LEAKED)) > 0.05
    assert moved(clean, assigner.score(LEAKED, None, QUESTION)) < 0.02


def test_words_that_every_answer_shares_barely_move_the_shares(youth_assigner):
    clean, leaked = youth_assigner.assign(CLEAN), youth_assigner.assign(LEAKED)
    assert np.mean([a.milieu != b.milieu for a, b in zip(clean, leaked, strict=True)]) < 0.05
    assert not any("Sneakers" in row.evidence for row in leaked if row.status == "assigned")


def test_a_question_holds_only_in_its_own_contest(youth_assigner):
    found = youth_assigner.score(["Snowboard und ein Gedicht"] * 2, ["winter", "other"], {"winter": "Dein Snowboard?"})
    assert found.evidence == [["Gedicht"], ["Snowboard"]]


def test_a_word_of_the_question_still_decides_where_there_is_no_other(youth_assigner):
    assert [best(youth_assigner, text, "c", "Party oder Museum?") for text in ("Party", "Museum")] == [
        "hedonists",
        "postmodern",
    ]


def test_an_answer_that_only_repeats_the_question_gets_the_fallback(youth_assigner):
    assert youth_assigner.assign(["Sneakers Schuhe", *LEAKED], None, QUESTION)[0].milieu == "special"


def test_a_keyword_in_half_the_answers_is_kept_but_not_one_in_all(youth_assigner):
    half = [("half", f"{text} Snowboard" if number % 2 else text) for number, text in enumerate(CLEAN)]
    every = [("all", f"{text} Snowboard") for text in CLEAN]
    shared = Discounts(youth_assigner.lexicon, negating=True).shared_words(sample_of(half + every))
    assert {contest: [factor for _, factor in found] for contest, found in shared.items()} == {"all": [FLOOR]}
