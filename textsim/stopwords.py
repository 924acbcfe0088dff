"""Words that say nothing about the writer. All are folded."""

from functools import cache

from stop_words import LANGUAGE_MAPPING, get_stop_words

from textsim.spelling import folded

# The library's lists are for the standard language.
_DIALECT = {
    "de": """
        ade äs au bi bim bini bisch cha chan chani chasch chli chönd chönnt de dä dänn dasch däm dem dene dere di dini
        dr dur eifach eis em emol en ere gsi ha han händ hani hät hei hesch het isch ischs mer mi min mine minere mini
        minm mis mol nid nit no nöd nüt nüüt ned öppis scho si sini sis söll sött uf ufem ume us üs vo vom vill wär
        wänn wett wetti wil wills wöll wörd wott wür würd würdi ne nen mal halt eh gern gerne
    """,
}
# What people write to enter a contest without answering it.
_FILLER = {
    "de": """
        ahnung angabe antwort bitte brauche cool danke dank dankeschön egal einfach freue freuen gewinn gewinne
        gewinnen gewinner gewinnerin gewinnspiel grüsse gruss hallo hoffe hoffentlich hoi irgendwas irgendwo irgendwohin
        ka kei keis kommentar kp lg mega mfg mitmachen möcht möchte nix ok okay preis sali super teilnahme teilnehmen
        test toll unbedingt verlosung vielen vielleicht wäre weiss wettbewerb gwünne günne gwinne merci
        coole hauptsache luege schauen verlosen
    """,
    "en": "answer comment contest dunno giveaway hello idea know please prize test thank thanks whatever win winner",
    "fr": "aimerais bonjour concours gagner idée importe merci plaît sais salut test veux",
    "it": "boh ciao concorso favore grazie idea premio test vincere voglio vorrei",
}
_CHAT = "asdf bla blabla haha hahaha hehe hey hi hm hmm idk lol omg xd"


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
    return frozenset(map(folded, f"{_FILLER.get(language, '')} {_CHAT}".split()))
