from textsim.lexicons.exact import Lexicon, PaperLexicon


def test_unknown_words_and_zero_vectors_are_skipped_and_repeats_kept(tiny_vectors):
    texts = Lexicon(tiny_vectors).read(["Party xqzt Null Party", "", "party"])
    assert texts.rows.tolist() == [tiny_vectors.row("Party")] * 2
    assert texts.offsets.tolist() == [0, 2, 2, 2]
    assert texts.known().tolist() == [True, False, False, True, False]


def test_the_paper_reads_an_answer_as_written_and_with_capitals(tiny_vectors):
    written, capitals = PaperLexicon(tiny_vectors).readings(["party feiern"])
    assert written.rows.tolist() == [tiny_vectors.row("feiern")]
    assert capitals.rows.tolist() == [tiny_vectors.row("Party"), tiny_vectors.row("Feiern")]
    assert capitals.words(0) == ["party", "feiern"]
