"""Training word vectors, an ESA index or a skip-thought model on a streamed corpus."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from textsim.errors import InputError
from textsim.text.sentences import split_sentences
from textsim.text.words import words_of
from textsim.vectors.encoder import require_neural
from textsim.vectors.names import ENDINGS, kind_of

Kind = Literal["skip-gram", "cbow", "fasttext", "esa", "skip-thought"]

_LONGEST_SENTENCE = 10_000  # gensim ignores what comes after this many words.


@dataclass(frozen=True, kw_only=True)
class Training:
    kind: Kind = "skip-gram"
    language: str = "de"
    dimensions: int = 128
    window: int = 5
    min_count: int = 3
    epochs: int = 5

    @property
    def passes(self) -> int:
        """How often the corpus is read."""
        return 2 if self.kind == "esa" else 1 + self.epochs


def train(documents: Iterable[str], output: Path, training: Training) -> int:
    """Write the model to `output`, whole or not at all, and return its number of words.

    `documents` is iterated `training.passes` times.
    """
    if isinstance(documents, Iterator):
        raise TypeError("the corpus is read several times, so it cannot be an iterator")
    ending = ENDINGS.get(training.kind, ".kv")
    if output.suffix != ending or kind_of(str(output)) == "encoder":
        raise InputError(f"a model of kind {training.kind} needs a file name that ends in {ending}: change -o")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=output.parent) as scratch:
            words = _train(documents, Path(scratch, output.name), training)
            Path(scratch, output.name).replace(output)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
    return words


def _train(documents: Iterable[str], path: Path, training: Training) -> int:
    if training.kind == "esa":
        from textsim.vectors.esa import build_index

        return build_index(documents, path, training.min_count)
    if training.kind == "skip-thought":
        require_neural("a skip-thought model")
        from textsim.vectors.skipthought import train_skip_thought

        sentences = _Sentences(documents, training.language)
        return train_skip_thought(
            sentences, path, dimensions=training.dimensions, min_count=training.min_count, epochs=training.epochs
        )
    return _train_word_vectors(_Passages(documents), path, training)


def _train_word_vectors(passages: "_Passages", path: Path, training: Training) -> int:
    from gensim.models import FastText, KeyedVectors, Word2Vec

    model = (FastText if training.kind == "fasttext" else Word2Vec)(
        vector_size=training.dimensions,
        window=training.window,
        min_count=training.min_count,
        sg=int(training.kind != "cbow"),
        workers=os.cpu_count() or 1,
        **({"bucket": 500_000} if training.kind == "fasttext" else {}),
    )
    model.build_vocab(passages)
    passages.raise_failure()
    if not len(model.wv):
        raise InputError(f"no word stands {training.min_count} times in the corpus: add text, or lower --min-count")
    model.train(passages, total_examples=model.corpus_count, epochs=training.epochs)
    passages.raise_failure()
    vectors = KeyedVectors(training.dimensions)
    vectors.add_vectors(model.wv.index_to_key, model.wv.vectors)
    vectors.save(str(path), separately=[])
    return len(vectors)


class _Passages:
    """Documents as lists of words, with their case. gensim reads them in a thread, and hangs if that thread fails."""

    def __init__(self, documents: Iterable[str]) -> None:
        self._documents = documents
        self._failure: Exception | None = None

    def __iter__(self) -> Iterator[list[str]]:
        try:
            for document in () if self._failure else self._documents:
                words = words_of(document)
                yield from (words[at : at + _LONGEST_SENTENCE] for at in range(0, len(words), _LONGEST_SENTENCE))
        except Exception as error:
            self._failure = error

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure


@dataclass(frozen=True)
class _Sentences:
    documents: Iterable[str]
    language: str

    def __iter__(self) -> Iterator[list[str]]:
        for document in self.documents:
            sentences = split_sentences(document, self.language)
            yield from filter(None, (words_of(sentence.casefold()) for sentence in sentences))
