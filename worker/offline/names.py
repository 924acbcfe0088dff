"""Milieus' names as people type them."""

from textsim import InputError, Segmentation
from worker.files.headers import name_key


class MilieuNames:
    """Finds a milieu in any case, with stray spaces, or by its former name."""

    def __init__(self, segmentation: Segmentation) -> None:
        self._names = [*segmentation.milieus, segmentation.fallback]
        exact = {name: name for name in self._names} | segmentation.renamed
        self._known = {name_key(written): name for written, name in exact.items()} | exact

    def find(self, written: str, place: str) -> str:
        """`place` says where the name stands, such as "answers.csv, row 3"."""
        name = self._known.get(written) or self._known.get(name_key(written))
        if name is None:
            raise InputError(f"{place}: {written[:60]!r} is no milieu; choose from {', '.join(self._names)}")
        return name
