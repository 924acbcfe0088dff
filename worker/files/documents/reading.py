"""Telling what kind of document a file is, and refusing what cannot be read."""

import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from textsim import InputError
from textsim.files import decode
from textsim.limits import MAX_READ_AT_ONCE, MAX_TRANSLATION_BYTES
from worker.files.documents.html import html_paragraphs
from worker.files.text import name_of, open_bytes

_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|body|p[ >])", re.I | re.S
)
_KIND_OF_ENDING = {".pdf": "PDF", ".docx": "DOCX", ".epub": "EPUB"}
_OLD_OFFICE, _RTF = b"\xd0\xcf\x11\xe0", b"{\\rtf"  # A DOCX with a password looks like the first.
_LIMIT = f"the limit of {MAX_TRANSLATION_BYTES // 10**6} MB of text: align it in parts"
_FILE_LIMIT = f"the limit of {MAX_READ_AT_ONCE // 10**6} MB for a document"


def read_document(path: Path | str, lines: bool = False) -> str:
    """Plain text as it is. Otherwise the paragraphs, with an empty line between them unless `lines` is set.

    A PDF keeps its line ends, and has a form feed between its pages.
    """
    name, ending = name_of(path), Path(path).suffix.lower()
    with open_bytes(path) as file:
        data = file.read(MAX_READ_AT_ONCE + 1)
    is_packed = data.startswith((b"PK\x03\x04", b"%PDF-")) or (ending in _KIND_OF_ENDING and bool(data))
    is_html = ending in (".html", ".htm", ".xhtml") or bool(_HTML_START.match(data[:2000]) and ending != ".txt")
    if len(data) > MAX_READ_AT_ONCE:
        raise InputError(f"{name} is over {f'{_FILE_LIMIT}: split it' if is_packed or is_html else _LIMIT}")
    if data.startswith((_OLD_OFFICE, _RTF)):
        raise InputError(f"{name} is an old Word file or has a password: save it as DOCX without one")
    if is_packed:
        return _read_packed(data, name, _KIND_OF_ENDING.get(ending, "DOCX, EPUB or PDF"), lines)
    text = decode(data, name).replace("\r\n", "\n").replace("\r", "\n")
    return _joined(html_paragraphs(text), name, lines) if is_html else text


def _read_packed(data: bytes, name: str, kind: str, lines: bool) -> str:
    from worker.files.documents.archives import docx_paragraphs, epub_paragraphs
    from worker.files.documents.pdf import pdf_pages

    try:
        if b"%PDF-" in data[:1024] and not data.startswith(b"PK"):
            if lines:
                raise InputError(f"the lines of the PDF {name} are no sentences: leave out --lines")
            return "\f".join(_limited(pdf_pages(data, name), name)) + "\f"
        with ZipFile(BytesIO(data)) as archive:
            # A member cannot unpack to more than its stated size: zipfile stops there.
            if sum(member.file_size for member in archive.infolist()) > MAX_READ_AT_ONCE:
                raise InputError(f"{name} unpacks past {_FILE_LIMIT}: split it, or take out its pictures")
            if "META-INF/container.xml" in archive.namelist():
                return _joined(epub_paragraphs(archive, name), name, lines)
        return _joined(docx_paragraphs(data), name, lines)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, lxml, python-docx and PDFium each have errors of their own.
        raise InputError(f"{name} is damaged, or is no {kind} file: save it again as one") from error


def _joined(paragraphs: Iterable[str], name: str, lines: bool) -> str:
    found = _limited((paragraph for paragraph in map(str.strip, paragraphs) if paragraph), name)
    if not found:
        raise InputError(f"{name} holds no text; if it holds scanned pages, run text recognition (OCR) on it first")
    return "\n".join(found) if lines else "\n\n".join(found)


def _limited(parts: Iterable[str], name: str) -> list[str]:
    kept, size = [], 0
    for part in parts:
        kept.append(part)
        if (size := size + len(part)) > MAX_TRANSLATION_BYTES:
            raise InputError(f"{name} is over {_LIMIT}")
    return kept
