import numpy as np
import pytest

from tests.textsim import oracle
from tests.textsim.oracle import score
from textsim import InputError
from textsim.measures.dense import Centroid
from textsim.measures.radius import SpectralRadius, radius_and_centroid

RADIUS = SpectralRadius()


@pytest.mark.parametrize("lengths", [(1, 1), (1, 9), (7, 7), (8, 7), (20, 25), (150, 4)])
def test_the_reduced_matrix_has_the_radius_of_the_padded_and_permuted_one(lengths):
    random = np.random.default_rng(sum(lengths))
    for _ in range(5):
        a, b = (random.normal(0.4, size=(length, 30)) for length in lengths)
        a[-1] = a[0]
        assert score(RADIUS, a, b) == pytest.approx(oracle.spectral_radius(a, b), abs=1e-5)
        assert score(RADIUS, b[::-1], a) == pytest.approx(score(RADIUS, a, b), abs=1e-5)


@pytest.mark.parametrize("cosines", [[0.9, 0.5, 0.1], [0.9, 0.899, 0], [0, 0, 0]])
def test_in_the_papers_diagonal_case_it_is_the_largest_cosine(cosines):
    b = np.hstack([np.diag(cosines), np.diag(np.sqrt(1 - np.square(cosines)))])
    assert score(RADIUS, np.eye(3, 6), b[::-1]) == pytest.approx(max(cosines), abs=1e-5)


def test_padding_does_not_lift_it_above_one():
    assert score(RADIUS, [[1, 0]], [[1, 0]] * 4) == pytest.approx(1)


def test_the_blend_with_the_centroid_is_their_mean():
    a, b = np.random.default_rng(0).normal(0.4, size=(2, 6, 10))
    assert score(radius_and_centroid(), a, b) == pytest.approx((score(RADIUS, a, b) + score(Centroid(), a, b)) / 2)


def test_two_very_long_texts_are_refused():
    with pytest.raises(InputError, match="sentence-spectral-radius"):
        score(RADIUS, np.ones((2_001, 2)), np.ones((2_001, 2)))
