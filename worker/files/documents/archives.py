"""The paragraphs of the two formats that are ZIP archives: DOCX and EPUB."""

import posixpath
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from docx import Document
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from textsim import InputError
from textsim.files import decode
from worker.files.documents.html import SUPERSCRIPT, html_paragraphs

_PARAGRAPH, _RUN = qn("w:p"), qn("w:r")
# Tracked changes that are gone, and the second copy that Word keeps of each text box.
_NOT_SHOWN = qn("w:del"), qn("w:moveFrom"), "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


def docx_paragraphs(data: bytes) -> Iterator[str]:
    """With tracked changes accepted. Tables and text boxes stand in their places, footnotes and endnotes last."""
    document = Document(BytesIO(data))
    notes = [link.target_part for link in document.part.rels.values() if link.reltype.endswith("notes")]
    for root in [document.element, *(parse_xml(part.blob) for part in notes)]:
        for gone in list(root.iter(*_NOT_SHOWN)):
            gone.getparent().remove(gone)
        for paragraph in root.iter(_PARAGRAPH):
            # Not `paragraph.text`, which skips tracked insertions, fields and content controls.
            runs = (run for run in paragraph.iter(_RUN) if next(run.iterancestors(_PARAGRAPH)) is paragraph)
            yield "".join(map(_text_of_run, runs))


def _text_of_run(run: Any) -> str:
    style = run.rPr
    if style is not None and style.vanish is not None and style.vanish.val:
        return ""
    return str(run.text.translate(SUPERSCRIPT) if style is not None and style.superscript else run.text)


def epub_paragraphs(archive: ZipFile, name: str) -> Iterator[str]:
    """The chapters in reading order, without the table of contents."""

    def elements(member: str, tag: str) -> list[dict[str, str]]:
        return [element.attrib for element in ElementTree.fromstring(archive.read(member)).iterfind(f".//{{*}}{tag}")]

    package = elements("META-INF/container.xml", "rootfile")[0]["full-path"]
    items = {item["id"]: item for item in elements(package, "item")}
    encrypted = set()
    if "META-INF/encryption.xml" in archive.namelist():  # It also lists fonts, which do not matter here.
        encrypted = {unquote(entry["URI"]) for entry in elements("META-INF/encryption.xml", "CipherReference")}
    for item in (items[entry["idref"]] for entry in elements(package, "itemref")):
        member = posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(item["href"])))
        if member in encrypted:
            raise InputError(f"{name} is copy-protected (DRM): give a copy without that")
        if "html" in item["media-type"] and "nav" not in item.get("properties", "").split():
            yield from html_paragraphs(decode(archive.read(member), f"{member} in {name}"))
