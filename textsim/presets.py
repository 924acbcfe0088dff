"""A preset sets the text handling and the blend of measures. A named measure replaces the blend."""

from collections.abc import Iterable
from typing import Any

from textsim.errors import InputError
from textsim.informal import InformalLexicon
from textsim.lexicon import Lexicon, PaperLexicon
from textsim.measures.base import Measure
from textsim.measures.names import make_measure
from textsim.vectors.models import Models

PRESETS = ("default", "paper")


def make_lexicon(preset: str, models: Models, keywords: Iterable[str] | None = None) -> Lexicon:
    """With `keywords`, the lexicon is for contest answers."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}: choose from {', '.join(PRESETS)}")
    return PaperLexicon(models.words) if preset == "paper" else InformalLexicon(models.words, models.language, keywords)


def make_preset_measure(preset: str, measure: str | None, models: Models) -> Measure[Any]:
    return make_measure(measure or "spectral-norm", models)
