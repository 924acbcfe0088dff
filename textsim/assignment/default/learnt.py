"""What fitting the default preset leaves behind, and its form as plain arrays."""

import json
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from textsim.assignment.default.discounts import Shared
from textsim.kernels.arrays import Floats, State


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """What was learnt about each milieu, in a column each, and in a last column about whether any fits.

    It holds no word. N-grams are known only by their hashes.
    """

    gains: Floats  # A word's term from the keywords becomes gain · (term − bias).
    biases: Floats
    vectors: Floats  # The coefficients of a word's vector,
    ngrams: Floats  # of its n-grams,
    embeddings: Floats  # and of an answer's vector from the sentence encoder.


@dataclass(frozen=True, kw_only=True, eq=False)
class Learnt:
    shared: Shared = field(default_factory=dict)
    model: Model | None = None
    contests: list[str] = field(default_factory=list)
    # How clearly the keywords tell the milieus apart, in each contest and last in all. Empty without self-training.
    clarities: list[float] = field(default_factory=list)
    calibration: tuple[float, float] = (1.0, 0.0)  # The slope and shift of the confidence's log-odds, from examples.

    @property
    def self_trained(self) -> bool:
        return bool(self.clarities)

    def to_state(self) -> State:
        """Empty if nothing was learnt."""
        if not self.model and not self.shared:
            return {}
        facts = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "model"}
        state: State = {name: part.astype(np.float16) for name, part in vars(self.model).items()} if self.model else {}
        return state | {"facts": np.frombuffer(json.dumps(facts, sort_keys=True).encode(), np.uint8)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        arrays = {name: part.astype(np.float32) for name, part in state.items() if name != "facts"}
        return cls(model=Model(**arrays) if arrays else None, **json.loads(state["facts"].tobytes()))
