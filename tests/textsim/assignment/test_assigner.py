import io
import pickle
import random

import numpy as np
import pytest

from tests.textsim.youth import TEXTS, youth
from textsim.assignment.assigner import Assigner
from textsim.errors import InputError
from textsim.lexicons import exact as lexicon


@pytest.fixture(params=["paper", "default"])
def assigner(request, tiny_segmentation):
    return Assigner(tiny_segmentation.overridden(preset=request.param))


def varied(count):
    words = ["Party", "Bier", "tanzen", "Ski", "Schnee", "Berge", "Garten", "Kinder", "Heimat", "Musik", "Wüste"]
    return [" ".join(random.Random(seed).sample(words, 4)) for seed in range(count)]


def test_an_answer_without_a_usable_word_is_unscorable_and_has_no_nan(assigner):
    for found in assigner.assign(["", "   ", "xqzt", "!!!", "Null"]):
        assert (found.status, found.milieu, found.best_milieu) == ("unscorable", "special", None)
        assert (found.score, found.margin, found.spectral_norm, found.scores, found.evidence) == (*[None] * 3, {}, [])
    assert assigner.assign([]) == []


def test_symbols_and_punctuation_change_nothing(assigner):
    plain, decorated = assigner.assign(["Party", "Party!★"])
    assert (decorated.scores, decorated.evidence, decorated.milieu) == (plain.scores, ["Party"], "hedonists")
    assert decorated.status == ("provisional" if assigner.threshold is None else "assigned")


def test_the_lowest_tenth_of_the_scorable_answers_gets_the_fallback(assigner):
    assigner = Assigner(assigner.segmentation.model_copy(update={"quantile": 0.1}))
    found = assigner.assign([*varied(100), *[""] * 50])[:100]
    threshold = np.float32(np.quantile([row.score for row in found], 0.1))
    assert {row.threshold for row in found} == {threshold}
    assert [row.milieu == "special" for row in found] == [row.score < threshold for row in found]
    assert 8 <= sum(row.status == "below_threshold" for row in found) <= 10


def test_when_every_answer_is_the_same_all_keep_their_best_milieu(assigner):
    assert {(row.milieu, row.status) for row in assigner.assign(["Ski Schnee"] * 100)} == {("freestyle", "assigned")}


def test_phrases_and_hyphenated_keywords_count(assigner):
    milieus = {"other": ("Ski",), "phrase": ("Burning Man",), "hyphen": ("Hip-Hop",)}
    found = Assigner(assigner.segmentation.model_copy(update={"milieus": milieus})).assign(["Burning Man", "hip hop"])
    assert [row.milieu for row in found] == ["phrase", "hyphen"]


def test_of_equal_scores_the_first_milieu_wins_with_no_margin(assigner):
    twins = assigner.segmentation.model_copy(update={"milieus": {"b": ("Party",), "a": ("Party",)}})
    assert [(row.milieu, row.margin) for row in Assigner(twins).assign(["Disco"])] == [("b", 0)]


def test_a_single_milieu_still_ranks_its_answers(assigner):
    single = Assigner(assigner.segmentation.model_copy(update={"milieus": {"a": ("Party", "Disco")}}))
    near, far, *_ = single.assign(["Party Bier", "Garten Heimat", *varied(100)])
    assert (near.milieu, far.milieu) == ("a", "special")


def test_an_example_overrides_its_own_answer_in_its_own_contest(assigner):
    found = assigner.assign(["Party", "Party"], ["a", "b"], examples=[("a", "Party", "special")])
    assert [(row.milieu, row.status == "reviewed") for row in found] == [("special", True), ("hedonists", False)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda assigner: assigner.score(["x" * 20_001]), "limit is 20,000"),
        (lambda assigner: assigner.score("Party"), "pass a list"),
        (lambda assigner: assigner.score(["a", "b"], ["c"]), "a contest for each"),
        (lambda assigner: assigner.fit([], [("", "Party", "hedo")]), "'hedo': choose from hedonists"),
        (lambda assigner: Assigner(assigner.segmentation, b"PK\x03\x04 damaged"), "fit again"),
        (lambda assigner: Assigner(assigner.segmentation, pickle.dumps({})), "fit again"),
    ],
)
def test_bad_input_is_refused_with_its_fix(assigner, call, message):
    with pytest.raises(InputError, match=message):
        call(assigner)


def test_unknown_keywords_are_named_and_a_milieu_without_any_is_refused(tiny_segmentation):
    def with_keywords(*keywords, **settings):
        return Assigner(tiny_segmentation.model_copy(update={"milieus": {"a": keywords}, **settings}))

    assert with_keywords("Party", "Snowbord", "007").notes == [
        "milieu 'a': the vectors lack the keyword 'Snowbord'; did you mean 'Snowboard'?",
        "milieu 'a': the vectors lack the keyword '007'",
    ]
    assert with_keywords("Snowbord", preset="default").notes[0].endswith("it is read as 'Snowboard'")
    with pytest.raises(InputError, match=r"no keyword of milieu 'a'.*Snowboard"):
        with_keywords("Snowbord")
    assert with_keywords("xqzt", measure="jaccard").score(["xqzt"]).score[0] == 1


def test_the_paper_learns_nothing_but_a_measure_with_idf_does(tiny_segmentation):
    paper, tfidf = Assigner(tiny_segmentation), Assigner(tiny_segmentation.overridden(measure="tfidf"))
    answers = [("", text) for text in varied(60)]
    assert (paper.learns, paper.fit(answers).fitted, tfidf.method) == (False, None, "paper/tfidf")
    restored = Assigner(tfidf.segmentation, tfidf.fit(answers).fitted).score(["Party Bier"]).score
    assert restored == tfidf.fit(answers).score(["Party Bier"]).score != tfidf.score(["Party Bier"]).score


def test_a_score_has_the_same_bits_in_any_batch_and_with_any_cache(german, adapted_assigner, monkeypatch):
    questions = {"": "Was erlebst du mit den Sneakers?"}
    whole = adapted_assigner.score(TEXTS, None, questions)
    monkeypatch.setattr(lexicon, "_CACHE_BYTES", 5_000)
    fresh = Assigner(youth(german), adapted_assigner.fitted)
    singles = [fresh.score([text], None, questions) for text in reversed(TEXTS)][::-1]
    np.testing.assert_array_equal(np.vstack([single.scores for single in singles]), whole.scores)
    np.testing.assert_array_equal([single.spectral_norm[0] for single in singles], whole.spectral_norm)
    assert [single.evidence[0] for single in singles] == whole.evidence


def test_the_word_caches_stay_bounded_under_junk(assigner, monkeypatch):
    monkeypatch.setattr(lexicon, "_CACHE_BYTES", 100_000)
    letters = random.Random(0)
    for _ in range(10):
        assigner.score(["".join(letters.choices("qxzjvkwy", k=9)) for _ in range(1_000)])
    assert len(assigner.lexicon.read([""]).vocabulary) < 2_000
    assert assigner.score(["Party"]).best.tolist() == [0]


def test_an_idf_is_kept_only_for_words_that_five_members_wrote(tiny_segmentation):
    answers = [("", "Party " + "Bier" * (n < 4) + " Ski" * (n == 0), f"m{n}") for n in range(5)] * 3
    fitted = Assigner(tiny_segmentation.overridden(measure="tfidf")).fit(answers).fitted
    assert np.load(io.BytesIO(fitted))["idf_frequencies"].tolist() == [15]
