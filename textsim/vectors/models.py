"""The models that a language and a `vectors` setting stand for."""

import hashlib
from functools import cached_property

from textsim.vectors.encoder import DEFAULT_ENCODER, SentenceEncoder
from textsim.vectors.loading import load_vectors
from textsim.vectors.names import default_vectors, kind_of
from textsim.vectors.store import WordVectors


class Models:
    """`vectors` names a model of one kind, and the other kinds keep their defaults. Each is loaded on first use."""

    def __init__(self, language: str = "de", vectors: str | None = None) -> None:
        self.language = language
        self._named = {kind_of(vectors): vectors} if vectors else {}
        self.names_encoder = "encoder" in self._named

    @cached_property
    def words(self) -> WordVectors:
        return load_vectors(self._named.get("words") or default_vectors(self.language))

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self._named.get("encoder", DEFAULT_ENCODER))

    @property
    def hash(self) -> str:
        """Of the content of every model loaded so far."""
        hashes = sorted(model.hash for model in vars(self).values() if hasattr(model, "hash"))
        return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
