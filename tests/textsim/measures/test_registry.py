"""What every measure in the table promises."""

import numpy as np
import pytest

from textsim import Assigner, Comparer, InputError, align
from textsim.measures.registry import MEASURES, check_measure
from textsim.vectors import models
from textsim.vectors.encoder import DEFAULT_ENCODER

TEXTS = [
    "Party Disco Party tanzen",
    "Snowboard Adrenalin Schnee",
    "Familie Heimat Garten",
    "Disco Party feiern Bier",
    "",
    "!!!",
]


@pytest.fixture(params=MEASURES)
def settings(request, tiny_file, monkeypatch):
    """A measure and its model. Whatever else it needs comes from the tiny vectors."""
    monkeypatch.setattr(models, "default_vectors", lambda language: tiny_file)
    name, vectors = request.param, tiny_file
    if name in ("esa", "skip-thought"):
        vectors = request.getfixturevalue(f"{name.replace('-', '_')}_file")
    if name == "encoder":
        vectors = DEFAULT_ENCODER
        monkeypatch.setattr(models, "SentenceEncoder", lambda _: request.getfixturevalue("encoder"))
    return {"measure": name, "vectors": vectors}


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_all_pairs_given_pairs_and_single_texts_agree(settings, preset):
    comparer = Comparer(**settings, preset=preset).fit(TEXTS)
    matrix = comparer.matrix(TEXTS)
    assert matrix.dtype == np.float32
    np.testing.assert_array_equal(np.isnan(matrix), np.maximum.outer(np.arange(6), np.arange(6)) >= 4)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-5)
    np.testing.assert_allclose(
        comparer.pairs(TEXTS, TEXTS[3:] + TEXTS[:3]), np.roll(matrix, 3, 1).diagonal(), atol=1e-5
    )
    rounding = 1e-5 if settings["measure"] in ("encoder", "skip-thought") else 0
    for text, row in zip(TEXTS, matrix, strict=True):
        np.testing.assert_allclose(comparer.matrix([text], TEXTS)[0], row, atol=rounding, rtol=0)
    assert comparer.matrix([], TEXTS).shape == (0, 6)
    assert comparer.matrix(TEXTS, []).shape == (6, 0)
    assert [place for place, _ in comparer.rank(TEXTS[0], TEXTS)][:2] == [0, 3]


def test_it_assigns_and_what_it_fitted_can_be_stored(settings, tiny_segmentation):
    segmentation = tiny_segmentation.overridden(**settings)
    fitted = Assigner(segmentation).fit(("c", text) for text in TEXTS)
    scores = fitted.score(TEXTS)
    assert scores.best.tolist() == [0, 1, 2, 0, -1, -1]
    assert (fitted.fitted is not None) == settings["measure"].startswith("tfidf")
    np.testing.assert_array_equal(Assigner(segmentation, fitted.fitted).score(TEXTS).scores, scores.scores)


def test_it_aligns(settings):
    source, target = "\n".join(TEXTS[:3]), "\n".join(TEXTS[2::-1])
    links = align(source, target, mode="unordered", lines=True, preset="paper", **settings)
    assert [(link.source, link.target) for link in links] == [((0,), (2,)), ((1,), (1,)), ((2,), (0,))]


def test_a_wrong_name_gets_the_nearest_one():
    with pytest.raises(InputError, match="did you mean 'jaccard'"):
        check_measure("jacard")


@pytest.mark.parametrize("name", ["esa", "skip-thought"])
def test_a_missing_model_names_the_command_that_makes_it(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MILIEU_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=f"milieu vectors train CORPUS --kind {name}"):
        Comparer(name)
