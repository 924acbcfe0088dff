"""What punctuation, capitals, paragraphs and headings say about a link, in any language."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from textsim.alignment.lattice import LINKS, SHAPES
from textsim.kernels.arrays import Floats, Indices

_CLOSERS = " \"'»«›‹“”’‘)]"
_FULL_STOPS, _OTHER_STOPS = ".?!", ":;,"
_WIDE_STOPS = str.maketrans("。？！：；，…", ".?!:;,.", "」』）")
_ABBREVIATION = re.compile(r"\b(?:[A-Z][a-z]{0,2}|\d{1,2}) ?\.$")
_INNER_STOP = re.compile(r"""[.?!](?:(?<=[^\W\d]{3}.)|(?<=[^\W\d]{3} .))[ "»«“”)]* [A-ZÄÖÜÉ"„»«]""")
_SUBSTANCE = re.compile(r"\d|\w.*\w")
_QUOTE = re.compile('["„“”»«]')

_INNER, _PARAGRAPH_END, _HEADING = range(3)
_LONGEST_HEADING = 120
_HEADING_INSIDE = -4.0  # The log-odds against a link that joins a heading with the text around it.
_PRIOR_PAIRS = 3

_LAST_SOURCE, _LAST_TARGET = SHAPES[:LINKS].T - 1


class Groups:
    """The links that start in a tile. `a` and `b` have a row for each start, with the sentences from there on."""

    def __init__(self, a: Indices, b: Indices) -> None:
        self._a, self._b = a, b

    def first(self, values: np.ndarray) -> tuple[Floats, Floats]:
        """The value of either side's first sentence. Like all results here, they broadcast to [i, j, shape]."""
        return values[self._a][:, None, :1], values[self._b][:, :1]

    def last(self, values: np.ndarray) -> tuple[Floats, Floats]:
        return values[self._a][:, None, _LAST_SOURCE], values[self._b][:, _LAST_TARGET]

    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        return values[self._a].cumsum(axis=1)[:, None, _LAST_SOURCE], values[self._b].cumsum(axis=1)[:, _LAST_TARGET]

    def inside(self, values: Floats) -> Floats:
        """The sum over the sentences that are joined to the next one."""
        (a, b), (a_last, b_last) = self.sums(values), self.last(values)
        return (a - a_last) + (b - b_last)


class Form:
    def __init__(self, sentences: Sequence[str]) -> None:
        def each(value: Callable[[str], float]) -> Floats:
            return np.fromiter(map(value, sentences), np.float32, len(sentences))

        stray = each(lambda sentence: not _SUBSTANCE.search(sentence))  # Such as a `!` that a splitter broke off.
        stops = each(_last_stop)
        self._stops = np.where(stray, np.roll(stops, 1), stops)
        self.title_like = (stops < 0) & (each(len) <= _LONGEST_HEADING)
        self._continues = np.maximum(each(lambda sentence: sentence[:1].islower() or sentence[:1] in ",;:)!?"), stray)
        unfinished = (self._stops < 0) | (self._stops >= len(_FULL_STOPS))
        self._run_on = unfinished.astype(np.float32) + np.roll(self._continues, -1)
        self._false_stop = np.maximum(each(lambda s: bool(_ABBREVIATION.search(s[-6:]))), np.roll(stray, -1))
        self._counts = each(lambda sentence: 1 + len(_INNER_STOP.findall(sentence)))  # A line can hold several.

    def features(self, groups: Groups) -> dict[str, Floats]:
        stops, starts, counts = groups.last(self._stops), groups.first(self._continues), groups.sums(self._counts)
        # The difference in sentences, less the difference in lines, which the shape's prior covers.
        lines = np.minimum(np.abs(_LAST_SOURCE - _LAST_TARGET), 2, dtype=np.float32)
        return {
            "ends differ": (stops[0] != stops[1]) + np.abs(starts[0] - starts[1]),
            "counts differ": np.minimum(np.abs(counts[0] - counts[1]), 2) - lines,
            "runs on": groups.inside(self._run_on),
            "false stop": groups.inside(self._false_stop),
        }


class Paragraphs:
    """Paragraph ends and headings count for as much as the two texts agree on them, in pairs that are mostly right."""

    def __init__(self, ends: np.ndarray, title_like: np.ndarray, n: int, sources: Indices, targets: Indices) -> None:
        headings = ends & np.roll(ends, 1) & title_like
        self._roles = np.where(headings, _HEADING, np.where(ends, _PARAGRAPH_END, _INNER))
        counts = np.zeros((3, 3))
        np.add.at(counts, (self._roles[sources], self._roles[targets]), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(len(sources), 1)
        self._odds = np.log((counts + _PRIOR_PAIRS) / (expected + _PRIOR_PAIRS), dtype=np.float32)
        # A paragraph end inside a link faces none on the other side.
        inside = np.r_[self._odds[self._roles[:n], _INNER], self._odds[_INNER, self._roles[n:]]].clip(max=0)
        self._inside = inside * ends + np.float32(_HEADING_INSIDE) * (headings | np.roll(headings, -1))

    def log_odds(self, groups: Groups) -> Floats:
        a, b = groups.last(self._roles)
        return np.asarray(self._odds[a, b] + groups.inside(self._inside))


def telling_marks(sentences: Sequence[str]) -> np.ndarray:
    """[sentence, mark]: whether it has a quotation mark, and whether a question mark."""
    return np.array([(bool(_QUOTE.search(sentence)), "?" in sentence) for sentence in sentences])


def _last_stop(sentence: str) -> int:
    return (_FULL_STOPS + _OTHER_STOPS).find(sentence[-8:].translate(_WIDE_STOPS).rstrip(_CLOSERS)[-1:] or " ")
