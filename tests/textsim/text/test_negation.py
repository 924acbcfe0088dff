import numpy as np
import pytest

from textsim.text.negation import CONTENT, FUNCTION_WORD, rejected, roles_of
from textsim.text.stopwords import english_words, filler_words, stop_words
from textsim.text.words import Vocabulary, folded


def kept(text):
    """The words without a role of their own that still count."""
    split, empty = Vocabulary().split([text]), stop_words("de") | filler_words("de") | english_words()
    keys = list(map(folded, split.words(0)))
    roles = [FUNCTION_WORD if r == CONTENT and key in empty else r for r, key in zip(roles_of(keys), keys, strict=True)]
    gone = rejected(np.array(list(map(ord, roles)), np.uint8), split.pauses, split.word_offsets)
    return " ".join(word for place, word in enumerate(split.words(0)) if roles[place] in "cagp" and not gone[place])


@pytest.mark.parametrize(
    ("text", "counting"),
    [
        ("Ohne Eltern an die Party", "Party"),
        ("Auf Party habe ich keine Lust", ""),
        ("Disco und Clubs mag ich nicht", ""),
        ("Ich hasse Disco, Clubs und Bars", ""),
        ("Ich liebe Ski und hasse Party", "Ski"),
        ("Museum ist öde ich will tanzen", "tanzen"),
        ("Party? Nein danke. Ski!", "Ski"),
        ("Was ich nicht mag: Party", ""),
        ("Ich habe keine Lust, in die Disco zu gehen", ""),
        ("Lieber Museum als Party", "Museum"),
        ("Museum statt Party", "Museum"),
        ("Alles andere als Party", ""),
        ("Kunst ist todlangweilig", ""),
        ("love techno hate jazz", "techno"),
        ("Weiss nicht, vielleicht Ski", "Ski"),
        ("Ich war noch nie surfen", "surfen"),
        ("Jazz ist nicht langweilig", "Jazz"),
        ("Ski, sonst nichts", "Ski"),
        ("Ich kann nicht genug Techno haben", "Techno"),
        ("Ich hasse es, wenn ich nicht skaten kann", "skaten"),
        ("Ein Leben ohne Kunst? Niemals", "Leben Kunst"),
        ("Nichts ist besser als Kino", "Kino"),
        ("Es gibt nichts Schlimmeres als Kino", ""),
        ("Kino hat mich noch nie interessiert", ""),
        ("Techno geht mir auf den Keks", ""),
        ("Techno kann mir gestohlen bleiben", ""),
        ("Ich will gross feiern", "gross feiern"),
        ("Ich war letzte Woche surfen", "letzte Woche surfen"),
        ("robust genug für die Piste", "robust Piste"),
        ("Pool, Drinks und einfach nichts tun", "Pool Drinks"),
        ("Ich würde Mama Blumen schenken", "Mama Blumen schenken"),
        ("Ich tanze schrecklich gern", "tanze"),
        ("Discos sind die Hölle für mich", ""),
        ("Ich liebe Horror", "Horror"),
        ("no es Bier", "Bier"),
    ],
)
def test_only_what_is_not_rejected_counts(text, counting):
    assert kept(text) == counting
