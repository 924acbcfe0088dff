"""`align`: from two texts to their links."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from textsim.alignment.languages import primary, require_one_language
from textsim.alignment.links import Link, Match
from textsim.alignment.ordered import align_ordered
from textsim.alignment.reading import by_encoder, by_measure, by_word_vectors
from textsim.alignment.unordered import align_unordered
from textsim.arrays import Floats, Indices
from textsim.errors import InputError
from textsim.lexicon import Lexicon
from textsim.measures.base import Measure
from textsim.measures.names import MEASURES, check_measure, make_measure
from textsim.presets import PRESETS, make_lexicon
from textsim.sentences import split_sentences
from textsim.texts import Texts
from textsim.vectors.encoder import require_neural
from textsim.vectors.models import Models

MAX_BYTES = 20 * 2**20
MAX_SENTENCES = 200_000
MODES = ("ordered", "unordered")
TRANSLATION_ENCODER = "sentence-transformers/LaBSE"

_CHARACTERS_COMPARED = 20_000  # Of a sentence. Some measures take time by the square or the cube of its length.
_CELLS_AT_ONCE = 8 * 2**20
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*")


def align(
    a: str,
    b: str,
    *,
    mode: str = "ordered",
    lines: bool = False,
    preset: str = "default",
    measure: str | None = None,
    vectors: str | None = None,
    language: str = "de",
    target_language: str | None = None,
) -> list[Link]:
    """Link the sentences of the source `a` to those of the target `b`; with `lines`, each line is a sentence.

    Every sentence is in exactly one link. The exception is the paper's unordered matching, where each source sentence
    takes its most similar target, and so a target may be taken twice or never.
    """
    target_language = target_language or language
    _check_settings(mode, preset, measure, language, target_language)
    source, target = _sentences(a, "source", lines, language), _sentences(b, "target", lines, target_language)
    measure = measure or ("spectral-norm" if preset == "paper" else None)
    if primary(language) != primary(target_language):
        models = _models_across_languages(language, target_language, measure, vectors)
    else:
        models = Models(primary(language), vectors)
        if vectors is None:
            require_one_language(a, b)

    sentences = [_for_comparing(sentence) for sentence in source + target]
    if measure:
        matches = _NamedMeasure.of(measure, preset, models, sentences, len(source)).align(mode, preset)
    else:
        if models.names_encoder:
            bitext = by_encoder(sentences, len(source), models.encoder)
        else:
            bitext = by_word_vectors(sentences, len(source), models.words)
        matches = align_ordered(bitext) if mode == "ordered" else align_unordered(bitext)
    return [Link(i, j, score, _joined(source, i), _joined(target, j)) for i, j, score in matches]


def _check_settings(mode: str, preset: str, measure: str | None, *languages: str) -> None:
    for name, value, choices in (("mode", mode, MODES), ("preset", preset, PRESETS)):
        if value not in choices:
            raise InputError(f"there is no {name} {value!r}: choose from {', '.join(choices)}")
    if measure:
        check_measure(measure)
    for language in languages:
        if not _LANGUAGE_TAG.fullmatch(language):
            raise InputError(f"{language[:40]!r} is no language code: write it like de, fr or de-CH")


def _sentences(text: str, side: str, lines: bool, language: str) -> list[str]:
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"the {side} is over the limit of {MAX_BYTES >> 20} MB for a translation: align it in parts")
    text = text.removeprefix("\ufeff").replace("\x00", "")
    if not text.strip():
        raise InputError(f"the {side} is empty: give two texts with at least one sentence each")
    # An empty line keeps its number, so that the numbers are those of the file's lines.
    sentences = [s.strip() for s in re.split("\r\n?|\n", text.rstrip())] if lines else split_sentences(text, language)
    if len(sentences) > MAX_SENTENCES:
        raise InputError(f"the {side} is over the limit of {MAX_SENTENCES:,} sentences: align it in parts")
    return sentences


def _models_across_languages(language: str, target_language: str, measure: str | None, vectors: str | None) -> Models:
    purpose = f"aligning {language} with {target_language}"
    models = Models(primary(language), vectors or TRANSLATION_ENCODER)
    if measure not in (None, "encoder") or not models.names_encoder:
        raise InputError(f"{purpose} needs a sentence encoder: leave out the preset, the measure and word vectors")
    require_neural(purpose)
    return models


def _for_comparing(sentence: str) -> str:
    return normalize("NFC", sentence[:_CHARACTERS_COMPARED].encode(errors="replace").decode())


def _joined(sentences: list[str], numbers: tuple[int, ...]) -> str:
    return " ".join(sentences[number] for number in numbers if sentences[number])


@dataclass(frozen=True)
class _NamedMeasure:
    """One measure in place of the blend. It also gives the links their scores."""

    measure: Measure[Any]
    lexicon: Lexicon
    texts: Texts
    sources: int

    @classmethod
    def of(cls, name: str, preset: str, models: Models, sentences: list[str], sources: int) -> "_NamedMeasure":
        measure = make_measure(name, models)
        lexicon = make_lexicon(preset, models) if MEASURES[name].uses_word_vectors else Lexicon(None)
        texts = lexicon.read(sentences)
        return cls(measure.fitted(measure.count([texts])) if measure.learns else measure, lexicon, texts, sources)

    def align(self, mode: str, preset: str) -> list[Match]:
        if mode == "unordered" and preset == "paper":
            return self._most_similar()
        bitext = by_measure(self.texts, self.sources, self.measure)
        return self._scored(align_ordered(bitext) if mode == "ordered" else align_unordered(bitext, self._against))

    def _against(self, targets: Indices) -> Callable[[Indices], Floats]:
        prepared = self.measure.prepare(self.texts.select(targets))
        return lambda sources: self.measure.all_pairs(self.measure.prepare(self.texts.select(sources)), prepared)

    def _most_similar(self) -> list[Match]:
        targets = np.arange(self.sources, len(self.texts))
        score, step = self._against(targets), max(1, _CELLS_AT_ONCE // len(targets))
        matches: list[Match] = []
        for start in range(0, self.sources, step):
            for i, row in enumerate(score(np.arange(start, min(start + step, self.sources))), start):
                j = int(np.where(np.isnan(row), -np.inf, row).argmax())
                matches.append(((i,), (), None) if np.isnan(row[j]) else ((i,), (j,), float(row[j])))
        return matches

    def _scored(self, matches: list[Match]) -> list[Match]:
        source, target = list(self.texts.strings[: self.sources]), list(self.texts.strings[self.sources :])
        groups = [(_joined(source, i), _joined(target, j)) for i, j, _ in matches if i and j]
        if not groups:
            return matches
        a, b = (self.measure.prepare(self.lexicon.read(side)) for side in zip(*groups, strict=True))
        values = self.measure.pairs(a, b, np.arange(len(groups)), np.arange(len(groups)))
        scores = (None if np.isnan(value) else value for value in values.tolist())
        return [(i, j, next(scores) if i and j else None) for i, j, _ in matches]
