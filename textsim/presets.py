"""The presets. A preset sets how text is read, and which measures are blended unless one is named."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, get_args

from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim.lexicons.exact import Lexicon
    from textsim.vectors.models import Models

Preset = Literal["default", "paper"]
PRESETS: tuple[str, ...] = get_args(Preset)


def check_preset(preset: str) -> None:
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}: choose from {', '.join(PRESETS)}")


def make_lexicon(
    preset: str, models: "Models", keywords: Iterable[str] | None = None, *, phrases: bool = False
) -> "Lexicon":
    """The preset's way to read text. With `keywords`, it is set up for contest answers: see `InformalLexicon`."""
    # Imported here, because the command line needs the list of presets without waiting for NumPy.
    from textsim.lexicons.exact import PaperLexicon
    from textsim.lexicons.informal import InformalLexicon

    check_preset(preset)
    if preset == "paper":
        return PaperLexicon(models.words)
    return InformalLexicon(models.words, models.language, keywords, phrases=phrases)
