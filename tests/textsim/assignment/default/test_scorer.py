import random

import numpy as np
import pytest

from tests.textsim.youth import TEXTS, best, youth
from textsim.assignment.assigner import Assigner


@pytest.fixture(params=["youth_assigner", "adapted_assigner"])
def assigner(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    "spellings", [("Wüste", "Wu\u0308ste", "WÜSTE", "wüste", "Wueste"), ("Fußball", "Fussball"), ("Party", "paaaarty")]
)
def test_the_spellings_of_a_word_score_the_same(assigner, spellings):
    scores = assigner.score(spellings).scores
    assert np.isfinite(scores).all()
    assert (scores == scores[0]).all()


@pytest.mark.parametrize(
    ("text", "milieu"),
    [
        ("Wüstentrekkingtour", "freestyle"),
        ("snowborden", "freestyle"),
        ("paaaarty", "hedonists"),
        ("#familienferien", "conservative"),
        ("Picasso", "postmodern"),  # The small vectors have no row of its own for `Louvre`.
        ("go chlättere und surfe", "freestyle"),
    ],
)
def test_odd_words_find_their_milieu(assigner, text, milieu):
    assert best(assigner, text) == milieu


def test_one_telling_word_gets_its_milieu_and_filler_the_fallback(youth_assigner):
    filler = ["weiss nicht", "Ich will gewinnen", "Keine Ahnung!!", "bitte bitte ich", "kei ahnig", "aaaaaa", "gut"]
    found = youth_assigner.assign(["Picasso", "#strandferien", *filler, *TEXTS])
    assert found[0].milieu == "postmodern"
    assert found[1].evidence == ["strandferien"]
    assert [row.milieu for row in found[2 : 2 + len(filler)]] == ["special"] * len(filler)


def test_filler_gets_the_fallback_however_much_of_it_there_is(youth_assigner):
    assert {row.milieu for row in youth_assigner.assign(["Ich will gewinnen"] * 100 + TEXTS)[:100]} == {"special"}


def test_evidence_is_the_telling_words_as_they_were_written(assigner):
    (evidence,) = assigner.score(["Am Dienstag gehe ich mit dem Zug in die DISCO und mache paaaarty"]).evidence
    assert set(evidence) == {"DISCO", "paaaarty"}


def test_the_stored_spectral_norm_is_that_of_the_best_milieu(german):
    # A named measure takes each word of a phrase for a keyword.
    lists = {name: tuple(filter(str.isalpha, words)) for name, words in youth(german).milieus.items()}
    segmentation = youth(german).model_copy(update={"milieus": lists})
    found = Assigner(segmentation).fit(("", text) for text in TEXTS).score(TEXTS)
    plain = Assigner(segmentation.overridden(measure="spectral-norm")).score(TEXTS)
    both = np.flatnonzero((found.best >= 0) & (plain.best >= 0))
    assert len(both) > 140
    np.testing.assert_allclose(found.spectral_norm[both], plain.scores[both, found.best[both]], rtol=1e-5)


@pytest.mark.parametrize("length", [2, 15, 300])
def test_random_words_seldom_fit_however_many_they_are(assigner, length):
    words = assigner.lexicon.vectors.words(10_000)[500:]
    texts = [" ".join(random.Random(seed).sample(words, length)) for seed in range(200)]
    assert np.mean(assigner.score(texts).score >= assigner.threshold) < 0.4


def test_one_telling_word_outscores_a_long_answer_that_fits_nowhere(assigner):
    rambling = "Die Lieferung der Ersatzteile für den Drucker kam wegen eines Fehlers im Formular zu spät"
    short, long = assigner.score(["Picasso", rambling]).score
    assert short > 2 * long


def test_the_longest_answer_is_scored(assigner):
    text = " ".join(assigner.lexicon.vectors.words(4_000))[:20_000]
    assert np.isfinite(assigner.score([text, "a" * 20_000, "ß\ud800" * 10_000]).scores[0]).all()
