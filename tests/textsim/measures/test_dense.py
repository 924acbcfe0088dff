import numpy as np
import pytest

from tests.textsim.conftest import made_up_vectors
from textsim import similarity, similarity_matrix
from textsim.kernels.products import dot_products, weighted_sums

TEXTS = ["Party und Disco und Bier", "Schnee und Berge", "Familie Garten Party"]


def test_the_centroid_agrees_with_gensim(tiny_file):
    from gensim.models import KeyedVectors

    keyed = KeyedVectors.load_word2vec_format(tiny_file)
    a, b = (keyed.get_mean_vector(text.split(), post_normalize=True) for text in TEXTS[:2])
    assert similarity(*TEXTS[:2], measure="centroid", preset="paper", vectors=tiny_file) == pytest.approx(a @ b, 1e-5)


def test_the_weighted_centroid_uses_tf_times_idf(tiny_file):
    vectors = {word: vector / max(np.linalg.norm(vector), 1e-9) for word, vector in made_up_vectors().items()}
    idf = {word: np.log(3 / sum(word in text.split() for text in TEXTS)) for word in " ".join(TEXTS).split()}
    sums = np.array([sum(idf[word] * vectors[word] for word in text.split()) for text in TEXTS])
    sums /= np.linalg.norm(sums, axis=1, keepdims=True)
    found = similarity_matrix(TEXTS, measure="tfidf-centroid", preset="paper", vectors=tiny_file)
    np.testing.assert_allclose(found, sums @ sums.T, atol=1e-5)


@pytest.mark.parametrize("width", [1, 15, 16, 17, 300])
def test_products_and_sums_agree_with_numpy_at_any_width(width):
    a, b = (np.random.default_rng(count).normal(size=(count, width)).astype(np.float32) for count in (7, 5))
    np.testing.assert_allclose(dot_products(a, b), a @ b.T, atol=1e-4)
    sums = weighted_sums(a, np.array([6, 0, 6]), np.array([2, 1, 3], np.float32), np.array([0, 2, 2, 3]))
    np.testing.assert_allclose(sums, [2 * a[6] + a[0], 0 * a[0], 3 * a[6]], atol=1e-5)
