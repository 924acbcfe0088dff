import pytest

from tests.textsim.conftest import TOPICS
from tests.textsim.trained import corpus
from textsim import InputError
from textsim.vectors.loading import load_vectors
from textsim.vectors.training import Training, train


@pytest.mark.parametrize("kind", ["skip-gram", "cbow", "fasttext"])
def test_words_of_one_topic_become_neighbours(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("MILIEU_CACHE", str(tmp_path / "cache"))
    assert train(corpus() * 8, tmp_path / "own.kv", Training(kind=kind, dimensions=12, epochs=10)) == 30
    neighbours = load_vectors(str(tmp_path / "own.kv")).neighbours("Schnee", 4)
    assert {word for word, _ in neighbours} < set(TOPICS["freestyle"].split())


@pytest.mark.parametrize(("kind", "name"), [("cbow", "a.kv"), ("esa", "a.esa"), ("skip-thought", "a.skip")])
def test_too_little_text_leaves_the_old_model_alone(kind, name, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="--min-count"):
        train(["Hallo Welt"], tmp_path / name, Training(kind=kind))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


def test_a_corpus_that_fails_in_a_later_pass_stops_the_training(tmp_path):
    class Vanishing:
        passes = 0

        def __iter__(self):
            self.passes += 1
            if self.passes > 2:
                raise InputError("the corpus is gone")
            return iter(corpus())

    with pytest.raises(InputError, match="is gone"):
        train(Vanishing(), tmp_path / "own.kv", Training())


def test_the_ending_must_fit_the_kind(tmp_path):
    with pytest.raises(InputError, match=r"ends in \.esa"):
        train(corpus(), tmp_path / "index.kv", Training(kind="esa"))
