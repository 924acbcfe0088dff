"""The table of measures. A measure's module is imported only when the measure is made."""

import difflib
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim.measures.base import Measure
    from textsim.vectors.models import Models


class Listing(NamedTuple):
    module: str
    maker: str
    model: str | None = None  # The attribute of `Models` that the maker takes.
    uses_word_vectors: bool = True


MEASURES = {
    "spectral-norm": Listing("spectral", "SpectralNorm"),
    "centroid": Listing("dense", "Centroid"),
}


def check_measure(name: str) -> str:
    if name not in MEASURES:
        close = difflib.get_close_matches(name, MEASURES, n=1)
        fix = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(MEASURES)}"
        raise InputError(f"there is no measure {name!r}; {fix}")
    return name


def make_measure(name: str, models: "Models") -> "Measure[Any]":
    listing = MEASURES[check_measure(name)]
    make = getattr(import_module(f"textsim.measures.{listing.module}"), listing.maker)
    measure: Measure[Any] = make(getattr(models, listing.model)) if listing.model else make()
    return measure
