"""A segmentation: the milieus with their keywords, and how answers are scored against them."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StringConstraints, field_validator, model_validator

from textsim.files.tomlfile import read_model, validated
from textsim.measures.registry import check_measure
from textsim.presets import Preset
from textsim.vectors.names import anchored, default_vectors

MAX_MILIEUS = 200
MAX_KEYWORDS = 1_000
PAPER_QUANTILE = 0.1

# No control characters: a name ends up in Postgres, in file headers and in messages.
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^\P{Cc}*$")]


class Segmentation(BaseModel):
    """The fields are the keys of a segmentation file, which docs/segmentations.md describes.

    Building one from wrong values raises pydantic's `ValidationError`; `from_file` raises `InputError`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Name
    language: Name = "de"
    preset: Preset = "default"
    measure: str | None = None
    vectors: str | None = Field(default=None, min_length=1)
    quantile: float | None = Field(default=None, ge=0, lt=1, strict=True)
    negation: StrictBool = True
    hold: StrictBool | Annotated[tuple[Name, ...], Field(max_length=MAX_KEYWORDS)] = True
    fallback: Name = "special"
    contests: tuple[Name, ...] = Field(default=("*",), min_length=1)
    milieus: dict[Name, tuple[Name, ...]]
    renamed: dict[Name, Name] = {}

    @classmethod
    def from_file(cls, path: Path | str) -> Self:
        """Read a TOML file. A relative `vectors` path starts at the file's folder.

        Raises:
            InputError: The file cannot be read, is not TOML, or has a wrong key or value.
        """
        segmentation = read_model(path, cls)
        if segmentation.vectors is None:
            return segmentation
        return segmentation.model_copy(update={"vectors": anchored(segmentation.vectors, Path(path).parent)})

    def overridden(self, *, preset: str | None = None, measure: str | None = None, vectors: str | None = None) -> Self:
        """A copy with those of the settings that are given."""
        given = {"preset": preset, "measure": measure, "vectors": vectors and anchored(vectors, Path())}
        return validated(self.model_dump() | {k: v for k, v in given.items() if v}, type(self), "the options")

    @property
    def quota(self) -> float | None:
        """The share of a contest's answers that get the fallback, or None where each answer is tested by itself."""
        if self.quantile is None and (self.preset == "paper" or self.measure):
            return PAPER_QUANTILE
        return self.quantile

    def covers(self, contest: str) -> bool:
        patterns = (re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".") for pattern in self.contests)
        return any(re.fullmatch(pattern, contest, re.DOTALL) for pattern in patterns)

    @field_validator("language")
    @classmethod
    def _plain_language(cls, language: str) -> str:
        """`DE` and `de-CH` are `de`."""
        return re.split("[-_]", language.lower())[0]

    @field_validator("measure")
    @classmethod
    def _check_measure(cls, measure: str | None) -> str | None:
        return None if measure is None else check_measure(measure)

    @model_validator(mode="after")
    def _check_milieus(self) -> Self:
        if not 1 <= len(self.milieus) <= MAX_MILIEUS:
            raise ValueError(f"[milieus] has {len(self.milieus)} entries: give 1 to {MAX_MILIEUS} milieus")
        for milieu, keywords in self.milieus.items():
            if not 1 <= len(keywords) <= MAX_KEYWORDS:
                raise ValueError(f"milieu {milieu!r} has {len(keywords):,} keywords: give 1 to {MAX_KEYWORDS:,}")
        if self.fallback in self.milieus:
            raise ValueError(f"milieu {self.fallback!r} is also the fallback: rename it, or set another `fallback`")
        for old, new in self.renamed.items():
            if new not in self.milieus:
                raise ValueError(f"[renamed] turns {old!r} into {new!r}, which is no milieu: name one of [milieus]")
            if old in self.milieus:
                raise ValueError(f"[renamed] lists {old!r}, which is still a milieu: remove it from one of the tables")
        if self.vectors is None:
            default_vectors(self.language)
        return self
