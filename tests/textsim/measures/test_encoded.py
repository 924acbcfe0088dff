from itertools import permutations

import numpy as np
import pytest

from textsim import InputError, similarity
from textsim.kernels.arrays import unit_rows
from textsim.lexicons.exact import Lexicon
from textsim.measures.encoded import Encoded, order_keywords
from textsim.vectors import encoder as encoders
from textsim.vectors.models import Models


def test_skip_thought_learns_the_topics_and_heeds_word_order(skip_thought_file):
    def score(a, b):
        return similarity(a, b, measure="skip-thought", vectors=skip_thought_file)

    assert score("Party Disco tanzen", "Bier Musik Festival") > score("Party Disco tanzen", "Ski Berge Schnee") + 0.3
    assert score("Party Schnee", "Schnee Party") < 0.95


def test_the_order_in_which_keywords_are_listed_does_not_matter(skip_thought_file):
    measure, lexicon = Encoded(Models("de", skip_thought_file).skip_thought), Lexicon(None)
    keywords = measure.prepare_keywords(lexicon, permutations(["Party", "Schnee", "Garten"]))
    assert np.ptp(measure.all_pairs(measure.read(lexicon, ["Disco Bier"]), keywords)) < 1e-6


def test_the_beam_search_finds_the_order_nearest_to_the_keywords_mean():
    vectors = {"a": [1, 0], "b": [0.8, 0.6], "c": [0, 1]}

    def encode(strings):  # Later words count for less.
        return unit_rows([sum(np.array(vectors[w]) * 0.5**i for i, w in enumerate(s.split())) for s in strings])

    every = [" ".join(order) for order in permutations("abc")]
    assert order_keywords("abc", encode)[0] == every[np.argmax(encode(every) @ encode("abc").mean(axis=0))]


def test_a_long_list_keeps_every_keyword():
    keywords = [f"k{number}" for number in range(45)]
    orders = order_keywords(keywords, lambda strings: unit_rows([[len(string), 9] for string in strings]))
    assert [sorted(order.split()) for order in orders] == [sorted(keywords)] * 3


def test_the_encoder_reads_a_long_text_to_its_end(encoder):
    start = "Wir tanzen auf der Party. " * 25
    one, other = encoder.encode([start + "Der Hund bellt laut. " * 20, start + "Es schneit am Berg. \ud800" * 20])
    assert one @ other < 0.95


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load the sentence encoder"):
        encoders.SentenceEncoder(str(tmp_path))


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setattr(encoders, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="extra `neural`"):
        encoders.SentenceEncoder()
