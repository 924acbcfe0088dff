"""What punctuation and capitals say about a link, in any language."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from textsim.kernels.arrays import Floats, Indices

_CLOSERS = " \"'»«›‹“”’‘)]"
_FULL_STOPS, _OTHER_STOPS = ".?!", ":;,"
_ABBREVIATION = re.compile(r"\b(?:[A-Z][a-z]{0,2}|\d{1,2}) ?\.$")
_INNER_STOP = re.compile(r"""[.?!](?:(?<=[^\W\d]{3}.)|(?<=[^\W\d]{3} .))[ "»«“”)]* [A-ZÄÖÜÉ"„»«]""")


class Form:
    def __init__(self, sentences: Sequence[str]) -> None:
        def each(value: Callable[[str], float]) -> Floats:
            return np.fromiter(map(value, sentences), np.float32, len(sentences))

        self._stops = each(lambda sentence: (_FULL_STOPS + _OTHER_STOPS).find(sentence.rstrip(_CLOSERS)[-1:] or " "))
        self._unfinished = ((self._stops < 0) | (self._stops >= len(_FULL_STOPS))).astype(np.float32)
        self._lower_case = each(lambda sentence: sentence[:1].islower())
        self._abbreviated = each(lambda sentence: bool(_ABBREVIATION.search(sentence[-6:])))
        self._counts = each(lambda sentence: 1 + len(_INNER_STOP.findall(sentence)))  # A line can hold several.

    def terms(self, a: Indices, b: Indices) -> dict[str, Floats]:
        """`a` [i, 1, size, 1] and `b` [1, j, 1, size] number the sentences that follow each start."""

        def inside(values: Floats) -> Floats:
            return np.asarray(values[a].cumsum(axis=2) - values[a] + values[b].cumsum(axis=3) - values[b])

        sizes = np.arange(a.shape[2], dtype=np.float32)
        counts = self._counts[a].cumsum(axis=2) - self._counts[b].cumsum(axis=3)
        return {
            "other stop": (self._stops[a] != self._stops[b]).astype(np.float32),
            "other start": np.abs(self._lower_case[a[:, :, :1]] - self._lower_case[b[..., :1]]),
            # The difference in sentences, less the difference in lines, which the shape's prior covers.
            "other count": np.minimum(np.abs(counts), 2) - np.minimum(np.abs(sizes[:, None] - sizes), 2),
            "unfinished inside": inside(self._unfinished),
            "abbreviation inside": inside(self._abbreviated),
        }
