"""Writing an alignment: as a table, as a translation memory, or as a side-by-side page."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from textsim import InputError, Link
from worker.files.output import open_text_output
from worker.files.writing import choose_format, write_table
from worker.progress import counted

COLUMNS = ("source", "target", "score", "source_text", "target_text", "doubtful")

_FORMAT_OF_ENDING = {".tmx": "tmx", ".html": "html", ".htm": "html"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def choose_link_format(format: str | None, output: Path | None) -> str:
    format = format or _FORMAT_OF_ENDING.get(output.suffix.lower() if output else "")
    if format in _FORMAT_OF_ENDING.values():
        return str(format)
    try:
        return choose_format(format, output)
    except InputError as error:
        raise InputError(str(error).replace(".csv,", ".tmx, .html, .csv,")) from None


def write_links(
    links: Sequence[Link],
    format: str | None,
    output: Path | None,
    given_languages: tuple[str, str | None],
    skip_doubtful: bool,
) -> None:
    language, target_language = given_languages
    format = choose_link_format(format, output)
    languages = language.replace("_", "-"), (target_language or language).replace("_", "-")
    links = [link for link in links if not (skip_doubtful and link.doubtful)]
    if format in _FORMAT_OF_ENDING.values():
        with open_text_output(output) as file:
            (_write_tmx if format == "tmx" else _write_page)(links, languages, file)
    else:
        rows = ((list(k.source), list(k.target), k.score, k.source_text, k.target_text, k.doubtful) for k in links)
        write_table(COLUMNS, rows, format, output)


def summary(links: Sequence[Link]) -> str:
    gaps, doubtful = sum(not (link.source and link.target) for link in links), sum(link.doubtful for link in links)
    joined = counted(len(links) - gaps, "link")
    return f"{joined}, {doubtful:,} doubtful; {counted(gaps, 'sentence')} without a counterpart"


def _write_tmx(links: Sequence[Link], languages: tuple[str, str], file: IO[str]) -> None:
    """TMX 1.4. A gap is no translation, so it is left out."""
    if languages[0].lower() == languages[1].lower():  # Readers tell the sides apart by their languages alone.
        languages = languages[0], f"{languages[1]}-x-target"
    header = {
        "creationtool": "milieu-worker",
        "creationtoolversion": version("milieu-worker"),
        "segtype": "sentence",
        "o-tmf": "milieu-worker",
        "adminlang": "en",
        "srclang": languages[0],
        "datatype": "plaintext",
    }
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n')
    file.write(ElementTree.tostring(ElementTree.Element("header", header), "unicode") + "\n<body>\n")
    for link in links:
        if link.source_text and link.target_text:
            unit = ElementTree.Element("tu")
            if link.score is not None:
                ElementTree.SubElement(unit, "prop", type="x-score").text = f"{link.score:.3f}"
            if link.doubtful:
                ElementTree.SubElement(unit, "prop", type="x-doubtful").text = "true"
            for language, text in zip(languages, (link.source_text, link.target_text), strict=True):
                variant = ElementTree.SubElement(unit, "tuv", {_XML_LANG: language})
                ElementTree.SubElement(variant, "seg").text = _printable(text)
            file.write(ElementTree.tostring(unit, "unicode") + "\n")
    file.write("</body>\n</tmx>\n")


def _write_page(links: Sequence[Link], languages: tuple[str, str], file: IO[str]) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("worker.files", ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["printable"] = _printable
    file.writelines(
        environment.get_template("links.html").generate(links=links, summary=summary(links), languages=languages)
    )


def _printable(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
