"""The base of the measures that weigh words by their inverse document frequency."""

from collections.abc import Iterable
from copy import copy
from typing import Self

import numpy as np

from textsim.kernels.arrays import Doubles, Indices, State, indices
from textsim.measures.base import Measure, Prepared
from textsim.text.counts import document_frequencies, find_keys, inverse_frequency
from textsim.text.texts import Texts

# A text whose words stand in every document keeps a direction, and is not unscorable.
_SMALLEST_IDF = 1e-7


class WeighsByIdf(Measure[Prepared]):
    """Until it is fitted, all words weigh the same. After that, a word it has not seen counts as seen once."""

    learns = True
    _keys: Indices = np.zeros(0, np.int64)
    _idf: Doubles = np.ones(1)  # One for each key, and a last one for unseen words.

    def count(self, batches: Iterable[Texts]) -> State:
        keys, frequencies, documents = document_frequencies(batches)
        if not len(keys):
            return {}
        return {"idf_keys": keys, "idf_frequencies": frequencies, "idf_documents": np.array(documents)}

    def only(self, state: State, keys: Indices) -> State:
        if not state:
            return state
        kept = np.isin(state["idf_keys"], keys)
        return state | {name: state[name][kept] for name in ("idf_keys", "idf_frequencies")}

    def fitted(self, state: State) -> Self:
        if "idf_keys" not in state:
            return self
        measure = copy(self)
        idf = inverse_frequency(int(state["idf_documents"]), np.append(indices(state["idf_frequencies"]), 1))
        measure._keys, measure._idf = indices(state["idf_keys"]), np.maximum(idf, _SMALLEST_IDF)
        return measure

    def idf(self, keys: Indices) -> Doubles:
        return self._idf[find_keys(self._keys, keys)]
