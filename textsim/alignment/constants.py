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
    "encoder": {"vector": (0.83, 0.2), "grams": (0.25, 0.03), "words": (0.5, 0.08)},
    "measure": {},
}

ORDERED_WEIGHTS: dict[str, dict[str, float]] = {
    "words": {
        "gap": 0.48,
        "gap length": 0.8,
        "merged": -1.4,
        "merged on both sides": -1.32,
        "length": -2.95,
        "amount": -0.3,
        "other stop": -0.51,
        "other start": 0.11,
        "unfinished inside": 0.49,
        "vector whole": 0.39,
        "vector by amount": 1.01,
        "grams whole": 0.59,
        "grams by amount": 0.51,
        "words whole": 0.95,
        "words by amount": 2.51,
        "words each": 1.95,
        "words worst": 1.02,
        "spectral each": -0.17,
        "spectral worst": -0.04,
    },
    "encoder": {
        "gap": 1.39,
        "gap length": 0.28,
        "merged": -0.07,
        "merged on both sides": -0.79,
        "length": -2.1,
        "amount": -1.64,
        "other stop": -0.77,
        "other start": -1.14,
        "unfinished inside": 0.81,
        "vector whole": 2.18,
        "vector by amount": 1.56,
        "grams whole": -0.35,
        "grams by amount": 0.54,
        "words whole": -0.91,
        "words by amount": 2.3,
        "words each": 2.38,
        "words worst": 1.29,
    },
    "measure": {
        "gap": 0.91,
        "gap length": 0.55,
        "merged": 0.5,
        "merged on both sides": -2.7,
        "length": -3.44,
        "amount": 0.74,
        "other stop": -0.8,
        "other start": -0.05,
        "unfinished inside": -0.27,
        "measure each": 4.03,
        "measure worst": 2.15,
    },
}

UNORDERED_WEIGHTS: dict[str, dict[str, float]] = {
    "words": {
        "one": -2.31,
        "length": -2.64,
        "amount": -3.56,
        "vector": 5.41,
        "grams": 3.37,
        "words": 4.27,
        "spectral": 0.98,
        "words by amount": 4.39,
    },
    "encoder": {"one": -2.84, "length": -1.74, "amount": -2.89, "vector": 8.96, "words": 5.32, "words by amount": 3.81},
    "measure": {"one": -0.91, "length": -3.57, "amount": -5.83, "measure": 8.07, "measure by amount": 7.03},
}
