import numpy as np
import pytest

from tests.textsim import oracle
from textsim import Comparer
from textsim.measures import documents
from textsim.vectors import models

A = ["Party und Disco.", "Schnee in Berge.", "Xqzt.", "Bier mit Musik.", "Familie und Garten."]
B = ["Festival mit Musik.", "Ski und Snowboard."]


@pytest.fixture
def centroids(tiny_vectors):
    def of(sentences):
        rows = [[tiny_vectors.row(w) for w in s.strip(".").split() if w in tiny_vectors] for s in sentences]
        sums = np.array([tiny_vectors.matrix[own].sum(axis=0) for own in rows if own])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    return of


@pytest.mark.parametrize(("name", "formula"), [("norm", oracle.spectral_norm), ("radius", oracle.spectral_radius)])
def test_the_formula_runs_over_the_sentences_centroids(name, formula, tiny_file, centroids):
    found = Comparer(f"sentence-spectral-{name}", "paper", tiny_file).pairs([" ".join(A)], [" ".join(B)])
    assert found[0] == pytest.approx(formula(centroids(A), centroids(B)), abs=1e-5)


def test_past_the_limit_neighbouring_sentences_share_a_row(tiny_file, centroids, monkeypatch):
    monkeypatch.setattr(documents, "MAX_ROWS", 2)
    monkeypatch.setattr(documents, "_SENTENCES_AT_ONCE", 2)
    pooled = [centroids(A[:3]).sum(axis=0), centroids(A[3:]).sum(axis=0)]
    found = Comparer("sentence-spectral-norm", "paper", tiny_file).pairs([" ".join(A)], [" ".join(B)])
    assert found[0] == pytest.approx(oracle.spectral_norm(pooled, centroids(B)), abs=1e-5)


def test_a_named_sentence_model_supplies_the_vectors(skip_thought_file, tiny_file, monkeypatch):
    monkeypatch.setattr(models, "default_vectors", lambda language: tiny_file)
    encode = models.Models("de", skip_thought_file).skip_thought.encode
    found = Comparer("sentence-spectral-norm", vectors=skip_thought_file).pairs([" ".join(A[:2])], [" ".join(B)])
    assert found[0] == pytest.approx(oracle.spectral_norm(encode(A[:2]), encode(B)), abs=1e-5)
