import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.textsim.conftest import write_word2vec
from textsim import InputError
from textsim.vectors.loading import load_vectors
from textsim.vectors.names import anchored, kind_of
from textsim.vectors.store import KEYED_VECTORS

VECTORS = {"Wüste": [3, 4, 0], "Null": [0, 0, 0], "Party": [0, 0, 2], "Kaputt": [np.nan, 1, 1]}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MILIEU_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def file(tmp_path):
    return write_word2vec(tmp_path / "words.vec", VECTORS)


def test_vectors_are_unit_rows_and_unusable_ones_are_left_out(file):
    vectors = load_vectors(file)
    assert vectors.words() == ["Wüste", "Party"]
    np.testing.assert_allclose(vectors.matrix[vectors.row("Wüste")], [0.6, 0.8, 0])
    assert [vectors.row(word) for word in ("Null", "Kaputt", "party", "", "\ud800")] == [-1] * 5


def test_every_format_gives_the_same_vectors_and_hash(file, tmp_path):
    from gensim.models import KeyedVectors

    keyed, text = KeyedVectors.load_word2vec_format(file), Path(file).read_bytes()
    keyed.save_word2vec_format(str(tmp_path / "binary.bin"), binary=True)
    keyed.save(str(tmp_path / "gensim.kv"), separately=["vectors"])
    (tmp_path / "glove.txt").write_bytes(text.partition(b"\n")[2])
    (tmp_path / "windows.txt").write_bytes(text.replace(b"\n", b"\r\n"))
    (tmp_path / "packed.vec.gz").write_bytes(gzip.compress(text))
    names = ["binary.bin", "gensim.kv", "glove.txt", "windows.txt", "packed.vec.gz"]
    assert {load_vectors(str(tmp_path / name)).hash for name in names} == {load_vectors(file).hash}


def test_fasttext_and_whole_gensim_models_load(tmp_path):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["Party", "Disco", "Bier"]] * 5, vector_size=4, bucket=10, workers=1)
    save_facebook_model(model, str(tmp_path / "fast.bin"))
    model.save(str(tmp_path / "whole.model"))
    for name in ("fast.bin", "whole.model"):
        vectors = load_vectors(str(tmp_path / name))
        np.testing.assert_allclose(vectors.matrix[vectors.row("Bier")], model.wv.get_vector("Bier", True), atol=1e-6)


def test_a_changed_file_is_read_again_and_has_another_hash(file):
    before = load_vectors(file)
    after = load_vectors(write_word2vec(Path(file), VECTORS | {"Party": [0, 2, 0]}))
    assert after.hash != before.hash
    assert after.matrix[after.row("Party")].tolist() == [0, 1, 0]


def test_the_converted_files_open_in_gensim(file):
    from gensim.models import KeyedVectors

    keyed = KeyedVectors.load(str(load_vectors(file).folder / KEYED_VECTORS), mmap="r")
    assert isinstance(keyed.vectors, np.memmap)
    np.testing.assert_allclose(keyed["Wüste"], [0.6, 0.8, 0])


def test_converted_vectors_load_without_gensim(file):
    load_vectors(file)
    script = f"import sys, textsim.vectors.loading as l; print(l.load_vectors({file!r}).row('Party'), *sys.modules)"
    row, *modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert row == "2"
    assert "gensim" not in modules


@pytest.mark.parametrize("content", [b"", b"Hallo Welt\n", b"3 2\na 1 2\n", b"\x80\x04cut", b"1 2\na 0 0\n", b"a\nb\n"])
def test_a_file_without_vectors_gets_one_line(tmp_path, content):
    (tmp_path / "bad.vec").write_bytes(content)
    with pytest.raises(InputError, match="vectors") as raised:
        load_vectors(str(tmp_path / "bad.vec"))
    assert "\n" not in str(raised.value)


def test_a_missing_file_and_a_damaged_cache_name_the_fix(file, tmp_path):
    with pytest.raises(InputError, match="no vector file"):
        load_vectors(str(tmp_path / "missing.kv"))
    (load_vectors(file).folder / "rows.npy").unlink()
    with pytest.raises(InputError, match="delete that folder"):
        load_vectors(file)


def test_names_stay_and_paths_start_at_the_folder(tmp_path):
    (tmp_path / "models/own").mkdir(parents=True)
    names = ["de_core_news_md", "sentence-transformers/LaBSE", "models/own", "models/new.kv", "wiki.esa"]
    found = [anchored(name, tmp_path) for name in names]
    assert found == names[:2] + [str(tmp_path / name) for name in names[2:]]
    assert [kind_of(name) for name in found] == ["words", "encoder", "encoder", "words", "esa"]
