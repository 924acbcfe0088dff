import pytest

from tests.commands import milieu
from tests.textsim.conftest import TOPICS
from tests.textsim.trained import corpus


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    monkeypatch.setenv("MILIEU_CACHE", str(tmp_path / "cache"))
    (tmp_path / "a.txt").write_text("\n".join(corpus() * 8), "utf-8")
    (tmp_path / "b.csv").write_text("id,Antwort\n" + "1,Schlitteln Schnee Ski Berge\n" * 30, "utf-8")
    return tmp_path / "a.txt", tmp_path / "b.csv"


def test_a_word_from_a_second_corpus_gets_its_neighbours(corpora, tmp_path):
    own = tmp_path / "own.kv"
    assert "31 words from 2,430 documents" in milieu("vectors", "train", *corpora, "-o", own, "--dimensions=12").out
    assert "31 words, 12 dimensions" in milieu("vectors", "get", own).out
    rows = milieu("vectors", "neighbours", "Schlitteln", "-n", 3, "--vectors", own, "--format=jsonl").rows
    assert len({row["word"] for row in rows} & set(TOPICS["freestyle"].split())) == 3
    assert "did you mean 'Schlitteln'" in milieu("vectors", "neighbours", "Schliteln", "--vectors", own, status=2).err


def test_the_command_that_a_missing_index_names_makes_it(corpora):
    compare = ("similarity", "Party", "Disco", "--measure=esa", "--format=jsonl")
    command = milieu(*compare, status=2).err.split("`")[1].split()[1:]
    milieu(*(corpora[0] if word == "CORPUS" else word for word in command))
    assert milieu(*compare).rows[0]["score"] > 0


def test_mistakes_are_named_before_any_training(corpora, tmp_path):
    assert "add -o" in milieu("vectors", "train", corpora[0], status=2).err
    assert "no corpus" in milieu("vectors", "train", tmp_path / "none.txt", "-o", tmp_path / "a.kv", status=2).err
    assert "no default vectors" in milieu("vectors", "get", "--language=rm", status=2).err
