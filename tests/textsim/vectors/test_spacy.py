"""The hub is a stand-in on loopback that serves a made-up model in spaCy's layout."""

import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgpack
import numpy as np
import pytest

from textsim import InputError
from textsim.vectors import spacy
from textsim.vectors.loading import load_vectors

NAME = "xx_core_news_md"
ROWS = {"Wüste": 0, "Party": 1, "Gartenparty": 1, "Null": 2}


def model_files():
    matrix = io.BytesIO()
    np.save(matrix, np.array([[3, 4], [0, 2], [0, 0]], np.float32))
    return {
        "vectors": matrix.getvalue(),
        "strings.json": json.dumps([*sorted(ROWS), "no vector"]).encode(),
        "key2row": msgpack.packb({spacy.murmur_hash(word.encode()): row for word, row in ROWS.items()} | {7: 0}),
    }


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = self.server.files.get(self.path.removeprefix(f"/spacy/{NAME}/resolve/").partition("/vocab/")[2])
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", f'"{hashlib.sha256(body or b"").hexdigest()}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.server.downloads.append(self.path.rpartition("/")[2])
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    from huggingface_hub import constants

    def offline(name, scratch):
        raise ConnectionError("no route\nto anywhere")

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.downloads = model_files(), []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(spacy, "_from_conda_forge", offline)
        monkeypatch.setenv("MILIEU_CACHE", str(tmp_path / "cache"))
        yield server
        server.shutdown()


def test_vectors_come_from_the_hub_once(hub):
    vectors = load_vectors(NAME)
    assert {word: vectors.row(word) for word in vectors.words()} == {"Wüste": 0, "Party": 1, "Gartenparty": 1}
    np.testing.assert_allclose(vectors.matrix[0], [0.6, 0.8])
    assert load_vectors(NAME).hash == vectors.hash
    assert sorted(hub.downloads) == ["key2row", "strings.json", "vectors"]
    assert [path.name for path in vectors.folder.iterdir() if path.is_dir()] == ["ranks-1"]  # No download is left.


def test_conda_forge_comes_first(hub, monkeypatch):
    def package(name, scratch):
        for file, content in model_files().items():
            (scratch / file).write_bytes(content)
        return scratch

    monkeypatch.setattr(spacy, "_from_conda_forge", package)
    assert "Party" in load_vectors(NAME)
    assert hub.downloads == []


def test_another_release_of_a_known_model_is_refused(hub, monkeypatch):
    monkeypatch.setitem(spacy._HASHES, NAME, "0123456789abcdef")
    with pytest.raises(InputError, match=r"Hugging Face: it has other vectors than release 3\.8\.0"):
        load_vectors(NAME)


def test_when_both_fail_one_line_names_both_and_a_later_try_works(hub):
    hub.files["vectors"] = b"<html>Please log in</html>"
    with pytest.raises(InputError, match=r"^cannot download .*conda-forge: no route; Hugging Face: .*file$"):
        load_vectors(NAME)
    hub.files = model_files()
    assert "Party" in load_vectors(NAME)


def test_the_real_model_has_its_words(german):
    vectors = load_vectors(german)
    assert vectors.hash.startswith(spacy._HASHES[german])
    assert len(vectors) > 499_000  # Each of them was found by its hash.
    party, disco, tax = (vectors.matrix[vectors.row(word)] for word in ("Party", "Disco", "Steuererklärung"))
    assert party @ disco > party @ tax + 0.2
