import math

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering

from tests.textsim.conftest import write_word2vec
from textsim import Comparer, InputError, comparison, distance_matrix, similarity

TEXTS = ["Party Disco Bier", "Disco Bier tanzen", "Schnee Berge Ski", "Ski Berge Snowboard", "!!!"]


def test_the_default_sees_meaning_and_spelling(german):
    def score(a, b):
        return similarity(a, b, vectors=german)

    assert score("Der Anwalt betritt das Gericht", "Ein Verteidiger vor dem Richter") > 0.15
    assert score("Der Anwalt betritt das Gericht", "Ein Kind isst eine Banane") < 0.1
    assert score("WÜSTE", "Wueste") == pytest.approx(1, abs=1e-5)
    assert score("Ich bin es", "Ich bin es") == pytest.approx(1, abs=1e-5)
    assert math.isnan(score("Party", "!!!"))


@pytest.mark.parametrize("measure", [None, "spectral-norm", "overlap", "manhattan"])
def test_distances_go_straight_into_scikit_learns_clustering(measure, tiny_file):
    distances = distance_matrix(TEXTS, measure=measure, vectors=tiny_file)
    assert (distances == distances.T).all()
    assert distances.min() == distances.diagonal().max() == 0
    labels = AgglomerativeClustering(3, metric="precomputed", linkage="average").fit_predict(distances)
    assert labels[0] == labels[1] != labels[2] == labels[3] != labels[4]


def test_a_distance_ranks_the_nearest_first_and_the_unscorable_last():
    ranked = Comparer("euclidean").rank("Ski Berge Snowboard", TEXTS[::-1])
    assert ranked[:2] == [(1, 0), (2, pytest.approx(np.sqrt(2 / 3)))]
    assert ranked[-1][0] == 0


def test_work_in_parts_equals_work_at_once(monkeypatch):
    comparer = Comparer("tfidf")
    matrix, pairs = comparer.matrix(TEXTS), comparer.pairs(TEXTS, TEXTS[1:] + TEXTS[:1])
    monkeypatch.setattr(comparison, "_TEXTS_AT_ONCE", 2)
    np.testing.assert_array_equal(comparer.matrix(TEXTS), matrix)
    np.testing.assert_array_equal(comparer.pairs(TEXTS, TEXTS[1:] + TEXTS[:1]), pairs)


def test_two_texts_alone_weigh_all_words_the_same():
    assert similarity(*TEXTS[:2], measure="tfidf") == pytest.approx(2 / 3)


def test_a_changed_vector_file_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setenv("MILIEU_CACHE", str(tmp_path / "cache"))
    for vector, expected in [([1, 0], 1), ([30, 40], 0.6)]:
        file = write_word2vec(tmp_path / "own.vec", {"a": [1, 0], "b": vector})
        assert similarity("a", "b", preset="paper", vectors=file) == pytest.approx(expected)


def test_pairs_need_as_many_texts_on_each_side():
    with pytest.raises(InputError, match="as many"):
        Comparer("dice").pairs(TEXTS, TEXTS[:1])


def test_a_named_index_that_the_measure_would_ignore_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"jaccard does not use the esa model .*: take the measure `esa`"):
        Comparer("jaccard", vectors=str(tmp_path / "own.esa"))
