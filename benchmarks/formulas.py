"""The measures as one would write them with NumPy and gensim: the peers for speed, and a check on the results."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from gensim.models import KeyedVectors
from scipy.optimize import linear_sum_assignment

from textsim.vectors.loading import load_vectors
from textsim.vectors.store import KEYED_VECTORS

words = re.compile(r"[^\W\d_²³¹¼½¾₂]+").findall


def keyed_vectors() -> KeyedVectors:
    """The default German vectors, in memory."""
    return KeyedVectors.load(str(load_vectors("de_core_news_lg").folder / KEYED_VECTORS))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def embedded(keyed: KeyedVectors, text: str, capitals: bool = False) -> np.ndarray:
    found = [word[0].upper() + word[1:] for word in words(text)] if capitals else words(text)
    return keyed.vectors[[keyed.key_to_index[word] for word in found if word in keyed.key_to_index]]


def spectral(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.linalg.norm(np.maximum(a @ b.T, 0), 2))


def entry_sum(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.maximum(a @ b.T, 0).sum())


def radius(a: np.ndarray, b: np.ndarray) -> float:
    """Already normalised, since the divisor depends on the padding."""
    if a is b:
        return 1.0
    size = max(len(a), len(b))
    a, b = (np.vstack([side, np.tile(unit(side.mean(axis=0)), (size - len(side), 1))]) for side in (a, b))
    square, own = np.maximum(a @ b.T, 0), [np.linalg.eigvalsh(np.maximum(side @ side.T, 0))[-1] for side in (a, b)]
    permuted = square[:, linear_sum_assignment(square, maximize=True)[1]]
    return float(np.abs(np.linalg.eigvals(permuted)).max() / np.sqrt(own[0] * own[1]))


def normalised(
    norm: Callable[[np.ndarray, np.ndarray], float], texts: Sequence[np.ndarray], others: Sequence[np.ndarray]
) -> np.ndarray:
    """A decomposition for each pair, and each text's own norm once."""
    other_norms = [norm(other, other) for other in others]
    scores = np.full((len(texts), len(others)), np.nan)
    for row, text in zip(scores, texts, strict=True):
        if len(text):
            row[:] = [norm(text, other) for other in others] / np.sqrt(norm(text, text) * np.array(other_norms))
    return scores


def gensim_centroid(keyed: KeyedVectors, texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    def means(strings: Sequence[str]) -> np.ndarray:
        return np.array([keyed.get_mean_vector(words(string) or [""], post_normalize=True) for string in strings])

    return np.asarray(means(texts) @ means(others).T)
