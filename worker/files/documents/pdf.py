"""The text layer of a PDF, page by page."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

from pypdfium2 import PdfDocument, PdfiumError, raw

from textsim import InputError
from worker.progress import counted, note

_LINE = re.compile("[^\r\n\x02\ufffe]+[\x02\ufffe]?")  # PDFium puts one of the last two for a hyphen at a line's end.
_SPELLED_OUT = str.maketrans(
    {"\x02": "-", "\ufffe": "-", "\f": " ", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_FEW_CHARACTERS = 40  # A scanner's stamp or a page number on a picture is no text layer.


class _Line(NamedTuple):
    text: str
    bottom: float
    height: float


def pdf_pages(data: bytes, name: str) -> Iterator[str]:
    try:
        document = PdfDocument(data)
    except PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise InputError(f"{name} has a password: save a copy without it") from None
        raise
    scans = read = 0
    with closing(document):
        for page in document:
            text = _with_paragraphs(list(_lines(page.get_textpage())))
            if len(text) < _FEW_CHARACTERS and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                scans += 1
            else:
                read += bool(text)
            page.close()
            yield text
    if not read:
        raise InputError(f"{name} has no text layer: if it is a scan, run text recognition (OCR) on it first")
    if scans:
        note(f"{name} has {counted(scans, 'page')} with a picture and no text. If those are scans, they need OCR.")


def _lines(layer: Any) -> Iterator[_Line]:
    last = layer.count_chars() - 1
    for match in _LINE.finditer(layer.get_text_range()):
        if text := match[0].translate(_SPELLED_OUT).strip():
            # The tallest of a few letters gives the line's font: any one may be a space or a footnote's mark.
            places = range(match.start(), match.end(), len(match[0]) // 4 + 1)
            _, bottom, _, top = max(
                (layer.get_charbox(min(k, last), loose=True) for k in places), key=lambda box: box[3] - box[1]
            )
            yield _Line(text, bottom, top - bottom)


def _with_paragraphs(lines: list[_Line]) -> str:
    """An empty line marks extra space or a change of size, unless a sentence goes on across it."""
    steps = [a.bottom - b.bottom for a, b in pairwise(lines)]
    usual = median_low([step for step in steps if step > 0] or [0])
    parts = [line.text for line in lines[:1]]
    for (before, line), step in zip(pairwise(lines), steps, strict=True):
        apart = step > 1.25 * usual or abs(line.height - before.height) > 0.15 * line.height
        parts.append(("\n\n" if apart and not line.text[0].islower() else "\n") + line.text)
    return "".join(parts)
