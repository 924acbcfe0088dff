"""Keywords that the vectors lack."""

import difflib

from textsim.errors import InputError
from textsim.lexicons.exact import Lexicon
from textsim.lexicons.informal import InformalLexicon
from textsim.segmentation import Segmentation
from textsim.text.emojis import is_emoji
from textsim.vectors.store import WordVectors

_SPELLINGS_SEARCHED = 100_000
_KEYWORDS_WITH_SPELLINGS = 10


def unknown_keywords(segmentation: Segmentation, lexicon: Lexicon) -> list[str]:
    """A note for each, with near spellings. A milieu that is left without a keyword is an error."""
    notes: list[str] = []
    for milieu, keywords in segmentation.milieus.items():
        lacking = lacking_words(keywords, lexicon)
        advice = {
            word: what_to_do(word, lexicon, search=len(notes) + place < _KEYWORDS_WITH_SPELLINGS)
            for place, word in enumerate(lacking)
        }
        texts = lexicon.read(keywords)
        if not texts.weights.any() and not any(" " in texts.vocabulary[word] for word in texts.word_ids):
            hint = next((f" ({word!r}: {text})" for word, text in advice.items() if text), "")
            raise InputError(f"the vectors know no keyword of milieu {milieu!r}{hint}: add more common words")
        for word, text in advice.items():
            notes.append(f"milieu {milieu!r}: the vectors lack the keyword {word!r}{text and '; ' + text}")
    return notes


def lacking_words(keywords: tuple[str, ...], lexicon: Lexicon) -> list[str]:
    """The words that have no vector of their own, and the keywords that have no word."""
    texts = lexicon.read(keywords)
    lacking: list[str] = []
    for number, keyword in enumerate(keywords):
        words = texts.words(number)
        lacking += [word for word in words if not _has_vector(word, lexicon)] if words else [keyword]
    return list(dict.fromkeys(lacking))


def what_to_do(word: str, lexicon: Lexicon, *, search: bool = True) -> str:
    assert lexicon.vectors
    if isinstance(lexicon, InformalLexicon) and (ranks := lexicon.speller.guess(word)):
        return f"it is read as {' + '.join(repr(lexicon.vectors.word(rank)) for rank in ranks)}"
    close = _near_spellings(word, lexicon.vectors) if search else []
    return f"did you mean {' or '.join(map(repr, close))}?" if close else ""


def _has_vector(word: str, lexicon: Lexicon) -> bool:
    if isinstance(lexicon, InformalLexicon):
        key = lexicon.key(word)
        is_made_up = " " in word or (is_emoji(word) and any(weight for _, weight in lexicon.look_up(word)))
        return is_made_up or lexicon.ignores(key) or lexicon.speller.rank(key) >= 0
    return bool(lexicon.look_up(word))


def _near_spellings(word: str, vectors: WordVectors) -> list[str]:
    start = word[:2].lower()
    candidates = [known for known in vectors.words(_SPELLINGS_SEARCHED) if known[:2].lower() == start]
    return difflib.get_close_matches(word, candidates, n=2, cutoff=0.75)
