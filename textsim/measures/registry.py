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
    takes_models: bool = False
    uses_word_vectors: bool = True


MEASURES = {
    "spectral-norm": Listing("spectral", "SpectralNorm"),
    "spectral-radius": Listing("radius", "SpectralRadius"),
    "spectral-radius+centroid": Listing("radius", "radius_and_centroid"),
    "l11": Listing("spectral", "EntrySum"),
    "sentence-spectral-norm": Listing("documents", "sentence_norm", takes_models=True),
    "sentence-spectral-radius": Listing("documents", "sentence_radius", takes_models=True),
    "centroid": Listing("dense", "Centroid"),
    "tfidf-centroid": Listing("dense", "TfidfCentroid"),
    "esa": Listing("esa", "Esa", takes_models=True, uses_word_vectors=False),
    "encoder": Listing("encoded", "encoder", takes_models=True, uses_word_vectors=False),
    "skip-thought": Listing("encoded", "skip_thought", takes_models=True, uses_word_vectors=False),
    "ngrams": Listing("ngrams", "Ngrams"),
    "overlap": Listing("bags", "Overlap", uses_word_vectors=False),
    "jaccard": Listing("bags", "Jaccard", uses_word_vectors=False),
    "dice": Listing("bags", "Dice", uses_word_vectors=False),
    "cosine": Listing("bags", "Cosine", uses_word_vectors=False),
    "tfidf": Listing("bags", "Tfidf", uses_word_vectors=False),
    "euclidean": Listing("bags", "Euclidean", uses_word_vectors=False),
    "manhattan": Listing("bags", "Manhattan", uses_word_vectors=False),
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
    measure: Measure[Any] = make(models) if listing.takes_models else make()
    return measure
