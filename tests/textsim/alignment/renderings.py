"""Model-written sentences: pairs that say the same in other words, and strangers that have no counterpart."""

import random

import textsim

PAIRS = [
    (
        "Der alte Fischer ruderte am Morgen auf den See hinaus.",
        "Frühmorgens fuhr der greise Fischer mit dem Boot hinaus.",
    ),
    ("Die Kinder spielten bis zum Abend im Garten.", "Bis es dunkel wurde, tobten die Kleinen im Garten herum."),
    ("Das Auto war zu teuer für uns.", "Wir konnten uns den Wagen nicht leisten."),
    ("Der Arzt verschrieb ihr starke Tabletten.", "Sie bekam vom Doktor ein kräftiges Medikament."),
    ("Im Winter liegt auf den Bergen viel Schnee.", "Die Gipfel sind in der kalten Jahreszeit tief verschneit."),
    ("Die Polizei nahm den Dieb am Bahnhof fest.", "Am Bahnhof wurde der Räuber von Beamten verhaftet."),
    ("Meine Mutter backt jeden Sonntag einen Kuchen.", "Sonntags gibt es bei Mama immer frische Torte."),
    ("Der Hund bellte die ganze Nacht.", "Nachts hörte das Gebell des Köters nicht auf."),
    ("Er las den Brief zweimal und verbrannte ihn.", "Nach zweimaligem Lesen warf er das Schreiben ins Feuer."),
    ("Die Regierung erhöht 2031 die Steuern.", "Ab 2031 verlangt der Staat höhere Abgaben."),
    ("Ein heftiges Gewitter zog über die Stadt.", "Über der Stadt entlud sich ein schweres Unwetter."),
    ("Sie sang ein trauriges Lied.", "Ihr Gesang klang wehmütig."),
]
STRANGERS = [
    "Der Drucker braucht eine neue Patrone.",
    "Jupiter ist der größte Planet.",
    "Das Finale endete nach Elfmeterschießen.",
    "Bitte schalten Sie Ihr Telefon aus.",
    "Die Mieten steigen seit Jahren.",
    "Ameisen leben in riesigen Kolonien.",
    "Er hatte seinen Schlüssel vergessen.",
    "Die Vorlesung über Algebra fällt aus.",
]
SOURCE, TARGET = (list(side) for side in zip(*PAIRS, strict=True))


def book(count, seed=0):
    """Two renderings of made-up sentences. They share about two words in three."""
    draw = random.Random(seed)
    syllables = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(draw.choices(syllables, k=3)) for _ in range(3000)]
    source = [draw.choices(words, k=draw.randint(6, 14)) for _ in range(count)]
    target = [[word if draw.random() < 0.7 else draw.choice(words) for word in sentence] for sentence in source]
    return [[" ".join(sentence).capitalize() + "." for sentence in side] for side in (source, target)]


def linked(source, target, **options):
    links = textsim.align("\n".join(source), "\n".join(target), lines=True, **options)
    return [(link.source, link.target) for link in links]


def one_to_one(sources, targets):
    return [((i,), (j,)) for i, j in zip(sources, targets, strict=True)]
