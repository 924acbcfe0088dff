import numpy as np

import textsim
from tests.textsim.alignment.renderings import SOURCE, TARGET, linked, one_to_one
from textsim.vectors import quantised
from textsim.vectors.encoder import SentenceEncoder

TEXTS = [*SOURCE, *TARGET, "Party", "Schnee", " Disco "]


def test_integers_give_nearly_the_vectors_of_floats_and_the_same_hash(encoder, monkeypatch):
    monkeypatch.setattr(quantised, "quantise", lambda model: None)
    monkeypatch.setattr("textsim.vectors.encoder._load_once", textsim.vectors.encoder._load)
    plain = SentenceEncoder(encoder.name)
    assert np.vecdot(encoder.encode(TEXTS), plain.model.encode(TEXTS, normalize_embeddings=True)).min() > 0.995
    assert plain.hash == encoder.hash

    del plain.hash
    plain.model[1] = type(plain.model[1])(384, "cls")
    assert plain.hash != encoder.hash


def test_a_vector_does_not_depend_on_its_batch(encoder):
    np.testing.assert_allclose(encoder.encode(TEXTS), [encoder.encode([text])[0] for text in TEXTS], atol=1e-6)


def test_a_static_model_compares_and_aligns(encoder, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    table = encoder.model[0].auto_model.get_input_embeddings().weight.detach()[:, :96].clone()
    SentenceTransformer(modules=[StaticEmbedding(encoder.model.tokenizer, table)]).save(str(tmp_path))
    static = SentenceEncoder(str(tmp_path))
    assert static.hash != encoder.hash
    assert static.count_tokens(["Party", "xqzt"]) == encoder.count_tokens(["Party", "xqzt"])
    long = "Der Hund bellt. " * 200
    assert textsim.similarity(long, "Der Hund bellt.", measure="encoder", vectors=str(tmp_path)) > 0.999
    for mode in "ordered", "unordered":
        found = linked(SOURCE, [f"Und {line}" for line in SOURCE], vectors=str(tmp_path), mode=mode)
        assert found == one_to_one(range(12), range(12))
