import re
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.textsim import oracle
from tests.textsim.oracle import score, texts_of
from textsim import Assigner, InputError, Segmentation
from textsim.kernels import power
from textsim.measures import spectral
from textsim.measures.spectral import EntrySum, SpectralNorm
from textsim.vectors.loading import load_vectors

SN = SpectralNorm()
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@st.composite
def text_pairs(draw, non_negative=False):
    """Two texts over one vocabulary, with repeats. The shift runs from unrelated words to closely related ones."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    words = random.normal(draw(st.sampled_from([0, 0.3, 2])), size=(60, draw(st.sampled_from([2, 15, 16, 17, 300]))))
    words = np.abs(words) if non_negative else words
    return tuple(words[random.integers(60, size=draw(st.integers(1, 50)))] for _ in "ab")


@seeded
@given(text_pairs())
def test_the_kernel_agrees_with_the_svd(pair):
    assert score(SN, *pair) == pytest.approx(oracle.spectral_norm(*pair), abs=1e-5)


@seeded
@given(text_pairs())
def test_l11_is_the_normalised_sum_of_the_entries(pair):
    assert score(EntrySum(), *pair) == pytest.approx(oracle.entry_sum(*pair), abs=1e-5)


@seeded
@given(text_pairs())
def test_it_is_symmetric_reflexive_and_blind_to_word_order(pair):
    a, b = pair
    assert score(SN, b, a) == pytest.approx(score(SN, a, b), abs=1e-5)
    assert score(SN, a[::-1], np.roll(b, 3, axis=0)) == pytest.approx(score(SN, a, b), abs=1e-5)
    assert score(SN, a, a) == pytest.approx(1, abs=1e-5)


@seeded
@given(text_pairs(non_negative=True))
def test_it_is_at_most_one_when_no_cosine_is_negative(pair):
    assert score(SN, *pair) <= 1 + 1e-5


def test_negative_cosines_can_lift_it_above_one():
    angles = np.radians([[0, 90, 180, 270], [45, 135, 225, 315]])
    a, b = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    assert score(SN, a, b) == pytest.approx(np.sqrt(2), abs=1e-5)


def test_in_the_papers_diagonal_case_it_is_the_largest_cosine():
    cosines = np.array([0.9, 0.5, 0.1])
    b = np.hstack([np.diag(cosines), np.diag(np.sqrt(1 - cosines**2))])
    assert score(SN, np.eye(3, 6), b) == pytest.approx(0.9, abs=1e-5)


@pytest.mark.parametrize("gap", [0, 1e-7, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1])
@pytest.mark.parametrize("rivals", [1, 40])
def test_nearly_equal_top_singular_values_are_told_apart(gap, rivals):
    cosines = np.array([0.8] + [0.8 - gap] * rivals)
    b = np.hstack([np.diag(cosines), np.diag(np.sqrt(1 - cosines**2))])
    assert score(SN, np.eye(*b.shape), b) == pytest.approx(0.8, abs=2e-6)


def test_a_start_that_favours_the_wrong_block_still_finds_the_norm():
    matrix = np.zeros((16, 16), np.float32)
    matrix[0, 0], matrix[1:, 1:] = 1, 0.9 / 15
    scratch = [np.empty(32, np.float32) for _ in range(3)]
    value = power.iterate(matrix.ravel(), np.arange(16) * 16, np.ones(16, np.float32), 0, 16, *scratch)
    assert value == pytest.approx(1, abs=2e-6)
    assert scratch[2][:16].argmax() == 0


def test_one_word_against_one_word_is_their_rectified_cosine():
    assert score(SN, [[1, 0]], [[3, 4]]) == pytest.approx(0.6)
    assert score(SN, [[1, 0]], [[-3, 4]]) == 0


@pytest.mark.parametrize("distinct", [2, 1_500])
def test_three_thousand_words_keep_the_precision(distinct):
    random = np.random.default_rng(1)
    words, b = random.normal(0.2, size=(distinct, 30)), random.normal(0.2, size=(25, 30))
    a = words[random.integers(distinct, size=3_000)]

    def norm(matrix):
        from scipy.sparse.linalg import svds

        return svds(matrix, k=1, return_singular_vectors=False, random_state=0)[0]

    assert score(SN, a, b) == pytest.approx(oracle.spectral_norm(a, b, norm), abs=1e-5)


def test_a_weight_counts_as_repeats_and_zero_as_absence():
    words = np.random.default_rng(2).normal(0.3, size=(6, 8))
    weighted = replace(texts_of(words[:3]), weights=np.array([3, 0, 1], np.float32))
    found = SN.all_pairs(SN.prepare(weighted), SN.prepare(texts_of(words[3:])))
    assert found[0, 0] == pytest.approx(oracle.spectral_norm(words[[0, 0, 0, 2]], words[3:]), abs=1e-5)


def test_small_tables_give_the_same_bits_as_one_large_one(monkeypatch):
    random = np.random.default_rng(3)
    texts = texts_of(*(random.normal(0.3, size=(length, 20)) for length in random.integers(0, 40, 30)))
    chosen = random.integers(-1, 30, 30)
    monkeypatch.setattr(spectral, "_KEYWORDS_WORTH_A_TABLE", 10_000)
    whole, (norms, shares) = (f(SN.prepare(texts), SN.prepare(texts)) for f in (SN.all_pairs, _explainer(chosen)))
    monkeypatch.setattr(spectral, "_COLUMNS_AT_ONCE", 40)
    monkeypatch.setattr(spectral, "_CELLS_AT_ONCE", 500)
    a, b = SN.prepare(texts), SN.prepare(texts)
    assert len(b.blocks) > 5
    np.testing.assert_array_equal(SN.all_pairs(a, b), whole)
    np.testing.assert_array_equal(SN.explain(a, b, chosen)[1], shares)
    np.testing.assert_array_equal(norms, np.where(chosen < 0, np.nan, whole[np.arange(30), chosen]))


def _explainer(chosen):
    return lambda a, b: SN.explain(a, b, chosen)


@pytest.mark.parametrize("worth_a_table", [0, 400])
def test_the_shares_are_the_squared_top_singular_vector(worth_a_table, monkeypatch):
    monkeypatch.setattr(spectral, "_KEYWORDS_WORTH_A_TABLE", worth_a_table)
    a, b = np.random.default_rng(4).normal(0.4, size=(2, 9, 12))
    norms, shares = SN.explain(SN.prepare(texts_of(a)), SN.prepare(texts_of(b)), np.array([0]))
    assert norms[0] == pytest.approx(oracle.spectral_norm(a, b), abs=1e-5)
    np.testing.assert_allclose(shares, np.linalg.svd(oracle.rectified(a, b))[0][:, 0] ** 2, atol=1e-3)


def test_a_text_past_the_limit_names_the_measure_for_long_documents():
    with pytest.raises(InputError, match=r"10,001 distinct words.*sentence-spectral-norm"):
        SN.prepare(texts_of(np.random.default_rng(5).normal(size=(10_001, 3))))


def test_pairs_that_do_not_exist_are_refused():
    texts = SN.prepare(texts_of([[1, 0]]))
    with pytest.raises(IndexError):
        SN.pairs(texts, texts, np.array([0]), np.array([1]))


def test_preset_paper_is_the_formula_on_real_vectors_as_written_and_capitalised(german):
    milieus = {"a": ["Party", "Burning Man", "Hip-Hop", "xqzt"], "b": ["Wüste", "Abenteuer", "tauchen", "Berge"]}
    answers = [
        "Jordanien: Ritt durch die Wu\u0308ste und Petra im Morgengrauen bestaunen bevor die Touristenbusse kommen",
        "Cook Island: Schnorcheln mit Walhaien und die Seele baumeln lassen",
        "USA: Eine abgespaceste Woche am Burning Man Festival erleben",
        "party party party 2night_x²y!👍🏿",
    ]
    vectors = load_vectors(german)

    def matrix(text, change=str):
        words = "".join(c if c.isalpha() else " " for c in normalize("NFC", text)).split()
        return vectors.matrix[[vectors.row(change(word)) for word in words if change(word) in vectors]]

    changes = (str, lambda word: re.sub("^.", lambda first: first[0].upper(), word))
    expected = [
        [max(oracle.spectral_norm(matrix(a, c), matrix(" ".join(k))) for c in changes) for k in milieus.values()]
        for a in answers
    ]
    assigner = Assigner(Segmentation(name="s", preset="paper", vectors=german, milieus=milieus))
    np.testing.assert_allclose(assigner.score(answers).scores, expected, atol=1e-5)
