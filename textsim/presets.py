"""A preset sets the text handling and the blend of measures. A named measure replaces the blend."""

from typing import Any

from textsim.errors import InputError
from textsim.lexicon import Lexicon, PaperLexicon
from textsim.measures.base import Measure
from textsim.measures.names import make_measure
from textsim.vectors.models import Models

PRESETS = ("default", "paper")


def make_lexicon(preset: str, models: Models) -> Lexicon:
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}: choose from {', '.join(PRESETS)}")
    return PaperLexicon(models.words)


def make_preset_measure(preset: str, measure: str | None, models: Models) -> Measure[Any]:
    return make_measure(measure or "spectral-norm", models)
