"""Language codes, and noticing that two texts are in different languages when nobody has said so."""

import re

from textsim.errors import InputError
from textsim.text.words import words_of

# Frequent words that these languages hardly share.
_MARKERS = {
    "de": "der die das und ist nicht ein eine mit sich auf für von zu dem ich sie wir auch wird hat im",
    "en": "the and of to is that with for this are have it he she you we not were his from",
    "es": "el los las y por para pero como está muy fue sus había",
    "fr": "le les et est une dans pour pas sur au elle nous je avec sont ce aux était",
    "it": "di che è per gli della sono nel anche più alla questo dei",
}
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*")
_SAMPLE = 20_000
_LEAST_MARKERS = 3
_WORDS_WITHOUT_MARKER = 200


def primary(language: str) -> str:
    """`de-CH` gives `de`."""
    return language.replace("_", "-").partition("-")[0].lower()


def check_language_codes(*languages: str) -> None:
    for language in languages:
        if not _LANGUAGE_TAG.fullmatch(language):
            raise InputError(f"{language[:40]!r} is no language code: write it like de, fr or de-CH")


def require_one_language(source: str, target: str, advice: str = "") -> None:
    found = _language_of(source), _language_of(target)
    if None not in found and found[0] != found[1]:
        one, other = (language or "CODE" for language in found)
        raise InputError(
            f"the texts seem to be in two languages: set --language {one} and --target-language {other}{advice}"
        )


def _language_of(text: str) -> str | None:
    """A language's code; "" for none of those listed; None when the text does not tell."""
    middle = max(0, (len(text) - _SAMPLE) // 2)  # Front matter is often in another language.
    words = words_of(text[middle : middle + _SAMPLE].lower())
    markers = {language: set(listed.split()) for language, listed in _MARKERS.items()}
    counts = sorted((sum(word in own for word in words), language) for language, own in markers.items())
    (second, _), (most, language) = counts[-2:]
    if most >= max(_LEAST_MARKERS, 3 * second, len(words) / 30):
        return language
    return "" if len(set(words)) >= _WORDS_WITHOUT_MARKER and most < len(words) / 200 else None
