"""Floors for the accuracy on the model-written answers of `benchmarks/youth`, with the small German vectors."""

import csv
from pathlib import Path

import numpy as np
import pytest

from tests.textsim.youth import youth
from textsim import Assigner, Segmentation

FOLDER = Path(__file__).parents[4] / "benchmarks" / "youth"
with (FOLDER / "answers.csv").open(encoding="utf-8", newline="") as file:
    ROWS = [row for row in csv.DictReader(file) if row["language"] == "de"]


@pytest.mark.parametrize(("keywords", "floor"), [("concrete", 0.84), ("abstract", 0.64)])
def test_the_best_milieu_stays_as_accurate_as_it_is(german, keywords, floor):
    abstract = Segmentation.from_file(FOLDER / "values.toml").overridden(vectors=german)
    assigner = Assigner(youth(german) if keywords == "concrete" else abstract)
    found = assigner.assign([row["text"] for row in ROWS], [row["contest"] for row in ROWS])
    assert np.mean([result.best_milieu == row["label"] for result, row in zip(found, ROWS, strict=True)]) >= floor
