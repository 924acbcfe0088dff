"""Words that say nothing about the writer. All are folded."""

from functools import cache

from stop_words import LANGUAGE_MAPPING, get_stop_words

from textsim.text.words import folded

# The library's lists are for the standard language.
_DIALECT = {
    "de": """
        ade au bi bim bini bisch cha chan chani chasch chli chönd chönnt dasch de dem dene dere di dini dr dur dä däm
        dänn eh eifach eis em emol en ere gern gerne gsi ha halt han hani hei hesch het händ hät isch ischs mal mer mi
        min mine minere mini minm mis mol ne ned nen nid nit no nöd nüt nüüt scho si sini sis söll sött uf ufem ume us
        vill vo vom wett wetti wil wills wott wänn wär wöll wörd wür würd würdi äs öppis üs
    """,
}
# What people write to enter a contest without answering it.
_FILLER = {
    "de": """
        ahnig ahnung angabe antwort bitte brauche cool coole dank danke dankeschön egal einfach freue freuen gewinn
        gewinne gewinnen gewinner gewinnerin gewinnspiel gruss grüsse gwinne gwünne günne hallo hauptsache hoffe
        hoffentlich hoi idee irgendwas irgendwo irgendwohin ka kei keis kommentar kp lg luege mega merci mfg mitmachen
        möcht möchte nix ok okay plan preis sali schauen super teilnahme teilnehmen test toll unbedingt verlosen
        verlosung vielen vielleicht weis weiss wettbewerb wäre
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
