"""A made-up corpus with three topics, and the models trained on it."""

import random

from tests.textsim.conftest import TOPICS
from textsim.vectors.training import Training, train


def corpus():
    """Runs of five sentences stay with one topic."""
    choose = random.Random(0)
    topics = [words.split() for words in TOPICS.values()][:3]
    return [" ".join(choose.choices(topics[number // 5 % 3], k=6)) + "." for number in range(300)]


def trained(folder, kind):
    path = folder / {"esa": "index.esa", "skip-thought": "model.skip"}.get(kind, "own.kv")
    train(corpus(), path, Training(kind=kind, dimensions=16, min_count=1, epochs=20))
    return str(path)
