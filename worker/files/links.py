"""Writing an alignment: as a table, as a translation memory, or as a side-by-side page."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import IO
from xml.etree import ElementTree

from textsim import InputError, Link
from worker.files.output import open_text_output
from worker.files.writing import choose_format, write_table
from worker.progress import counted

COLUMNS = ("source", "target", "score", "source_text", "target_text")

_FORMAT_OF_ENDING = {".tmx": "tmx", ".html": "html", ".htm": "html"}
_DOUBTFUL_BELOW_MEDIAN = 0.2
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
    links: Iterable[Link], format: str | None, output: Path | None, *, language: str, target_language: str | None
) -> None:
    format = choose_link_format(format, output)
    languages = language.replace("_", "-"), (target_language or language).replace("_", "-")
    if format in _FORMAT_OF_ENDING.values():
        with open_text_output(output) as file:
            (_write_tmx if format == "tmx" else _write_page)(list(links), languages, file)
    else:
        rows = ((list(k.source), list(k.target), k.score, k.source_text, k.target_text) for k in links)
        write_table(COLUMNS, rows, format, output)


def doubts(links: Sequence[Link]) -> list[str]:
    """For each link "gap", "doubtful" or "sure".

    A link is doubtful if it scores a fifth less than the median link, which suits probabilities and any measure alike,
    or if it shares its target with another link.
    """
    scores = [link.score for link in links if link.score is not None]
    typical = median(scores) if scores else 0.0
    least = typical - _DOUBTFUL_BELOW_MEDIAN * abs(typical)
    uses = Counter(link.target for link in links)

    def doubt(link: Link) -> str:
        if not (link.source and link.target):
            return "gap"
        return "doubtful" if link.score is None or link.score < least or uses[link.target] > 1 else "sure"

    return list(map(doubt, links))


def summary(links: Sequence[Link]) -> str:
    counts = Counter(doubts(links))
    joined = counted(counts["sure"] + counts["doubtful"], "link")
    return f"{joined}, {counts['doubtful']:,} doubtful; {counted(counts['gap'], 'sentence')} without a counterpart"


def _write_tmx(links: Sequence[Link], languages: tuple[str, str], file: IO[str]) -> None:
    """TMX 1.4. A gap is no translation, so it is left out."""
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
    rows = zip(links, doubts(links), strict=True)
    file.writelines(
        environment.get_template("links.html").generate(rows=rows, summary=summary(links), languages=languages)
    )


def _printable(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
