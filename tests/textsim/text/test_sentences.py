import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Am 3. Juni kam z. B. Dr. Meier mit 5 Mio. Euro.", "Das war im 19. Jahrhundert."],
        ["»Nein!« rief er.", "»Niemals.«"],
        ["«Nein!» rief er.", "«Niemals.»", "Sie schwieg."],
        ["„Nein!“, rief er.", "„Niemals.“", '"Was?" fragte Dupin.'],
        ["»Ich gehe.", "Du bleibst.", "Wir sehen uns.«", "Sie nickte."],
        ["Er sagte: „Komm.", "Niemand schloss das Zitat.", "Dann kam „Faust“ an die Reihe."],
        ["Zu ihrem 100. Geburtstag kam er.", "Das war 1984.", "Er wurde 3.", "Das war gut."],
        ["Im 19. und 20. Jahrhundert las man E. A. Poe.", "Ende 18. Jahrhundert noch nicht."],
        [
            "Ich freue mich.",
            "Das ist nicht seine Art.",
            "Er isst, was er mag.",
            "Otto trägt Bart.",
            "Anna mag Jan.",
            "Gut.",
        ],
        ["Ich sah Franz.", "Otto sah Max.", "Anna liest max. 5 franz. Bücher."],
        ["Nach Art. 5 gilt ab Jan. 2020 u.a. Folgendes.", "Es steht auf Seite 12.", "Meier las es zum 2. Mal."],
        ["Wir feierten Annas 30. Geburtstag.", "Frl. Kunz kam in 2. Klasse.", "Sie aß Obst usw.", "Dann ging sie."],
        ["Der Turm steht noch.[1]", "Die Mauer fiel.[2]", "Das Tor blieb.¹", "Es rostet.12", "Niemand weiß es."],
        ["Er kam _nie wieder._", "Sie wartete.--", ">Komm heim!<", "{Der Brief fehlt.", "Er ist weg.}", "Ende."],
        ["Er wählt die SPD.", "Meier wohnt an der Bahnhofstr. 5 in St. Gallen.", "Nun ... er schwieg."],
        ["1. Kapitel.", "Ach! wie schön.", "(Es regnete.)", "Wie geht's?"],
    ],
)
@pytest.mark.parametrize("width", [12, 30, 1000])
def test_german_sentences_are_found_wherever_the_lines_wrap(sentences, width):
    assert split_sentences(textwrap.fill(" ".join(sentences), width, break_long_words=False)) == sentences


def test_french_quotes_stay_with_their_sentence():
    sentences = ["« Non ! » dit-il.", "M. Dupin est là.", "« Jamais. »", "Fin."]
    assert split_sentences(" ".join(sentences), "fr-CH") == sentences


def test_an_empty_line_ends_a_heading():
    assert split_sentences("Erstes Kapitel\r\n \r\nEs war\r\nNacht.") == ["Erstes Kapitel", "Es war Nacht."]


def test_a_heading_stands_alone_where_each_line_is_a_paragraph():
    assert split_sentences("Erstes Kapitel\n" + "Es war Nacht. " * 20) == ["Erstes Kapitel"] + ["Es war Nacht."] * 20


@pytest.mark.parametrize("last", ["Dann kam er zurück.", "Schließlich kam er spät in der Nacht wieder zurück."])
def test_a_heading_stands_alone_between_short_lines(last):
    lines = ["Er ging nach Hause.", "6. Kapitel", last]
    assert split_sentences("\n".join(lines)) == lines


def test_other_languages_keep_their_abbreviations_and_stops():
    assert split_sentences("Mr. Poe met Dr. Lee. They left.", "en") == ["Mr. Poe met Dr. Lee.", "They left."]
    assert split_sentences("下雨了。「走吧！」好。", "zh") == ["下雨了。", "「走吧！」", "好。"]


@pytest.mark.parametrize(
    ("wrapped", "whole"),
    [
        ("Der Leucht-\nturm und die Wasser\xad\nmühle", "Der Leuchtturm und die Wassermühle"),
        ("Er mag Hip-\r\nHop", "Er mag Hip-Hop"),
        ("Am Ein-\nund Ausgang, am Ein- und\nAusgang", "Am Ein- und Ausgang, am Ein- und Ausgang"),
        ("Ein deutsch-\nfranzösisches, deutsch-französisches", "Ein deutsch-französisches, deutsch-französisches"),
    ],
)
def test_a_word_broken_at_a_line_end_is_whole(wrapped, whole):
    assert split_sentences(wrapped) == [whole]


def test_a_long_paragraph_splits_like_a_short_one():
    sentences = ["»Nein!« rief Dr. Meier im 19. Jahrhundert.", "»Niemals.«", "Es wurde still."] * 2000
    assert split_sentences(" ".join(sentences)) == sentences


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(alphabet='Aaü1 .!?»«"()\n\x0b\x00…。👍'))
def test_no_character_is_lost_and_no_sentence_is_empty(text):
    sentences = split_sentences(text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentences)
