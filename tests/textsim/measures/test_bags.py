"""The figures are from David Kauchak's slides on text similarity (CS159, 2011)."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import CountVectorizer

from textsim import Comparer, similarity, similarity_matrix
from textsim.lexicons.exact import Lexicon
from textsim.measures.bags import Cosine, Tfidf
from textsim.text.counts import inverse_frequency

A = "When the defendant and his lawyer walked into the court, some of the victim supporters turned their backs to him."
B = "When the defendant walked into the courthouse with his attorney, the crowd turned their backs on him."
NOVELS = ["affection " * a + "jealous " * j + "gossip " * g for a, j, g in [(115, 10, 2), (58, 7, 0), (20, 11, 6)]]
TEXTS = [A, B, "the banana and then another banana", "A CROWD of lawyers", *NOVELS]
COUNTS = CountVectorizer(token_pattern=r"\w+").fit_transform(TEXTS).toarray()


def test_the_slides_sentences_share_ten_distinct_words():
    assert similarity(A, B, measure="overlap") == 10  # The slides say 11; with repeats it would be 12.
    assert similarity(A, B, measure="jaccard") == pytest.approx(10 / (18 + 15 - 10))
    assert similarity(A, B, measure="dice") == pytest.approx(20 / (18 + 15))


def test_the_three_novels_normalise_as_on_the_slides():
    bags = Cosine().prepare(Lexicon(None).read(NOVELS)).bags
    found = [sorted(values, reverse=True) for values in np.split(bags.values, bags.offsets[1:-1])]
    # The slides cut their figures off, but for gossip in the first novel, which they round up from 0.017.
    for values, shown in zip(found, [[0.99, 0.08, 0.01], [0.99, 0.11], [0.84, 0.46, 0.25]], strict=True):
        assert list(np.floor(np.array(values) * 100) / 100) == shown


def test_idf_matches_the_slides_table():
    frequencies = np.array([1, 100, 1_000, 10_000, 100_000, 1_000_000])
    np.testing.assert_allclose(inverse_frequency(1_000_000, frequencies), [6, 4, 3, 2, 1, 0])


@pytest.mark.parametrize("name", ["jaccard", "dice"])
def test_set_measures_agree_with_scipy(name):
    np.testing.assert_allclose(similarity_matrix(TEXTS, measure=name), 1 - cdist(COUNTS > 0, COUNTS > 0, name), 1e-6)


@pytest.mark.parametrize(("name", "metric"), [("euclidean", "euclidean"), ("manhattan", "cityblock")])
def test_distances_agree_with_scipy_on_length_normalised_counts(name, metric):
    units = COUNTS / np.linalg.norm(COUNTS, axis=1, keepdims=True)
    np.testing.assert_allclose(similarity_matrix(TEXTS, measure=name), cdist(units, units, metric), atol=1e-6)
    assert similarity(A, f"{A} {A}", measure=name) == pytest.approx(0, abs=1e-9)


def test_cosine_agrees_with_scipy():
    found = similarity_matrix(TEXTS, measure="cosine")
    np.testing.assert_allclose(found, 1 - cdist(COUNTS, COUNTS, "cosine"), atol=1e-6)


def test_tfidf_agrees_with_gensim():
    from gensim.matutils import cossim
    from gensim.models import TfidfModel

    bags = [[(word, count) for word, count in enumerate(row) if count] for row in COUNTS]
    weighted = list(TfidfModel(bags)[bags])
    expected = [[cossim(a, b) for b in weighted] for a in weighted]
    np.testing.assert_allclose(similarity_matrix(TEXTS, measure="tfidf"), expected, atol=1e-6)


def test_frequencies_do_not_depend_on_order_or_batches():
    read = Lexicon(None).read
    whole, parts = Tfidf().count([read(TEXTS)]), Tfidf().count(read([text]) for text in TEXTS[::-1])
    assert {name: array.tolist() for name, array in whole.items()} == {n: a.tolist() for n, a in parts.items()}


def test_words_that_stand_in_every_text_still_compare():
    np.testing.assert_allclose(similarity_matrix(["Party Disco"] * 3, measure="tfidf"), 1, atol=1e-6)


def test_a_word_the_corpus_lacks_counts_as_seen_once():
    comparer = Comparer("tfidf").fit(["a b", "a c", "d", "e"])
    assert comparer.pairs(["a new"], ["a"]) == comparer.pairs(["a b"], ["a"]) == pytest.approx(1 / np.sqrt(5))


def test_spellings_of_a_word_are_one_word():
    assert similarity("WÜSTE Fussball", "Wueste fußball Wu\u0308ste", measure="jaccard") == 1
