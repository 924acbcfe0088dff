"""Splitting running text into sentences.

Marks and quotes work alike in all languages. Whether a period is an abbreviation's is decided here for German, and by
sentencex for the others: for German, it takes `mich.`, `mag.` and `Bart.` for abbreviations.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import sentencex

from textsim.text.paragraphs import each_paragraph
from textsim.text.stopwords import stop_words
from textsim.text.words import folded

_END = re.compile(
    r"""
    (?<![.?!…])[.?!…।؟۔։።]++
    (?: ["'“”‘’«»‹›<)\]}_*†¹²³⁰⁴-⁹]    # Closing marks and footnote marks stay with the sentence,
      | \[\w{1,3}\] | \(\d{1,3}\) | (?<=[^\W\d]{4}\.)\d{1,3}(?=\ [A-ZÄÖÜ„»«"])
      | -{2,}+ | [—–](?=\ |$)
      | \ [»›)\]](?![\w„"‚])           # also where French sets them off with a space.
    )*+
    (?:\ |(?<=--)|(?<=\.—))
    | [。！？]++[」』”’）]*+\ ?
    """,
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?:\w+[.:,/–-])*\w+$")
_NEXT_WORD = re.compile(r"[\W_]*(\w*)(\.?)")
_CONTEXT = 40


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# German abbreviations. Those of one letter, with inner periods or without a vowel need no entry.
_NEVER_LAST = _words("""
    abs allg anm aufl bes betr bspw bzgl bzw ca co col dipl dr dt ehem eidg eigtl einschl engl entspr ev evtl exkl
    fa fam fr frl frz geb gebr gegr gem gest ggf griech hl hr hrn hrsg ing inkl insb insbes ital jur kath kt lat lic
    lt med mind mlle mme mr mrs ms nat oec prof resp rer rev röm sen sog st stellv theol urspr verh verw vgl vs zit
    zzgl
""")
_NEVER_LAST_IN_LOWER_CASE = _words("chin franz max phil pol russ span")
_SOMETIMES_LAST = _words("abb aufg bd chr ebd etc jahrh jun kap mill min mio pfd sek tel usf usw verf ziff")
_BEFORE_NUMBERS = _words("abt apr art aug dez feb febr fig jan jul max no nov okt sep sept tab vol")
_LOOKS_ABBREVIATED = re.compile(r"[^\W\d]|(?:[^\W\d]{1,3}\.)+[^\W\d]{1,3}|[b-df-hj-np-tv-xz]+|\w+str")
_ORDINAL = re.compile(r"(?:\d{1,3}[./–-]+)*\d{1,3}|[IVX]+")
_COUNTS = re.compile(r"\b(?:Seite|Kapitel|Artikel|Platz|Rang|Nummer|Vers|Zeile|Nr\.|S\.|Art\.|Abs\.) $")
_OPENERS = _words("danach dabei heute spaeter trotzdem allerdings ausserdem zudem seit laut beim niemand")
_COUNTED = frozenset({"mal", "weg"})  # Nouns that are spelt like function words.


def split_sentences(text: str, language: str = "de") -> list[str]:
    """The sentences of a text, with runs of white space as single spaces. An empty line always ends a sentence."""
    return [sentence for sentence, _ in each_sentence(text, language)]


def each_sentence(text: str, language: str) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it ends a paragraph."""
    language = re.split("[-_]", language)[0].lower()
    for paragraph, early_ends in each_paragraph(text, language):
        start = 0
        for end in _END.finditer(paragraph):
            before = paragraph[max(start, end.start() - _CONTEXT) : end.start()]
            after = paragraph[end.end() : end.end() + _CONTEXT]
            if before and _ends_sentence(before, end, after, language):
                yield paragraph[start : end.end()].strip(), end.end() in early_ends
                start = end.end()
        yield paragraph[start:].strip(), True


def _ends_sentence(before: str, end: re.Match[str], after: str, language: str) -> bool:
    following, period = _NEXT_WORD.match(after).groups()  # type: ignore[union-attr]
    if not after.strip() or following[:1].islower() or after[0] in ",;:.!?":
        return False
    if end[0] != ". " or not (last := _LAST_WORD.search(before)):
        return True
    word = last[0]
    if word == before and (len(word) == 1 or _ORDINAL.fullmatch(word)):  # It numbers an item.
        return False
    if language != "de":
        return not (len(word) == 1 and word.isupper()) and not _is_abbreviation(word, language)

    key = word.lower().rpartition("-")[2]
    if word.isupper() and len(key) > 1 and word.isalpha() and not _ORDINAL.fullmatch(word):  # Such as SPD.
        return True
    if key in _NEVER_LAST or word in _NEVER_LAST_IN_LOWER_CASE or (key in _BEFORE_NUMBERS and following[:1].isdigit()):
        return False
    if word.isdigit() and _COUNTS.search(before[: last.start()]):
        return True
    if key in _SOMETIMES_LAST or _LOOKS_ABBREVIATED.fullmatch(key) or _ORDINAL.fullmatch(word):
        # A noun has a capital anyway. A function word has one only at the start of a sentence.
        opener = folded(following)
        return after[0] in '„»«"' or (
            not period and opener not in _COUNTED and (opener in _OPENERS or opener in stop_words("de"))
        )
    return True


@lru_cache(maxsize=100_000)
def _is_abbreviation(word: str, language: str) -> bool:
    return len(sentencex.segment(language, f"Aaaa bbbb {word}. Aaaa bbbb.")) == 1
