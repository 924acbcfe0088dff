"""Corpora to train on, streamed as documents."""

import bz2
import gzip
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from textsim import InputError
from textsim.files import decode
from worker.files.answers import AnswerFile
from worker.files.source import Source
from worker.files.text import read_text
from worker.progress import track

_TABLES = {".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson"}
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
_SHORTEST_ARTICLE = 50  # In words. Shorter pages of a Wikipedia are redirects and stubs.


class Corpus:
    """The documents of several paths. Iterating can be repeated, and shows its progress as one of `passes`.

    A document is a line of a text file (also .gz or .bz2), a row of a table, a file in a folder, or an article
    of a Wikipedia dump (.xml, .xml.bz2).
    """

    def __init__(self, paths: Sequence[Path], text_column: str | None = None, passes: int = 1) -> None:
        for path in paths:
            if not path.exists():
                raise InputError(f"there is no corpus {path}: check the path")
        self._paths, self._text_column, self._passes = paths, text_column, passes
        self._passes_begun = 0
        self.documents: int | None = None  # Known after the first pass.

    def __iter__(self) -> Iterator[str]:
        self._passes_begun += 1
        documents = (document for path in self._paths for document in self._read(path) if document.strip())
        count = 0
        for document in track(documents, f"Pass {self._passes_begun} of {self._passes}", self.documents):
            count += 1
            yield document
        self.documents = count

    def _read(self, path: Path) -> Iterator[str]:
        ending = path.suffix.lower()
        try:
            if path.is_dir():
                files = (file for file in sorted(path.rglob("*")) if file.is_file() and not file.name.startswith("."))
                yield from map(read_text, files)
            elif ending in _TABLES:
                answers = AnswerFile(path, self._text_column, id_column="", date_column="")
                yield from (answer.text for answer in answers)
                if self.documents is None:
                    answers.note_losses()
            elif ending == ".xml" or (ending in _OPENERS and ".xml" in path.name):
                yield from _articles(path)
            elif ending in _OPENERS:
                with _OPENERS[ending](path, "rb") as file:
                    while lines := file.readlines(1 << 20):
                        yield from decode(b"".join(lines), path).split("\n")
            else:
                yield from Source(path).lines()
        except (OSError, EOFError, ParseError) as error:
            raise InputError(f"cannot read the corpus {path} ({error}): check that the file is whole") from error


def _articles(path: Path) -> Iterator[str]:
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        try:
            for _title, markup, _page in extract_pages(file, filter_namespaces=("0",)):
                if len((text := filter_wiki(markup)).split()) >= _SHORTEST_ARTICLE:
                    yield text
        except ValueError as error:
            raise InputError(f"{path} is no Wikipedia dump: give a pages-articles file, or plain text") from error
