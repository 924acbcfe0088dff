"""The models that a language and a `vectors` setting stand for."""

import hashlib
from functools import cached_property

from textsim.vectors.loading import load_vectors
from textsim.vectors.names import default_vectors
from textsim.vectors.store import WordVectors


class Models:
    """Each model is loaded on first use."""

    def __init__(self, language: str = "de", vectors: str | None = None) -> None:
        self.language = language
        self._vectors = vectors

    @cached_property
    def words(self) -> WordVectors:
        return load_vectors(self._vectors or default_vectors(self.language))

    @property
    def hash(self) -> str:
        """Of the content of every model loaded so far."""
        hashes = sorted(model.hash for model in vars(self).values() if hasattr(model, "hash"))
        return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
