"""Whether any milieu fits, with real German vectors."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.textsim.youth import TEXTS, youth
from textsim import Assigner


@pytest.fixture(params=["youth_assigner", "adapted_assigner"])
def verdicts(request):
    assigner = request.getfixturevalue(request.param)
    return lambda *texts: list(assigner.decide(assigner.score(texts), [""] * len(texts), {}))


@pytest.mark.parametrize(
    ("text", "milieu"),
    [
        ("Bloss keine Party, lieber ins Museum", "postmodern"),
        ("Kein Luxus, kein Geld, nur Familie", "conservative"),
        ("Kein Museum, keine Kirche, nur feiern", "hedonists"),
        ("Ich hasse Disco und Clubs", "special"),
        ("Alles ausser Snowboarden", "special"),
        ("Ich will nicht feiern", "special"),
        ("Party isch nüt für mich", "special"),
        ("I don't like techno", "special"),
        ("Nichts geht über Party", "hedonists"),
        ("Nie ohne mein Snowboard", "freestyle"),
        ("Nicht nur Theater, auch Oper", "postmodern"),
        ("🏂🏽🏄", "freestyle"),
        ("🍻🎉", "hedonists"),
        ("Party!👍🏿", "hedonists"),
        ("Party 👎", "special"),
        ("Je voudrais aller à la plage avec mes amis", "special"),
        ("Andare al mare con gli amici", "special"),
        ("Faire du snowboard avec mes amis", "freestyle"),
        ("Der Drucker ist kaputt", "special"),
        ("go chlättere", "freestyle"),
    ],
)
def test_one_answer_alone_gets_its_verdict(verdicts, text, milieu):
    assert verdicts(text)[0].milieu == milieu


def test_each_keyword_alone_fits(verdicts, youth_assigner):
    keywords = [word for words in youth_assigner.segmentation.milieus.values() for word in words]
    assert [word for word, row in zip(keywords, verdicts(*keywords), strict=True) if row.status != "assigned"] == []


def test_no_quota_is_filled(youth_assigner):
    good = youth_assigner.assign([f"Snowboard und Surfen {'!' * number}" for number in range(50)] + ["Party"] * 50)
    bad = youth_assigner.assign([f"Der Drucker ist kaputt {'!' * number}" for number in range(100)])
    assert ({row.status for row in good}, {row.status for row in bad}) == ({"assigned"}, {"below_threshold"})
    assert {row.threshold for row in good + bad} == {youth_assigner.threshold}


def test_what_exports_write_reads_as_what_was_meant(verdicts):
    escaped, twice, plain = verdicts("Gem&auml;lde &amp; B&uuml;cher", "Gem&amp;auml;lde, Bücher", "Gemälde & Bücher")
    assert escaped.scores == twice.scores == plain.scores != {}
    assert {row.status for row in verdicts("NA", "NULL", "NaN", "n/a")} == {"unscorable"}


def test_french_and_italian_are_marked_and_their_function_words_are_no_evidence(verdicts):
    texts = [
        "Le snowboard et le ski",
        "Techno con gli amici",
        "Surfen in La Palma",
        "i wott a d Party",
        "Chili con Carne essen",
    ]
    found = verdicts(*texts)
    assert [row.foreign for row in found] == [True, True, False, False, False]
    assert not {"et", "le", "la", "con"} & {word.lower() for row in found for word in row.evidence}


def test_confidence_is_higher_for_a_clear_answer_and_missing_where_there_is_none(german, verdicts):
    clear, torn, empty = verdicts("Snowboard in der Halfpipe", "Museum Kirche Villa", "")
    assert 1 > clear.confidence > torn.confidence + 0.15
    assert torn.confidence >= 1 / 5
    assert empty.confidence is None
    assert Assigner(youth(german, preset="paper")).assign(["Party"])[0].confidence is None


def test_negation_can_be_turned_off_for_lists_of_topics(german):
    topics = Assigner(youth(german).model_copy(update={"negation": False}))
    assert topics.assign(["keine Party"])[0].milieu == "hedonists"


def test_a_phrase_is_one_keyword(german):
    milieus = {
        "now": ("Leben im Hier und Jetzt", "keine Regeln", "Party"),
        "home": ("Zeit mit der Familie", "ins Grüne", "Garten"),
    }
    expected = {
        "leben im hier und jetzt!": "now",
        "Es gibt keine Regeln": "now",
        "Zeit mit meiner Familie": "home",
        "das Grüne": "home",
        "Leben": "special",
        "Regeln": "special",
        "Keine. Regeln": "special",
    }
    found = Assigner(youth(german).model_copy(update={"milieus": milieus})).assign(list(expected))
    assert {text: row.milieu for text, row in zip(expected, found, strict=True)} == expected
    assert found[1].evidence == ["keine Regeln"]


def test_an_explicit_quantile_brings_the_quota_back(german):
    found = Assigner(youth(german).model_copy(update={"quantile": 0.1})).assign(TEXTS)
    scores = [row.score for row in found if row.score is not None]
    assert {row.threshold for row in found} == {np.float32(np.quantile(scores, 0.1))}


PIECES = [
    "nicht",
    "keine",
    "ohne",
    "hasse",
    "und",
    "Party",
    "Street",
    "Parade",
    "Hip-",
    "Hop",
    "lieber",
    "als",
    "dass",
    "la",
]
PIECES += [
    *" ,.?:\n'&",
    " ",
    " ",
    "🏂",
    "\u200d",
    "🏽",
    "🇨🇭",
    "&amp;",
    "&#0;",
    "&#xD800;",
    "\ud800",
    "ﷺ",
    "ͺ",
    "İ",
    "www.",
]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map(" ".join) | st.text(), max_size=4)
)
def test_any_text_gets_the_same_verdict_in_any_batch(adapted_assigner, texts):
    together, alone = adapted_assigner.score(texts), [adapted_assigner.score([text]) for text in texts]
    for name in ("scores", "confidence", "held", "foreign"):
        for row, single in zip(getattr(together, name), alone, strict=True):
            np.testing.assert_array_equal(row, getattr(single, name)[0])
