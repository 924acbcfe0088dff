"""What a `vectors` setting can say. This module loads nothing, so that a segmentation file is checked quickly."""

import re
from pathlib import Path

from textsim.errors import InputError

DEFAULT_VECTORS = {
    "de": "de_core_news_lg",
    "en": "en_core_web_lg",
    "fr": "fr_core_news_md",
    "it": "it_core_news_md",
}
ENDINGS = {"esa": ".esa", "skip-thought": ".skip"}
_SPACY_MODEL = re.compile(r"[a-z]{2}_core_(news|web)_(md|lg)")
_HUB_MODEL = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_ENDINGS = {".kv", ".model", ".bin", ".vec", ".txt", ".gz", ".bz2", *ENDINGS.values()}


def default_vectors(language: str) -> str:
    if language not in DEFAULT_VECTORS:
        raise InputError(
            f"language {language!r} has no default vectors: use {', '.join(DEFAULT_VECTORS)}, or name `vectors`"
        )
    return DEFAULT_VECTORS[language]


def is_spacy_model(vectors: str) -> bool:
    return _SPACY_MODEL.fullmatch(vectors) is not None


def is_hub_model(vectors: str, folder: Path = Path()) -> bool:
    """Whether this reads `publisher/model` and is no path from `folder`."""
    path = Path(vectors)
    return bool(_HUB_MODEL.fullmatch(vectors)) and path.suffix not in _FILE_ENDINGS and not (folder / path).exists()


def kind_of(vectors: str) -> str:
    """What a setting names: "words", "encoder", "esa" or "skip-thought"."""
    if is_spacy_model(vectors):
        return "words"
    if is_hub_model(vectors) or Path(vectors).is_dir():
        return "encoder"
    return next((kind for kind, ending in ENDINGS.items() if vectors.endswith(ending)), "words")


def anchored(vectors: str, folder: Path) -> str:
    """A model's name as it is; a path made absolute against `folder`."""
    if is_spacy_model(vectors) or is_hub_model(vectors, folder):
        return vectors
    return str((folder / Path(vectors).expanduser()).absolute())
