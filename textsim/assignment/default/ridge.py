"""Ridge regression from answers to milieus, over their words' vectors and n-grams."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from textsim.assignment.default.learnt import Linear
from textsim.kernels.arrays import Floats

_MAX_STEPS = 40
_TOLERANCE = 1e-2


@dataclass(frozen=True, eq=False)
class Design:
    """An answer's features are `bags @ vectors`, `bags @ ngrams` and its embedding.

    The products are never formed: each word's n-grams would be stored again for every answer that has the word.
    """

    bags: csr_array  # [answers, words]
    vectors: Floats  # [words, dimensions]
    ngrams: csr_array  # [words, buckets]
    embeddings: Floats  # [answers, dimensions of the sentence encoder or 0]

    def predict(self, model: Linear) -> Floats:
        terms = self.vectors @ model.vectors + self.ngrams @ model.ngrams
        return np.asarray(self.bags @ terms + self.embeddings @ model.embeddings)

    def model(self, duals: Floats) -> Linear:
        """The features of all answers, summed with the factors `duals`."""
        by_word = self.bags.T @ duals
        return Linear(self.vectors.T @ by_word, self.ngrams.T @ by_word, self.embeddings.T @ duals)

    def solve(self, targets: Floats, weights: Floats) -> Floats:
        """The duals of the model that minimises Σ weight · ‖prediction − target‖² + ‖model‖².

        Conjugate gradients on (√W K √W + I) x = √W y, for all milieus at once.
        """
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        residual = (roots * targets).astype(np.float32)
        solution, direction = np.zeros_like(residual), residual.copy()
        error = first_error = _column_products(residual, residual)
        for _ in range(_MAX_STEPS):
            if error.sum() <= _TOLERANCE**2 * first_error.sum():
                break
            image = roots * self.predict(self.model(roots * direction)) + direction
            step = error / _column_products(direction, image)
            solution += step * direction
            residual -= step * image
            error, previous = _column_products(residual, residual), error
            direction = residual + error / previous * direction
        return np.asarray(roots * solution)


def _column_products(a: Floats, b: Floats) -> Floats:
    """The dot product of each pair of columns, plus a tiny number that keeps a solved column from dividing by 0."""
    return np.asarray(np.einsum("ij,ij->j", a, b) + np.float32(1e-30))
