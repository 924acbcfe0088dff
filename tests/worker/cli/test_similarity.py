import pytest

from tests.commands import milieu


def similarity(*arguments, **options):
    return milieu("similarity", *arguments, "--format", "jsonl", **options)


def test_two_texts_give_the_measure_and_the_score():
    assert similarity("a b c", "b c d e", "--measure", "jaccard").rows == [{"measure": "jaccard", "score": 0.4}]


def test_the_presets_name_what_they_used(vectors_file):
    rows = [similarity("Party", "Party", "--vectors", vectors_file, *more).rows[0] for more in ([], ["--preset=paper"])]
    assert [(row["measure"], round(row["score"], 4)) for row in rows] == [("default", 1), ("spectral-norm", 1)]


def test_files_are_compared_by_their_content(tmp_path):
    (tmp_path / "a.txt").write_text("Wüste und Meer", "cp1252")
    assert similarity(tmp_path / "a.txt", "-", "--measure=overlap", stdin="Meer Wüste").rows[0]["score"] == 2
    assert "cannot read" in similarity(tmp_path / "missing.txt", "Meer", "--measure=overlap", status=2).err


def test_each_row_of_a_file_of_pairs_is_scored_or_said_not_to_be(tmp_path):
    (tmp_path / "pairs.csv").write_text("id;Text A;Text B\n007;a b;b c\n8;a;!!!\n")
    result = similarity("--pairs", tmp_path / "pairs.csv", "--measure=dice")
    assert [(row["id"], row["score"]) for row in result.rows] == [("007", 0.5), ("8", None)]
    assert "No score for 1 pair" in result.err


@pytest.mark.parametrize("measure", ["cosine", "manhattan"])
def test_ranking_puts_the_nearest_first(tmp_path, measure):
    (tmp_path / "answers.csv").write_text("id,text\nx,Bier\ny,ein Ort im Speicher\nz,ein Ort\n")
    rows = similarity("ein Ort im Speicher", "--rank", tmp_path / "answers.csv", "--top=2", "--measure", measure).rows
    assert [(row["rank"], row["id"]) for row in rows] == [(1, "y"), (2, "z")]


def test_a_corpus_supplies_the_idf(tmp_path):
    (tmp_path / "corpus.txt").write_text("der Hund\nder Baum\n")
    alone = similarity("der Hund", "der Baum", "--measure=tfidf")
    assert (alone.rows[0]["score"], "--corpus" in alone.err) == (0.5, True)
    assert (
        similarity("der Hund", "der Baum", "--measure=tfidf", "--corpus", tmp_path / "corpus.txt").rows[0]["score"] == 0
    )


@pytest.mark.parametrize("arguments", [[], ["a"], ["a", "--pairs=p.csv"], ["a", "b", "--rank=r.csv"]])
def test_a_wrong_mix_of_arguments_lists_the_right_ones(arguments):
    assert "give two texts" in similarity(*arguments, status=2).err
