"""The models that a language and a `vectors` setting stand for."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from textsim.errors import InputError
from textsim.files.cache import cache_folder
from textsim.vectors.encoder import DEFAULT_ENCODER, SentenceEncoder, require_neural
from textsim.vectors.loading import load_vectors
from textsim.vectors.names import ENDINGS, default_vectors, kind_of
from textsim.vectors.store import WordVectors

if TYPE_CHECKING:
    from textsim.vectors.esa import EsaIndex
    from textsim.vectors.skipthought import SkipThought


def default_path(kind: str, language: str) -> Path:
    """Where a language's ESA index or skip-thought model is, unless `vectors` names another."""
    return cache_folder() / "trained" / f"{language}{ENDINGS[kind]}"


class Models:
    """`vectors` names a model of one kind, and the other kinds keep their defaults. Each is loaded on first use."""

    def __init__(self, language: str = "de", vectors: str | None = None) -> None:
        self.language = language
        self._named = {kind_of(vectors): vectors} if vectors else {}
        self.names_encoder = "encoder" in self._named
        self.names_skip_thought = "skip-thought" in self._named

    @cached_property
    def words(self) -> WordVectors:
        return load_vectors(self._named.get("words") or default_vectors(self.language))

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self._named.get("encoder", DEFAULT_ENCODER))

    @cached_property
    def esa(self) -> "EsaIndex":
        from textsim.vectors.esa import EsaIndex

        return EsaIndex(self._trained("esa"))

    @cached_property
    def skip_thought(self) -> "SkipThought":
        require_neural("the measure skip-thought")
        path = self._trained("skip-thought")
        from textsim.vectors.skipthought import SkipThought

        return SkipThought(path)

    def require_used(self, method: str) -> None:
        """Call once `method` has loaded its models: a sentence model or index that was named must be among them."""
        for kind, name in self._named.items():
            if kind != "words" and kind.replace("-", "_") not in vars(self):
                what = "sentence encoder" if kind == "encoder" else f"{kind} model"
                raise InputError(f"{method} does not use the {what} {name}: take the measure `{kind}`")

    def _trained(self, kind: str) -> Path:
        path = Path(self._named.get(kind) or default_path(kind, self.language))
        if not path.is_file():
            option = f"-o {path}" if kind in self._named else f"--language {self.language}"
            raise InputError(f"{path} is missing: make it with `milieu vectors train CORPUS --kind {kind} {option}`")
        return path

    @property
    def hash(self) -> str:
        """A hash of the content of every model loaded so far."""
        hashes = sorted(model.hash for model in vars(self).values() if hasattr(model, "hash"))
        return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
