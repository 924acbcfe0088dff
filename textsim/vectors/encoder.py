"""A sentence-transformers model, from the hub or a folder. It needs the extra `neural`."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import chain, pairwise
from pathlib import Path
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked, map_reduce

from textsim.errors import InputError
from textsim.kernels.arrays import Floats, Indices, indices, unit_rows

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TOKENS_AT_ONCE = 1024
_STATIC_WINDOW = 256  # Tokens of a sentence that are matched one by one.


class _Piece(NamedTuple):
    text: str
    tokens: int


class _HalfwayError(Exception):
    """Ends a forward pass early."""


def require_neural(purpose: str) -> None:
    if find_spec("torch") is None or find_spec("sentence_transformers") is None:
        raise InputError(f"{purpose} needs the extra `neural`: run `pip install '.[neural]'` in the project's folder")


class SentenceEncoder:
    """`model` is the `SentenceTransformer`. A text's vector does not depend on its batch beyond rounding."""

    def __init__(self, name: str = DEFAULT_ENCODER) -> None:
        require_neural(f"the sentence encoder {name}")
        self.name = name
        try:
            self.model: Any = _load(name) if Path(name).exists() else _load_once(name)
        except Exception as error:  # The hub's client, transformers and torch each have errors of their own.
            cause = " ".join(str(error).split())[:120]
            raise InputError(
                f"cannot load the sentence encoder {name} ({cause}): name a sentence-transformers model or its folder"
            ) from error

    @cached_property
    def hash(self) -> str:
        """A hash of the vocabulary, the pooling and other settings, and the weights as the model's files have them."""
        import torch

        settings = [[type(module).__name__, module.get_config_dict()] for module in list(self.model)[1:]]
        prompt = self.model.prompts.get(self.model.default_prompt_name)
        described = [self.model.tokenizer.get_vocab(), settings, self._window, prompt]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
        for weights in self.model.state_dict().values():
            digest.update(weights.cpu().reshape(-1).view(torch.uint8).numpy())
        return digest.hexdigest()

    def encode(self, strings: Sequence[str]) -> Floats:
        """A unit vector for each string, and zeros for one without a letter or digit.

        A text longer than the model's window is not cut off: its vector is the mean of its pieces' vectors.
        """
        texts = list({string for string in strings if any(map(str.isalnum, string))})
        pieces = dict(zip(texts, self._pieces(texts), strict=True))
        encoded: dict[str, Floats] = {}
        for batch in _batches(chain.from_iterable(pieces.values())):
            encoded.update(zip(batch, self._run(batch, normalize_embeddings=True), strict=True))
        vectors = np.zeros((len(strings), self._dimensions), np.float32)
        for vector, string in zip(vectors, strings, strict=True):
            for piece in pieces.get(string, ()):
                vector += len(piece.text) * encoded[piece.text]
        return unit_rows(vectors)

    def count_tokens(self, strings: Sequence[str]) -> list[int]:
        return [len(ids) for ids, _ in self._tokenise(strings)]

    def read_tokens(
        self, strings: Iterable[str], halfway: bool
    ) -> Iterator[tuple[str, Indices, Floats, Floats | None]]:
        """For each distinct string: itself, its tokens' ids and vectors up to the window's end, and its own vector.

        The tokens are those of the middle layer, which matches words across languages as well as any later one.
        With `halfway`, the other layers are not computed, and there may be no vector of the whole.
        """
        import torch
        from sentence_transformers.util import batch_to_device

        texts = list(set(strings))
        if self._is_static:
            table = self.model[0].embedding.weight.detach().float().cpu().numpy()
            for text, (ids, _), vector in zip(texts, self._tokenise(texts), self.encode(texts), strict=True):
                yield text, indices(ids[:_STATIC_WINDOW]), table[ids[:_STATIC_WINDOW]], vector
            return
        seen: dict[str, Any] = {}
        thread = get_ident()

        def keep_middle(_layer: object, _input: object, output: Any) -> None:
            if get_ident() == thread:  # Other threads may be using the model.
                seen["tokens"] = output[0] if isinstance(output, tuple) else output
                if halfway:
                    raise _HalfwayError

        stacks = [part for part in self.model[0].modules() if isinstance(part, torch.nn.ModuleList)]
        layers = max(stacks, key=len, default=[self.model[0].auto_model])
        marks = torch.tensor(list(set(self.model.tokenizer.all_special_ids) - {self.model.tokenizer.unk_token_id}))
        with layers[(len(layers) - 1) // 2].register_forward_hook(keep_middle):
            for batch in _batches(map(_Piece, texts, self.count_tokens(texts))):
                given, vectors = batch_to_device(self.model.preprocess(batch), self.model.device), [None] * len(batch)
                with suppress(_HalfwayError), torch.inference_mode():
                    vectors = self.model(given)["sentence_embedding"].float().cpu().numpy()
                rows = zip(batch, given["input_ids"].cpu(), seen["tokens"].float().cpu(), vectors, strict=True)
                for text, ids, tokens, vector in rows:
                    own = ~torch.isin(ids, marks)
                    yield text, ids[own].numpy(), tokens[own].numpy(), vector

    def _run(self, batch: list[str], **options: bool) -> Any:
        return self.model.encode(batch, batch_size=len(batch), show_progress_bar=False, **options)

    @cached_property
    def _is_static(self) -> bool:
        """A static model, such as model2vec's, is a table of token vectors, and has no window."""
        return not hasattr(self.model[0], "auto_model")

    @cached_property
    def _window(self) -> int:
        return max(int(min(self.model.max_seq_length or 10**6, 10**6)) - 2, 1)  # Less the start and end marks.

    @cached_property
    def _dimensions(self) -> int:
        return len(self._run(["a"])[0])

    def _tokenise(self, strings: Sequence[str]) -> list[tuple[list[int], list[tuple[int, int]]]]:
        """Each string's token ids, and where in it they stand."""
        if self._is_static:
            return [
                (own.ids, own.offsets) for own in self.model.tokenizer.encode_batch(strings, add_special_tokens=False)
            ]
        if not strings:
            return []
        found = self.model.tokenizer(strings, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return list(zip(found["input_ids"], found["offset_mapping"], strict=True))

    def _pieces(self, strings: list[str]) -> Iterator[list[_Piece]]:
        """Each text in equal parts that fit the window."""
        strings = [string.encode(errors="replace").decode().strip() for string in strings]  # No lone surrogates.
        for string, (ids, spans) in zip(strings, self._tokenise(strings), strict=True):
            count = -(-len(ids) // self._window)
            cuts = [0, *(spans[len(ids) * part // count][0] for part in range(1, count)), len(string)]
            yield [
                _Piece(string[start:end], len(ids) if count <= 1 else _TOKENS_AT_ONCE) for start, end in pairwise(cuts)
            ]


def _batches(pieces: Iterable[_Piece]) -> Iterator[list[str]]:
    """Of equally many tokens each. Padding would cost time, and make a vector depend on its batch."""
    for tokens, texts in map_reduce(sorted(set(pieces)), lambda piece: piece.tokens, lambda piece: piece.text).items():
        yield from chunked(texts, max(_TOKENS_AT_ONCE // (tokens + 2), 1))


def _load(name: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    from textsim.vectors.quantised import quantise

    logging.disable_progress_bar()
    try:
        # What has been downloaded is used as it is, so that a worker starts offline and a model never changes unasked.
        model = SentenceTransformer(name, local_files_only=True)
    except (OSError, ValueError):
        if Path(name).exists():
            raise
        model = SentenceTransformer(name)
    quantise(model[0])
    return model.eval()


# Aligning chapter after chapter loads a hub's model once. A folder may change meanwhile.
_load_once = lru_cache(maxsize=1)(_load)
