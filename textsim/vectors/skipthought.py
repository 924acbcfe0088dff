"""A compact skip-thought model: a GRU whose last state must predict the sentences before and after.

It needs the extra `neural`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pack_sequence

from textsim.errors import InputError
from textsim.kernels.arrays import Floats, unit_rows
from textsim.text.words import words_of
from textsim.vectors.archive import read_arrays, write_arrays

MAX_WORDS = 20_000
_PREDICTED_WORDS = 2_000  # The softmax is the main cost of training, so rarer words are predicted as unknown.
_TRAINED_LENGTH = 30
_SENTENCES_AT_ONCE = 64
_UNKNOWN, _BOUNDARY, _FIRST_WORD = 0, 1, 2
_WEIGHTS = ("embedding.weight", "gru.weight_ih_l0", "gru.weight_hh_l0", "gru.bias_ih_l0", "gru.bias_hh_l0")


class _Reader(nn.Module):
    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.embedding = embedding
        self.gru = nn.GRU(embedding.embedding_dim, embedding.embedding_dim)

    def forward(self, sentences: Sequence[list[int]], state: torch.Tensor | None = None) -> tuple[torch.Tensor, ...]:
        """The output at each word, in packed order, and each sentence's last state."""
        packed = _packed(sentences)
        outputs, last = self.gru(packed._replace(data=self.embedding(packed.data)), state)
        return outputs.data, last


class SkipThought:
    def __init__(self, path: Path) -> None:
        arrays, self.hash = read_arrays(path, "skip-thought", ("words", *_WEIGHTS))
        self._numbers = _numbered(arrays.pop("words").tobytes().decode().split())
        self._reader = _Reader(nn.Embedding(*arrays["embedding.weight"].shape))
        self._reader.load_state_dict({name: torch.from_numpy(weights) for name, weights in arrays.items()})

    def encode(self, strings: Sequence[str]) -> Floats:
        """A unit vector for each string, and zeros for one without a known word."""
        sentences = [[self._numbers.get(word, _UNKNOWN) for word in words_of(string.casefold())] for string in strings]
        usable = [place for place, sentence in enumerate(sentences) if any(sentence)]
        vectors = np.zeros((len(strings), self._reader.gru.hidden_size), np.float32)
        usable.sort(key=lambda place: len(sentences[place]))  # Packing pads to the longest of a batch.
        with torch.inference_mode():
            for start in range(0, len(usable), 256):
                places = usable[start : start + 256]
                vectors[places] = self._reader([sentences[place] for place in places])[1][0].numpy()
        return unit_rows(vectors)


def train_skip_thought(
    sentences: Iterable[list[str]], path: Path, *, dimensions: int, min_count: int, epochs: int
) -> int:
    """Train on lower-case sentences in reading order, in 1 + `epochs` passes. Returns the number of words."""
    counts = Counter(word for sentence in sentences for word in sentence)
    words = [word for word, count in counts.most_common(MAX_WORDS) if count >= min_count]
    if not words:
        raise InputError(f"no word stands {min_count} times in the corpus: add text, or lower --min-count")
    numbers = _numbered(words)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        embedding = nn.Embedding(len(words) + _FIRST_WORD, dimensions)
        encoder, before, after = _Reader(embedding), _Reader(embedding), _Reader(embedding)
        output = nn.Linear(dimensions, min(embedding.num_embeddings, _PREDICTED_WORDS))
    parameters = list(nn.ModuleList([encoder, before, after, output]).parameters())
    optimiser = torch.optim.Adam(parameters, lr=3e-3, fused=True)

    def loss(decoder: _Reader, targets: list[list[int]], thoughts: torch.Tensor) -> torch.Tensor:
        outputs, _ = decoder([[_BOUNDARY, *target] for target in targets], thoughts.contiguous())
        expected = _packed([[*target, _BOUNDARY] for target in targets]).data
        return nn.functional.cross_entropy(output(outputs), expected * (expected < output.out_features))

    for _ in range(epochs):
        for run in _runs([numbers.get(word, _UNKNOWN) for word in s[:_TRAINED_LENGTH]] for s in sentences):
            thoughts = encoder(run)[1]
            optimiser.zero_grad()
            torch.autograd.backward(loss(before, run[:-1], thoughts[:, 1:]) + loss(after, run[1:], thoughts[:, :-1]))
            nn.utils.clip_grad_norm_(parameters, 5.0)
            optimiser.step()
    weights = {name: encoder.state_dict()[name].numpy() for name in _WEIGHTS}
    write_arrays(path, {"words": np.frombuffer(" ".join(words).encode(), np.uint8)} | weights)
    return len(words)


def _numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(words, _FIRST_WORD)}


def _packed(sentences: Sequence[list[int]]) -> nn.utils.rnn.PackedSequence:
    return pack_sequence([torch.tensor(sentence) for sentence in sentences], enforce_sorted=False)


def _runs(sentences: Iterator[list[int]]) -> Iterator[list[list[int]]]:
    """Runs of consecutive sentences that overlap by one."""
    run = list(islice(sentences, _SENTENCES_AT_ONCE))
    if len(run) < 2:
        raise InputError("a skip-thought model learns from neighbouring sentences: give a corpus with at least two")
    while len(run) > 1:
        yield run
        run = [run[-1], *islice(sentences, _SENTENCES_AT_ONCE - 1)]
