"""Ridge regression from answers to milieus, over their words' vectors and n-grams."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from textsim.kernels.arrays import Floats, Indices

_MAX_STEPS = 40
_TOLERANCE = 2e-2


@dataclass(frozen=True, eq=False)
class Design:
    """An answer's features are `bags @ vectors`, `bags @ ngrams` and its embedding, in this order.

    The products are never formed: each word's n-grams would be stored again for every answer that has the word.
    Coefficients have a row for each feature.
    """

    bags: csr_array  # [answers, words]
    vectors: Floats  # [words, dimensions]
    ngrams: csr_array  # [words, n-grams]
    embeddings: Floats  # [answers, dimensions of the sentence encoder or 0]

    def select(self, answers: Indices) -> Self:
        bags = self.bags[answers]
        words, columns = np.unique(bags.indices, return_inverse=True)
        bags = csr_array((bags.data, columns, bags.indptr), shape=(len(answers), len(words)))
        return type(self)(bags, self.vectors[words], self.ngrams[words], self.embeddings[answers])

    def split(self, coefficients: Floats) -> list[Floats]:
        widths = [part.shape[1] for part in (self.vectors, self.ngrams)]
        return np.split(coefficients, np.cumsum(widths))

    def predict(self, coefficients: Floats) -> Floats:
        vectors, ngrams, embeddings = self.split(coefficients)
        terms = self.vectors @ vectors + self.ngrams @ ngrams
        return np.asarray(self.bags @ terms + self.embeddings @ embeddings)

    def coefficients(self, duals: Floats) -> Floats:
        """The features of all answers, summed with the factors `duals`."""
        by_word = self.bags.T @ duals
        return np.vstack([self.vectors.T @ by_word, self.ngrams.T @ by_word, self.embeddings.T @ duals])

    def solve(self, targets: Floats, weights: Floats, start: Floats | None = None) -> Floats:
        """The duals of the coefficients c that minimise Σ weight · ‖prediction − target‖² + ‖c‖². Weights are > 0.

        Conjugate gradients on (√W K √W + I) x = √W y, for all columns at once, from the duals `start`.
        """
        roots = np.sqrt(weights, dtype=np.float32)[:, None]

        def times_matrix(x: Floats) -> Floats:
            return np.asarray(roots * self.predict(self.coefficients(roots * x)) + x)

        wanted = (roots * targets).astype(np.float32)
        solution = np.zeros_like(wanted) if start is None else np.asarray(start / roots, np.float32)
        residual = wanted if start is None else wanted - times_matrix(solution)
        enough = _TOLERANCE**2 * _column_products(wanted, wanted).sum()
        direction, error = residual.copy(), _column_products(residual, residual)
        for _ in range(_MAX_STEPS):
            if error.sum() <= enough:
                break
            image = times_matrix(direction)
            step = error / _column_products(direction, image)
            solution += step * direction
            residual -= step * image
            error, previous = _column_products(residual, residual), error
            direction = residual + error / previous * direction
        return np.asarray(roots * solution)


def _column_products(a: Floats, b: Floats) -> Floats:
    """The dot product of each pair of columns, plus a tiny number that keeps a solved column from dividing by 0."""
    return np.asarray(np.einsum("ij,ij->j", a, b) + np.float32(1e-30))
