"""The fitted constants. `python -m benchmarks.fit_alignment DATA` prints the levels and weights."""

import numpy as np

# How often each of `lattice.SHAPES` is expected before the texts are seen: a row for each size of the source group.
SHAPE_SHARES = np.array(
    [
        *(0.7000, 0.0900, 0.0150, 0.0030),
        *(0.0900, 0.0200, 0.0040, 0.0005),
        *(0.0150, 0.0040, 0.0015, 0.0003),
        *(0.0030, 0.0005, 0.0003, 0.0001),
        *(0.0264, 0.0264),
    ]
)

# What each signal usually says of a true pair, and of a chance pair.
USUAL_LEVELS: dict[str, dict[str, tuple[float, float]]] = {
    "words": {"vector": (0.62, 0.04), "grams": (0.45, 0.05), "words": (0.45, 0.06), "spectral": (0.87, 0.64)},
    "encoder": {"vector": (0.83, 0.2), "grams": (0.45, 0.05), "words": (0.5, 0.08)},
    "two languages": {"vector": (0.83, 0.2), "grams": (0.2, 0.02), "words": (0.5, 0.08)},
    "measure": {},
}

ORDERED_WEIGHTS: dict[str, dict[str, float]] = {
    "words": {
        "gap length": 0.39,
        "merged": -2.38,
        "merged on both sides": -0.47,
        "length": -2.62,
        "amount": -0.46,
        "root": -0.18,
        "other stop": -0.38,
        "other start": -0.1,
        "unfinished inside": 0.47,
        "vector": 0.31,
        "vector by root": 0.46,
        "words by amount": 2.71,
        "words each": 1.81,
        "words worst": 1.28,
        "other count": -0.83,
        "grams by root": 1.43,
        "spectral each": 0.3,
    },
    "encoder": {
        "gap length": -0.63,
        "merged": -0.3,
        "merged on both sides": -0.15,
        "length": -2.11,
        "amount": -2.29,
        "root": -2.04,
        "other stop": -0.96,
        "other start": -0.92,
        "unfinished inside": 0.96,
        "vector": 1.06,
        "vector by root": 1.8,
        "words by amount": 2.52,
        "words each": 1.04,
        "words worst": 2.86,
        "other count": -1.16,
        "abbreviation inside": 1.95,
        "grams by root": 0.58,
    },
    "measure": {
        "gap length": 0.06,
        "merged": -1.06,
        "merged on both sides": -0.88,
        "length": -3.32,
        "amount": 0.43,
        "root": -1.43,
        "other stop": -0.67,
        "other start": -0.19,
        "unfinished inside": -0.11,
        "other count": -1.13,
        "measure each": 3.09,
        "measure each by root": 3.61,
        "measure worst": 0.76,
    },
    "two languages": {
        "gap length": -0.86,
        "merged": 0.66,
        "merged on both sides": -0.4,
        "length": -2.27,
        "amount": -2.09,
        "root": -2.81,
        "other stop": -0.86,
        "other start": -0.99,
        "unfinished inside": 0.91,
        "vector": 2.24,
        "vector by root": 2.46,
        "words by amount": 2.26,
        "words each": 0.0,
        "words worst": 3.87,
        "abbreviation inside": 2.3,
        "grams by amount": 0.39,
    },
}

UNORDERED_WEIGHTS: dict[str, dict[str, float]] = {
    "words": {
        "one": -2.3,
        "length": -2.64,
        "amount": -3.11,
        "vector": 5.61,
        "grams": 2.75,
        "words": 4.73,
        "spectral": 1.0,
        "words by amount": 3.7,
    },
    "encoder": {"one": -2.84, "length": -1.74, "amount": -2.89, "vector": 8.96, "words": 5.32, "words by amount": 3.81},
    "measure": {"one": -0.91, "length": -3.57, "amount": -5.83, "measure": 8.07, "measure by amount": 7.03},
    "two languages": {
        "one": -2.84,
        "length": -1.74,
        "amount": -2.89,
        "vector": 8.96,
        "words": 5.32,
        "words by amount": 3.81,
    },
}
