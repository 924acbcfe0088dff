from hypothesis import given, settings
from hypothesis import strategies as st

from textsim.vocabulary import Vocabulary
from textsim.words import split_words


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text() | st.text("aAü\u0308 -\x00\ud800"), max_size=6))
def test_numbers_stand_for_the_words_that_splitting_finds(strings):
    vocabulary = Vocabulary()
    ids, offsets = vocabulary.number(strings)
    words, expected_offsets = split_words(strings)
    assert [vocabulary.words[number] for number in ids] == words
    assert vocabulary.words == list(dict.fromkeys(words))
    assert offsets.tolist() == expected_offsets.tolist()


def test_words_keep_their_numbers_while_the_table_grows():
    vocabulary, words = Vocabulary(), [chr(0x4E00 + number) for number in range(5_000)]
    vocabulary.number(words[:100])
    assert vocabulary.number([" ".join(words), *words])[0].tolist() == [*range(5_000)] * 2
