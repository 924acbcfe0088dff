import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from tests.textsim.trained import corpus
from textsim import InputError, similarity, similarity_matrix
from textsim.vectors import esa
from textsim.vectors.models import Models


def test_esa_is_the_cosine_of_tfidf_weighted_concept_vectors(esa_file):
    texts = ["Party Party Disco xqzt", "Bier und Musik", "Schnee Garten"]
    counter = CountVectorizer().fit(corpus())
    idf = np.log(300 / (counter.transform(corpus()).toarray() > 0).sum(axis=0))

    def tfidf(strings):
        counts = counter.transform(strings).toarray()
        return np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0) * idf

    concepts = normalize(tfidf(texts) @ normalize(tfidf(corpus())).T)
    found = similarity_matrix(texts, measure="esa", vectors=esa_file)
    np.testing.assert_allclose(found, concepts @ concepts.T, atol=1e-5)


def test_it_relates_texts_that_share_no_word(esa_file):
    assert similarity("Party Disco", "Bier Musik", measure="esa", vectors=esa_file) > 0.3
    assert similarity("Party Disco", "Garten Kinder", measure="esa", vectors=esa_file) == 0


def test_a_streamed_index_keeps_each_words_strongest_concepts(tmp_path, monkeypatch):
    monkeypatch.setattr(esa, "CONCEPTS_A_WORD", 5)
    esa.build_index(corpus(), tmp_path / "whole.esa", 1)
    monkeypatch.setattr(esa, "_CHARACTERS_AT_ONCE", 1_000)
    esa.build_index(corpus(), tmp_path / "parts.esa", 1)
    whole, parts = (esa.EsaIndex(tmp_path / name).concepts.toarray() for name in ("whole.esa", "parts.esa"))
    np.testing.assert_array_equal(whole, parts)
    assert set((whole > 0).sum(axis=1)) == {5}


def test_the_index_is_part_of_the_hash(esa_file, tmp_path):
    esa.build_index(corpus()[:200], tmp_path / "other.esa", 1)
    one, other = Models("de", esa_file), Models("de", str(tmp_path / "other.esa"))
    assert (one.esa.hash, other.esa.hash) == (one.hash, other.hash)
    assert one.hash != other.hash


@pytest.mark.parametrize("content", [b"", b"words", b"PK\x03\x04cut"])
def test_a_damaged_index_says_how_to_make_it_again(tmp_path, content):
    (tmp_path / "bad.esa").write_bytes(content)
    with pytest.raises(InputError, match="milieu vectors train --kind esa"):
        esa.EsaIndex(tmp_path / "bad.esa")
