import unicodedata
from itertools import groupby, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from textsim.text.words import Vocabulary, capitalised, split_words, words_of


def test_words_are_runs_of_letters():
    assert words_of("Party!👍🏿 Hip-Hop, 3x Wu\u0308ste_2 \ud800é") == ["Party", "Hip", "Hop", "x", "Wüste", "é"]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=20) | st.text("aAü\u0308 -\x00\ud800"), max_size=5))
def test_a_batch_splits_like_each_of_its_strings(strings):
    words, offsets = split_words(strings)
    runs = [groupby(unicodedata.normalize("NFC", string), str.isalpha) for string in strings]
    expected = [["".join(run) for is_word, run in own if is_word] for own in runs]
    assert [words[start:end] for start, end in pairwise(offsets)] == expected


def test_words_keep_their_numbers_while_the_table_grows():
    vocabulary, words = Vocabulary(), [chr(0x4E00 + number) for number in range(5_000)]
    vocabulary.split(words[:100])
    assert vocabulary.split([" ".join(words), *words]).word_ids.tolist() == [*range(5_000)] * 2
    assert vocabulary.words == words


def test_capitalising_leaves_the_other_letters():
    assert [capitalised(word) for word in ("über", "iPhone", "DJ")] == ["Über", "IPhone", "DJ"]
