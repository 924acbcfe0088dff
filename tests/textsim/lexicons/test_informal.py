import pytest

from textsim.lexicons.informal import InformalLexicon
from textsim.lexicons.spelling import Speller
from textsim.text.words import folded
from textsim.vectors.loading import load_vectors


@pytest.fixture(scope="module")
def vectors(german):
    return load_vectors(german)


@pytest.fixture(scope="module")
def lexicon(vectors):
    return InformalLexicon(vectors, "de")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *[(variant, "Wüste") for variant in ("WÜSTE", "wüste", "Wueste")],
        ("Fussball", "Fußball"),
        ("STRASSE", "Straße"),
        *[(word, word) for word in ("Masse", "Maße", "Busse", "Buße", "Feuer", "Poesie", "Schifffahrt")],
        ("paaaarty", "Party"),
        ("cooooool", "cool"),
        ("sooo", "so"),
        ("schööön", "schön"),
    ],
)
def test_a_spelling_finds_the_word_that_was_meant(vectors, written, meant):
    assert Speller(vectors).read(["xqzt", written])[1] == (folded(meant), vectors.rank(meant))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("snowborden", ["Snowboarden"]),
        ("Adrenaliin", ["Adrenalin"]),
        ("Adrneailn", []),
        ("Adrenlain", ["Adrenalin"]),
        ("Adrenalyn", ["Adrenalin"]),
        ("Wüstentrekkingtour", ["Wüste", "Trekkingtour"]),
        ("strandferien", ["Strand", "Ferien"]),
        ("Geburtstagsdisco", ["Geburtstag", "Disco"]),
        ("xqzt", []),
        ("asdfghjkl", []),
        ("Party" * 50, []),
    ],
)
def test_typos_are_mended_and_compounds_split_but_junk_stays_junk(vectors, written, meant):
    assert [vectors.word(rank) for rank in Speller(vectors).guess(written)] == meant


def test_folding_joins_spellings():
    assert [folded(word) for word in ("WÜSTE", "Fußball", "Café", "Œuvre")] == ["wueste", "fussball", "cafe", "oeuvre"]


@pytest.mark.parametrize(
    "text", ["Ski\x00fahren", "Ski\xadfahren", "𝓢𝓴𝓲𝓯𝓪𝓱𝓻𝓮𝓷", "Skifahren https://party.example/disco mia@club.example"]
)
def test_invisible_marks_fancy_letters_and_addresses_do_not_matter(lexicon, text):
    assert lexicon.read([text]).rows.tolist() == lexicon.read(["Skifahren"]).rows.tolist()


def test_stop_words_weigh_nothing_and_frequent_words_less(lexicon):
    standard, dialect, frequent, rare = lexicon.read(["FÜR isch gibt Louvre"]).weights
    assert 0 == standard == dialect < frequent < 0.5 < rare <= 1


def test_filler_is_a_word_in_other_texts_and_where_it_is_a_keyword(vectors, lexicon):
    assert lexicon.read(["gewinnen"]).weights.all()
    assert not InformalLexicon(vectors, "de", ["Party"]).read(["gewinnen"]).weights.any()
    assert InformalLexicon(vectors, "de", ["gewinnen", "Weg"]).read(["Gewinnen weg"]).weights.all()


def test_english_stop_words_leave_content_words(tiny_vectors):
    lexicon = InformalLexicon(tiny_vectors, "en")
    assert [lexicon.ignores(word) for word in ("the", "computer", "home")] == [True, False, False]
    assert not InformalLexicon(tiny_vectors, "rm").ignores("the")
