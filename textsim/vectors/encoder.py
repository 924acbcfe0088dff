"""A sentence-transformers model, from the hub or a folder. It needs the extra `neural`."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from textsim.errors import InputError
from textsim.kernels.arrays import Floats, unit_rows

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BATCH = 32


def require_neural(purpose: str) -> None:
    if find_spec("torch") is None or find_spec("sentence_transformers") is None:
        raise InputError(f"{purpose} needs the extra `neural`: run `pip install '.[neural]'` in the project's folder")


class SentenceEncoder:
    """`model` is the `SentenceTransformer`. A text's vector can differ by about 1e-6 from one batch to another."""

    def __init__(self, name: str = DEFAULT_ENCODER) -> None:
        require_neural(f"the sentence encoder {name}")
        self.name = name
        try:
            self.model: Any = _load(name)
        except Exception as error:  # The hub's client, transformers and torch each have errors of their own.
            cause = " ".join(str(error).split())[:120]
            raise InputError(
                f"cannot load the sentence encoder {name} ({cause}): name a sentence-transformers model or its folder"
            ) from error

    @cached_property
    def hash(self) -> str:
        """A hash of the weights and the vocabulary."""
        import torch

        digest = hashlib.sha256(json.dumps(self.model.tokenizer.get_vocab(), sort_keys=True).encode())
        for weights in self.model.state_dict().values():
            digest.update(weights.cpu().reshape(-1).view(torch.uint8).numpy())
        return digest.hexdigest()

    def encode(self, strings: Sequence[str]) -> Floats:
        """A unit vector for each string, and zeros for one without a letter or digit.

        A text longer than the model's window is not cut off: its vector is the mean of its pieces' vectors.
        """
        pieces = {string: self._pieces(string) for string in set(strings) if any(map(str.isalnum, string))}
        encoded: dict[str, Floats] = {}
        for batch in self.batches({piece for own in pieces.values() for piece in own}):
            rows = self.model.encode(batch, show_progress_bar=False, normalize_embeddings=True)
            encoded.update(zip(batch, rows, strict=True))
        vectors = np.zeros((len(strings), self._dimensions), np.float32)
        for vector, string in zip(vectors, strings, strict=True):
            for piece in pieces.get(string, ()):
                vector += len(piece) * encoded[piece]
        return unit_rows(vectors)

    def batches(self, strings: Iterable[str]) -> list[list[str]]:
        """Of about equally many tokens each. The library sorts by characters, which leaves much padding to compute."""
        ordered = sorted(strings)
        if len(ordered) > _BATCH:
            sizes = map(len, self.model.tokenizer(ordered, verbose=False)["input_ids"])
            ordered = [string for _, string in sorted(zip(sizes, ordered, strict=True))]
        return [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]

    @cached_property
    def _dimensions(self) -> int:
        return len(self.model.encode("", show_progress_bar=False))

    def _pieces(self, string: str) -> list[str]:
        """The text in equal parts that fit the window."""
        string = string.encode(errors="replace").decode()  # The tokeniser refuses lone surrogates.
        window = min(self.model.max_seq_length or len(string), 1_000_000) - 2  # Less the start and end marks.
        if len(string) <= window or window <= 0:
            return [string]
        tokens = self.model.tokenizer(string, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        starts = [start for start, _ in tokens["offset_mapping"]]
        count = -(-len(starts) // window)
        cuts = [0, *(starts[len(starts) * part // count] for part in range(1, count)), len(string)]
        return [string[start:end] for start, end in pairwise(cuts)]


def _load(name: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        # What has been downloaded is used as it is, so that a worker starts offline and a model never changes unasked.
        return SentenceTransformer(name, local_files_only=True)
    except (OSError, ValueError):
        if Path(name).exists():
            raise
        return SentenceTransformer(name)
