"""The paper's figure 1: the spectral measures against the centroid."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from textsim import Comparer, Segmentation
from worker.files.output import open_output

_POINTS = 3_000


def draw_scatter(texts: list[str], segmentation: Segmentation, path: Path) -> None:
    """A point for each answer of an even sample and each milieu."""
    keywords = [" ".join(words) for words in segmentation.milieus.values()]
    sample = texts[:: 1 + len(texts) * len(keywords) // _POINTS]

    def scores(measure: str) -> np.ndarray:
        comparer = Comparer(measure, segmentation.preset, segmentation.vectors, segmentation.language)
        return comparer.matrix(sample, keywords).ravel()

    centroid = scores("centroid")
    scorable = ~np.isnan(centroid)
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ("spectral-norm", "spectral-radius"), strict=True):
        x, y = centroid[scorable], scores(measure)[scorable]
        axes.scatter(x, y, s=5, alpha=0.35, linewidths=0)
        axes.axline((x.mean() if len(x) else 0,) * 2, slope=1, color="grey", linewidth=0.8, label="equal scores")
        title = measure
        if len(x) > 2 and np.ptp(x) and np.ptp(y):
            title += f": r = {np.corrcoef(x, y)[0, 1]:.2f}, {np.mean(y > 1 + 1e-5):.1%} above 1"
        axes.set(title=title, xlabel="centroid", ylabel=measure)
        axes.legend(loc="upper left", frameon=False)
    with open_output(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)
