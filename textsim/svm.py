"""Supervised use: a support vector machine on the spectral kernel, alone or plus an RBF kernel on tf-idf."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.svm import SVC

from textsim.comparison import Comparer
from textsim.errors import InputError
from textsim.kernels.arrays import Floats

MAX_EXAMPLES = 5_000  # The kernel matrix is quadratic in them, and its repair cubic.
_PENALTY = 3.0
_GAMMA = 1.0  # For tf-idf vectors of length 1.
_TEXTS_AT_ONCE = 4_000


@dataclass(frozen=True)
class Repair:
    """A kernel matrix without its negative eigenvalues: the nearest one that is positive semidefinite."""

    smallest_eigenvalue: float
    negative_share: float  # The negative eigenvalues' share in the sum of all absolute eigenvalues.
    _negative_axes: np.ndarray

    @classmethod
    def of(cls, kernel: Floats) -> "Repair":
        values, axes = np.linalg.eigh((kernel + kernel.T).astype(np.float64) / 2)
        share = -values[values < 0].sum() / max(np.abs(values).sum(), 1e-30)
        return cls(float(values[0]), abs(float(share)), axes[:, values < 0])

    def __call__(self, rows: Floats) -> np.ndarray:
        """Rows of scores against the examples. New texts get the same projection as the examples did."""
        return np.asarray(rows - rows @ self._negative_axes @ self._negative_axes.T)


class SpectralSvm:
    """Learns labels from examples. `repair` tells how far their spectral kernel was from a proper one.

    Args:
        texts: The examples, at most 5,000.
        labels: Each example's label.
        with_rbf: Add an RBF kernel on tf-idf vectors to the spectral kernel.
        preset, vectors, language: As for `textsim.Comparer`.

    Raises:
        InputError: There are too many examples, or fewer than two different labels.
    """

    def __init__(
        self,
        texts: Sequence[str],
        labels: Sequence[str],
        *,
        with_rbf: bool = False,
        preset: str = "default",
        vectors: str | None = None,
        language: str = "de",
    ) -> None:
        if len(set(labels)) < 2:
            raise InputError("an SVM needs examples of at least two labels: label more answers")
        if len(texts) > MAX_EXAMPLES:
            raise InputError(f"the SVM takes {MAX_EXAMPLES:,} examples, not {len(texts):,}: give it a sample")
        self._examples = list(texts)
        self._spectral = Comparer("spectral-norm", preset, vectors, language)
        self._tfidf = Comparer("tfidf").fit(texts) if with_rbf else None
        spectral = np.nan_to_num(self._spectral.matrix(texts))
        self.repair = Repair.of(spectral)
        self._machine = SVC(kernel="precomputed", C=_PENALTY).fit(self._kernel(texts, spectral), labels)

    def predict(self, texts: Sequence[str]) -> list[str]:
        """The most likely label of each text."""
        labels: list[str] = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = texts[start : start + _TEXTS_AT_ONCE]
            spectral = np.nan_to_num(self._spectral.matrix(part, self._examples))
            labels += self._machine.predict(self._kernel(part, spectral)).tolist()
        return labels

    def _kernel(self, texts: Sequence[str], spectral: Floats) -> np.ndarray:
        kernel = self.repair(spectral)
        if self._tfidf is not None:
            # For unit vectors, the squared distance is 2 − 2 cos.
            kernel += np.exp(-_GAMMA * (2 - 2 * np.nan_to_num(self._tfidf.matrix(texts, self._examples))))
        return kernel
