"""Text similarity by the spectral norm: assign texts to milieus, and align translations."""

from importlib import import_module
from typing import TYPE_CHECKING

from textsim.errors import InputError as InputError

if TYPE_CHECKING:
    from textsim.alignment.aligner import align as align
    from textsim.alignment.links import Link as Link
    from textsim.assignment import Assigner as Assigner
    from textsim.comparison import Comparer as Comparer
    from textsim.comparison import distance_matrix as distance_matrix
    from textsim.comparison import similarity as similarity
    from textsim.comparison import similarity_matrix as similarity_matrix
    from textsim.segmentation import Segmentation as Segmentation

# Loaded on first use: NumPy and numba take longer to import than most commands take to run.
_MODULES: dict[str, str] = {
    "align": "textsim.alignment.aligner",
    "Link": "textsim.alignment.links",
    "Assigner": "textsim.assignment",
    "Comparer": "textsim.comparison",
    "distance_matrix": "textsim.comparison",
    "similarity": "textsim.comparison",
    "similarity_matrix": "textsim.comparison",
    "Segmentation": "textsim.segmentation",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'textsim' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
