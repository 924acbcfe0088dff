"""Tiny made-up vectors: each topic has an axis, and its words lie near that axis."""

import numpy as np
import pytest

from textsim.segmentation import Segmentation
from textsim.vectors.loading import load_vectors

TOPICS = {
    "hedonists": "Party Disco feiern Feiern tanzen Musik Bier Festival Burning Man Hip Hop",
    "freestyle": "Snowboard Skaten Adrenalin Surfen surfen Berge Schnee Fußball Wüste Ski",
    "conservative": "Familie Heimat Tradition Sicherheit Garten Kinder Ordnung wandern",
    "filler": "und der die das ich mit in am will Ich Und",
}
DIMENSIONS = 20


def made_up_vectors():
    random = np.random.default_rng(0)
    return {
        word: (np.eye(DIMENSIONS)[axis] + random.normal(0, 0.15, DIMENSIONS)).astype(np.float32)
        for axis, words in enumerate(TOPICS.values())
        for word in words.split()
    } | {"Null": np.zeros(DIMENSIONS, np.float32)}


def write_word2vec(path, vectors):
    """Write a dict of word -> vector as a word2vec text file, and return its path as a string."""
    lines = [f"{word} {' '.join(repr(float(x)) for x in vector)}" for word, vector in vectors.items()]
    path.write_text(f"{len(vectors)} {len(next(iter(vectors.values())))}\n" + "\n".join(lines) + "\n", "utf-8")
    return str(path)


@pytest.fixture(scope="session")
def tiny_file(tmp_path_factory):
    return write_word2vec(tmp_path_factory.mktemp("vectors") / "tiny.vec", made_up_vectors())


@pytest.fixture(scope="session")
def tiny_vectors(tiny_file):
    return load_vectors(tiny_file)


@pytest.fixture(scope="session")
def german():
    """The name of real German vectors, downloaded once."""
    load_vectors("de_core_news_md")
    return "de_core_news_md"


@pytest.fixture
def tiny_segmentation(tiny_file):
    return Segmentation(
        name="tiny",
        preset="paper",
        vectors=tiny_file,
        milieus={
            "hedonists": ("Party", "Disco", "feiern", "Burning Man", "Hip-Hop"),
            "freestyle": ("Snowboard", "Skaten", "Adrenalin"),
            "conservative": ("Familie", "Heimat", "Tradition"),
        },
    )


@pytest.fixture(scope="session")
def encoder():
    from textsim.vectors.encoder import SentenceEncoder

    return SentenceEncoder()


@pytest.fixture(scope="session")
def youth_assigner(german):
    from tests.textsim.youth import youth
    from textsim.assignment.assigner import Assigner

    return Assigner(youth(german))


@pytest.fixture(scope="session")
def adapted_assigner(youth_assigner):
    from tests.textsim.youth import TEXTS

    return youth_assigner.fit(("", text) for text in TEXTS)
