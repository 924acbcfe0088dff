"""Words that say nothing about the writer. All are folded."""

from functools import cache

from stop_words import LANGUAGE_MAPPING, get_stop_words

from textsim.text.words import folded

# The library's lists are for the standard language.
_DIALECT = {
    "de": """
        ade au bi bim bini bisch cha chan chani chasch chli chum chume chönd chönnt dasch de dem dene dere di dini dr
        dur dä däm dänn eh eifach eis em emol en ere gern gerne gsi ha halt han hani hei hesch het händ hät isch ischs
        mal mer mi min mine minere mini minm mis mol ne ned nen nid nit no nöd nüt nüüt scho si sini sis söll sött uf
        ufem ume us vill vo vom wett wetti wil wills wott wänn wär wöll wörd wür würd würdi äs öppis üs
    """,
}
# What people write to enter a contest without answering it.
_FILLER = {
    "de": """
        ahnig ahnung angabe antwort bitte brauche cool coole dank danke dankeschön echt egal eigentlich einfach gar
        freue freuen gewinn gewinne gewinnen gewinner gewinnerin gewinnspiel gruss grüsse gwinne gwünne günne hallo
        hauptsache hoffe hoffentlich hoi idee irgendwas irgendwo irgendwohin ka kei keis kommentar kp lg lieber luege
        mega merci mfg mitmachen möcht möchte nix ok okay plan preis sali schauen sicher super teilnahme teilnehmen
        test toll unbedingt verlosen verlosung vielen vielleicht weis weiss wettbewerb wäre
    """,
    "en": "answer comment contest dunno giveaway hello idea know please prize test thank thanks whatever win winner",
    "fr": "aimerais bonjour concours gagner idée importe merci plaît sais salut test veux",
    "it": "boh ciao concorso favore grazie idea premio test vincere voglio vorrei",
}
_CHAT = "asdf bla blabla haha hahaha hehe hey hi hm hmm idk lol omg xd"
_MISSING = "na nan none null"  # How exports write that there is no answer.
_CONTRACTIONS = "arent cant couldnt didnt doesnt dont isnt wasnt wont wouldnt"
_ENGLISH = """
    about after all and are at be because been but by can could do does for from get go going had has have he her his
    how if into is it its just ll me my not of on or our re really she some than that the their them then there they
    this to too us ve very want was we were what when where which who with would you your
"""
# These are on the French or Italian list, but mean something in German answers.
_ALSO_GERMAN = """
    all amp aura ben ca car ciao circa come dessous duo eu fine force fusse gran haut idee mai merci mia mio oh on or
    otto parole per plus point pur quasi quelle sara sei solo tal tante test ton tue uno vers versus via vs
"""


@cache
def stop_words(language: str) -> frozenset[str]:
    """Function words; none for a language that the library does not know."""
    if language == "en":  # The library's English list has 1,300 words, `computer` and `home` among them.
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    listed = get_stop_words(language) if language in LANGUAGE_MAPPING else []
    return frozenset(map(folded, [*listed, *_DIALECT.get(language, "").split()]))


@cache
def filler_words(language: str) -> frozenset[str]:
    return frozenset(map(folded, f"{_FILLER.get(language, '')} {_CHAT} {_MISSING} {_CONTRACTIONS}".split()))


@cache
def romance_words() -> frozenset[str]:
    """French and Italian function words and filler, as Swiss contests get them among German answers."""
    words = stop_words("fr") | stop_words("it") | {*map(folded, f"{_FILLER['fr']} {_FILLER['it']}".split())}
    return words - set(_ALSO_GERMAN.split()) - english_words()


def english_words() -> frozenset[str]:
    """The commonest English function words."""
    return frozenset(f"{_ENGLISH} {_CONTRACTIONS}".split())
