"""Emoji as words. An emoji means what its Unicode name says, in the language of the text."""

import re
from contextlib import suppress

_PICTURES = ((0x231A, 0x23FA), (0x2600, 0x27BF), (0x2B50, 0x2B55), (0x1F000, 0x1FAFF))
_JOINER = "\u200d"
CODE_POINTS = (*_PICTURES, (ord(_JOINER), ord(_JOINER)))

PICTURE = "".join(f"{chr(first)}-{chr(last)}" for first, last in _PICTURES)  # For use in a character class.
_LOOKS = re.compile("[\ufe0f\U0001f3fb-\U0001f3ff]")  # Presentation and skin tone do not change the meaning.
_EMOJI = re.compile(f"[\U0001f1e6-\U0001f1ff]{{2}}|[{PICTURE}](?:{_JOINER}[{PICTURE}])*|({_JOINER})")


def set_apart(string: str) -> str:
    """The string with spaces around each emoji, so that each is a word. Stray joiners are dropped."""
    return _EMOJI.sub(lambda found: "" if found[1] else f" {found[0]} ", _LOOKS.sub("", string))


def is_emoji(word: str) -> bool:
    return word >= "\u231a" and _EMOJI.match(word) is not None


def name_of(picture: str, language: str) -> str:
    """Such as `bierkrüge` or `tanzende_frau`; empty for a symbol that has no name."""
    import emoji

    with suppress(NotImplementedError):  # The package lacks the language, so the English name will have to do.
        emoji.config.load_language(language)
    names = emoji.EMOJI_DATA.get(picture, {})
    return re.sub(r"\(\w+\)", "", names.get(language, names.get("en", ""))).strip(":")
