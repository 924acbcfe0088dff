"""The example contests, with real German vectors."""

import csv

from textsim.segmentation import Segmentation
from worker.examples import FOLDER

with (FOLDER / "answers.csv").open(encoding="utf-8", newline="") as file:
    TEXTS = [row["text"] for row in csv.DictReader(file)]


def youth(vectors, **settings):
    return Segmentation.from_file(FOLDER / "youth.toml").overridden(vectors=vectors, **settings)


def best(assigner, text, contest="", question=None):
    number = assigner.score([text], [contest], {contest: question} if question else None).best[0]
    return list(assigner.segmentation.milieus)[number] if number >= 0 else None
