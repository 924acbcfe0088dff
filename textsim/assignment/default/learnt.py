"""What fitting the default preset leaves behind, and its form as plain arrays."""

import json
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from textsim.assignment.default.discounts import Shared
from textsim.assignment.default.features import Words
from textsim.kernels.arrays import Floats, State
from textsim.kernels.products import dot_products

_PARTS = ("vectors", "ngrams", "embeddings")


@dataclass(frozen=True, eq=False)
class Linear:
    """Coefficients, with a column for each milieu. N-grams are known only by their hashes."""

    vectors: Floats
    ngrams: Floats
    embeddings: Floats

    def terms(self, words: Words) -> Floats:
        return np.asarray(dot_products(words.vectors, self.vectors.T) + words.ngrams @ self.ngrams)


@dataclass(frozen=True, kw_only=True, eq=False)
class Learnt:
    shared: Shared = field(default_factory=dict)
    taught: Linear | None = None  # From examples.
    adapted: Linear | None = None  # From the answers of `contests`.
    contests: frozenset[str] = frozenset()

    @property
    def models(self) -> tuple[Linear | None, Linear | None]:
        return self.taught, self.adapted

    def to_state(self) -> State:
        """Empty if nothing was learnt."""
        state: State = {
            f"{name}.{part}": getattr(model, part).astype(np.float16)
            for name, model in (("taught", self.taught), ("adapted", self.adapted))
            for part in _PARTS
            if model
        }
        if state or self.shared:
            facts = json.dumps({"shared": self.shared, "contests": sorted(self.contests)}, sort_keys=True)
            state["facts"] = np.frombuffer(facts.encode(), np.uint8)
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        facts = json.loads(state["facts"].tobytes())
        taught, adapted = (
            Linear(*(state[f"{name}.{part}"].astype(np.float32) for part in _PARTS))
            if f"{name}.vectors" in state
            else None
            for name in ("taught", "adapted")
        )
        return cls(shared=facts["shared"], taught=taught, adapted=adapted, contests=frozenset(facts["contests"]))
