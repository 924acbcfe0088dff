"""Word vectors by name or from a file, converted on first use."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from textsim.errors import InputError
from textsim.files.cache import build_once, cache_folder
from textsim.vectors.names import is_spacy_model
from textsim.vectors.store import WordVectors, write_vectors

_BYTES_WORTH_HASHING = 16 * 2**20
_PICKLE = b"\x80"
_FASTTEXT = (793712314).to_bytes(4, "little")


def load_vectors(vectors: str) -> WordVectors:
    """Open word vectors, after downloading or converting them into the cache if this is their first use.

    Args:
        vectors: The name of a spaCy model, or the path of a word2vec, fastText, GloVe or gensim file.

    Raises:
        InputError: The model cannot be downloaded, the file cannot be read, or the cache cannot be written.
    """
    home = cache_folder() / "vectors"
    if is_spacy_model(vectors):
        return _open(build_once(home / vectors, lambda folder: _download(vectors, folder)))
    path = Path(vectors).expanduser().absolute()
    if not path.is_file():
        raise InputError(
            f"there is no vector file {path}: name a file, a model such as de_core_news_lg, "
            "or make one with `milieu vectors train`"
        )
    return _open(build_once(home / f"{path.name[:100]}-{_stamp(path)}", lambda folder: _convert(path, folder)))


def _open(folder: Path) -> WordVectors:
    """Reuse the vectors that an earlier call mapped into memory, unless the folder has changed since."""
    return _opened(folder, folder.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _opened(folder: Path, _changed: int) -> WordVectors:
    return WordVectors(folder)


def _download(name: str, folder: Path) -> None:
    from textsim.vectors.spacy import download_model

    download_model(name, folder)


def _stamp(path: Path) -> str:
    """Changes when the file does, or one of the arrays that gensim keeps beside it."""
    arrays = [file for file in path.parent.glob("*.npy") if file.name.startswith(path.name + ".")]
    digest = hashlib.sha256()
    for file in [path, *sorted(arrays)]:
        facts = file.stat()
        if facts.st_size <= _BYTES_WORTH_HASHING and os.access(file, os.R_OK):
            digest.update(file.read_bytes())
        else:
            digest.update(repr((str(file), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)).encode())
    return digest.hexdigest()[:16]


def _convert(path: Path, folder: Path) -> None:
    try:
        keyed = _read_keyed_vectors(path)
        words, rows, matrix = list(map(str, keyed.key_to_index)), list(keyed.key_to_index.values()), keyed.vectors
    except Exception as error:  # gensim's readers raise whatever a wrong file leads them to.
        cause = " ".join(str(error).split())[:100]
        raise InputError(
            f"cannot read {path} as word vectors ({cause}): give a whole word2vec, fastText, GloVe or gensim file"
        ) from error
    write_vectors(folder, words, np.array(rows), matrix)


def _read_keyed_vectors(path: Path) -> Any:
    from gensim import utils
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    with utils.open(str(path), "rb") as file:
        first, second = file.readline(100_000), file.readline(100_000)
    if first.startswith(_PICKLE):
        model = utils.SaveLoad.load(str(path))
        return getattr(model, "wv", model)
    if first.startswith(_FASTTEXT):
        return load_facebook_vectors(str(path))
    header = first.split()
    if len(header) == 2 and all(field.isdigit() for field in header):
        is_text = len(second.split()) == int(header[1]) + 1 and second.partition(b" ")[2].isascii()
        return KeyedVectors.load_word2vec_format(str(path), binary=not is_text, unicode_errors="replace")
    return KeyedVectors.load_word2vec_format(str(path), no_header=True, unicode_errors="replace")
