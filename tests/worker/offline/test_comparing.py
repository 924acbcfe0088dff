import json

import pytest

from tests.commands import milieu
from tests.textsim.conftest import TOPICS
from tests.textsim.trained import corpus
from textsim.evaluation.crossvalidation import _folds
from textsim.measures.registry import MEASURES
from textsim.vectors import encoder

MILIEUS = list(TOPICS)[:3]


@pytest.fixture
def evaluate(tmp_path, vectors_file, monkeypatch):
    """Sixty answers in two contests. Every label of the second contest is wrong."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MILIEU_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    rows = [f"{n // 45},{text},{MILIEUS[(n // 5 + n // 45) % 3]}" for n, text in enumerate(corpus()[:60])]
    (tmp_path / "answers.csv").write_text("\n".join(["contest,text,label", *rows]), "utf-8")
    lists = "\n".join(f"{name} = {TOPICS[name].split()[:3]}" for name in MILIEUS)
    (tmp_path / "s.toml").write_text(f"name = 's'\nvectors = '{vectors_file}'\n[milieus]\n{lists}", "utf-8")
    return lambda *more, **options: milieu(
        "evaluate", "answers.csv", "-s", "s.toml", "--format=jsonl", *more, **options
    )


def cells(result):
    return {(cell["row"], cell["column"]): cell["value"] for cell in result.rows}


def test_all_measures_get_a_row_and_the_figure_is_drawn(evaluate, tmp_path):
    result = evaluate("--measures", "all")
    table = cells(result)
    assert [row for row, column in table if column == "accuracy"] == ["random", "default", *MEASURES]
    assert [table["spectral-norm", column] for column in ("contest 0", "contest 1", "accuracy")] == [1, 0, 0.75]
    assert table["random", "accuracy"] == pytest.approx(1 / 3, abs=1e-4)
    assert table["jaccard", "seconds"] > 0
    assert table["esa", "accuracy"] is None
    assert "--kind esa" in result.err
    assert (tmp_path / "spectral-vs-centroid.png").read_bytes().startswith(b"\x89PNG")


def test_a_measure_asked_for_by_name_must_run(evaluate):
    assert "--kind esa" in evaluate("--measures", "dice, esa", status=2).err
    assert "did you mean 'dice'" in evaluate("--measures", "dise", status=2).err


def test_the_svm_is_cross_validated_beside_the_default(evaluate):
    table = cells(evaluate("--svm"))
    assert all(0.5 < table[method, "all labels"] <= 0.85 for method in ("default", "svm", "svm+rbf"))
    assert 0 <= table["all labels", "negative share of the spectrum"] < 0.5


def test_no_fold_trains_on_a_text_that_it_tests():
    texts = [f"text {number % 30}" for number in range(90)]
    folds = list(_folds(texts, {place: "ab"[place % 2] for place in range(90)}, 4))
    assert sorted(place for _, test in folds for place in test) == list(range(90))
    for train, test in folds:
        assert sorted(place % 2 for place in train) == [0] * 4 + [1] * 4
        assert not {texts[place] for place in train} & {texts[place] for place in test}


def test_measures_are_compared_on_an_alignment(tmp_path, vectors_file):
    (tmp_path / "a.txt").write_text("Party Disco\nSchnee Berge\n")
    (tmp_path / "b.txt").write_text("Ski Snowboard\nBier Musik\n")
    (tmp_path / "gold.jsonl").write_text("\n".join(json.dumps({"source": [n], "target": [1 - n]}) for n in range(2)))
    files = (tmp_path / "a.txt", tmp_path / "b.txt", "--gold", tmp_path / "gold.jsonl", "--vectors", vectors_file)
    options = ("--lines", "--unordered", "--preset=paper", "--measures=centroid,jaccard", "--format=jsonl")
    table = cells(milieu("evaluate", *files, *options))
    assert (table["random", "accuracy"], table["centroid", "accuracy"]) == (0.5, 1)
    assert table["jaccard", "accuracy"] < 1
