"""`align`: from two texts to their links."""

import re
from itertools import islice
from unicodedata import normalize

import numpy as np

from textsim.alignment.languages import check_language_codes, primary, require_one_language
from textsim.alignment.links import Link, doubts
from textsim.alignment.named import NamedMeasure
from textsim.alignment.ordered import align_ordered
from textsim.alignment.reading import by_encoder, by_word_vectors
from textsim.alignment.unordered import align_unordered
from textsim.errors import InputError
from textsim.limits import MAX_TRANSLATION_BYTES
from textsim.measures.registry import check_measure
from textsim.presets import check_preset
from textsim.text.pages import body_of
from textsim.text.sentences import each_sentence
from textsim.vectors.encoder import require_neural
from textsim.vectors.models import Models

MAX_SENTENCES = 200_000
MODES = ("ordered", "unordered")
TRANSLATION_ENCODER = "sentence-transformers/LaBSE"

_CHARACTERS_COMPARED = 20_000  # Per sentence: some measures are quadratic or cubic in its length.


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
    """Link the sentences of two translations.

    Args:
        a: The source text.
        b: The target text.
        mode: "ordered" if both tell things in the same order, else "unordered".
        lines: Take each line as a sentence, instead of splitting the texts. Splitting leaves out page numbers,
            running headers and what stands outside Project Gutenberg's markers.
        preset: "default", or "paper" for the spectral norm with the paper's text handling.
        measure: One of `MEASURES`, in place of the blend. Scores are then its values.
        vectors: Word vectors or a sentence encoder, by name or path.
        language: The source's language, such as "de" or "de-CH".
        target_language: The target's language, if it differs. That needs the extra `neural`.

    Returns:
        The links, in the source's order. Every sentence is in exactly one. The exception is the paper's unordered
        matching: each source sentence takes its most similar target, so a target may be taken twice or never.

    Raises:
        InputError: A text is empty or over 20 MB or 200,000 sentences, a setting is unknown, a model cannot be loaded,
            or the texts seem to be in two languages and `target_language` does not say so.
    """
    target_language = target_language or language
    _check_settings(mode, preset, measure)
    check_language_codes(language, target_language)
    source, source_ends = _sentences(a, "source", lines, language)
    target, target_ends = _sentences(b, "target", lines, target_language)
    paragraph_ends = np.array(source_ends + target_ends)
    measure = measure or ("spectral-norm" if preset == "paper" else None)
    if primary(language) != primary(target_language):
        models = _models_across_languages(language, target_language, measure, vectors)
    else:
        models = Models(primary(language), vectors)
        if not models.names_encoder and measure != "encoder":
            require_one_language(a, b, ", which needs the extra `neural`")

    sentences = [_for_comparing(sentence) for sentence in source + target]
    if measure:
        named = NamedMeasure(measure, preset, models, sentences, len(source))
        models.require_used(f"the measure {measure}")
        matches = named.align(mode, paragraph_ends)
    else:
        if models.names_encoder:
            bitext = by_encoder(sentences, len(source), models.encoder, halfway=mode == "ordered")
        else:
            bitext = by_word_vectors(sentences, len(source), models.words)
        models.require_used("the default alignment")
        matches = align_ordered(bitext, paragraph_ends) if mode == "ordered" else align_unordered(bitext)
    marked = zip(matches, doubts(matches, are_probabilities=not measure), strict=True)
    return [Link(i, j, score, _joined(source, i), _joined(target, j), doubtful) for (i, j, score), doubtful in marked]


def _check_settings(mode: str, preset: str, measure: str | None) -> None:
    if mode not in MODES:
        raise InputError(f"there is no mode {mode!r}: choose from {', '.join(MODES)}")
    check_preset(preset)
    if measure:
        check_measure(measure)


def check_translation(text: str, side: str) -> None:
    """Raise `InputError` if `align` would refuse this "source" or "target" as empty or too large."""
    if len(text[: MAX_TRANSLATION_BYTES + 1].encode(errors="replace")) > MAX_TRANSLATION_BYTES:
        raise InputError(f"the {side} is over the limit of {MAX_TRANSLATION_BYTES // 10**6} MB: align it in parts")
    if not text.removeprefix("\ufeff").replace("\x00", "").strip():
        raise InputError(f"the {side} is empty: give two texts with at least one sentence each")


def _sentences(text: str, side: str, lines: bool, language: str) -> tuple[list[str], list[bool]]:
    """The sentences, and which of them end a paragraph."""
    check_translation(text, side)
    text = text.removeprefix("\ufeff").replace("\x00", "")
    if lines:  # An empty line keeps its number, so that the numbers are those of the file's lines.
        sentences = [(line.strip(), False) for line in re.split("\r\n?|\n", text.rstrip(), maxsplit=MAX_SENTENCES)]
    else:
        sentences = list(islice(each_sentence(body_of(text)[0], language), MAX_SENTENCES + 1))
        check_translation(sentences[0][0] if sentences else "", side)
    if len(sentences) > MAX_SENTENCES:
        raise InputError(f"the {side} is over the limit of {MAX_SENTENCES:,} sentences: align it in parts")
    return [sentence for sentence, _ in sentences], [ends for _, ends in sentences]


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
