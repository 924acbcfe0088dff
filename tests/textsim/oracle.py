"""The paper's formulas in slow, obvious NumPy, and texts made straight from vectors."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from textsim.kernels.arrays import offsets_of, unit_rows
from textsim.text.texts import Texts


def rectified(a, b):
    a, b = (np.asarray(m, np.float64) / np.linalg.norm(m, axis=1, keepdims=True) for m in (a, b))
    return np.maximum(a @ b.T, 0)


def spectral_norm(a, b, norm=lambda matrix: np.linalg.norm(matrix, 2)):
    return norm(rectified(a, b)) / np.sqrt(norm(rectified(a, a)) * norm(rectified(b, b)))


def entry_sum(a, b):
    return spectral_norm(a, b, np.sum)


def spectral_radius(a, b):
    def radius(matrix):
        return np.abs(np.linalg.eigvals(matrix)).max()

    def padded(matrix):
        matrix = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        return np.vstack([matrix, *[matrix.mean(axis=0)] * (max(len(a), len(b)) - len(matrix))])

    a, b = padded(a), padded(b)
    square = rectified(a, b)
    order = linear_sum_assignment(square, maximize=True)[1]
    return radius(square[:, order]) / np.sqrt(radius(rectified(a, a)) * radius(rectified(b, b)))


def texts_of(*matrices):
    """A text for each matrix, with a word for each row. Equal rows are the same word."""
    vectors, rows = np.unique(np.vstack(matrices), axis=0, return_inverse=True)
    offsets = offsets_of([len(matrix) for matrix in matrices])
    return Texts.of_vectors(unit_rows(vectors), rows, np.ones(len(rows), np.float32), offsets)


def score(measure, a, b):
    """One pair's score, which `all_pairs` and `pairs` must agree on."""
    one, other = measure.prepare(texts_of(a)), measure.prepare(texts_of(b))
    result = measure.all_pairs(one, other)[0, 0]
    np.testing.assert_allclose(measure.pairs(one, other, np.array([0]), np.array([0])), result, atol=1e-5)
    return result
