"""The gospels as each kind of file: `python -m benchmarks.alignment_documents DATA`. It needs the extra `test`."""

import argparse
import re
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from more_itertools import chunked

import textsim
from benchmarks.alignment_cases import Case
from benchmarks.timing import print_table
from tests.worker.files.documents.typesetting import WRITERS, as_clean_text
from worker.files.documents import read_document


def paragraphs(case: Case, side: int) -> list[str]:
    """Five gold links to a paragraph, and a heading for every eight of those."""
    lines, result = (case.source, case.target)[side], []
    for number, links in enumerate(chunked(case.gold, 5)):
        result += [f"# Kapitel {number // 8 + 1}"] * (number % 8 == 0)
        result.append(" ".join(lines[k] for link in links for k in link[side]))
    return list(filter(None, result))


def letters(text: str) -> str:
    return re.sub(r"[\W\d]", "", text)


def rows(case: Case, folder: Path) -> Iterator[list[str]]:
    """Sentences are not verses. So a link counts as right if its two sides overlap the same gold link."""
    sides = case.source, case.target
    gold = [[letters(" ".join(sides[side][k] for k in link[side])) for link in case.gold] for side in (0, 1)]
    owners = [[place for place, text in enumerate(side) for _ in text] for side in gold]
    wholes, clean = ["".join(side) for side in gold], set()
    for name, write in {"clean.txt": as_clean_text, **WRITERS}.items():
        for side in 0, 1:
            write(paragraphs(case, side), folder / f"{side}{name}")
        start = time.process_time()
        links = textsim.align(*(read_document(folder / f"{side}{name}") for side in (0, 1)))
        seconds = time.process_time() - start
        pairs = [(letters(k.source_text), letters(k.target_text)) for k in links]
        clean = clean or set(pairs)
        right, places = 0, [0, 0]
        for pair in filter(all, pairs):
            verses = []
            for side, text in enumerate(pair):
                at = wholes[side].find(text, max(places[side] - 3000, 0), places[side] + 6000)
                verses.append(set(owners[side][at : at + len(text)]) if at >= 0 else set())
                places[side] = max(at, places[side])
            right += bool(verses[0] & verses[1]) or pair == ("Kapitel", "Kapitel")
        linked = sum(map(all, pairs))
        same = len(clean & set(pairs)) / len(clean)
        yield [name, f"{right / linked:.3f}", f"{len(pairs) - linked}", f"{same:.3f}", f"{seconds:.1f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    case = Case.load(parser.parse_args().data, "gospels-ordered")
    with TemporaryDirectory() as folder:
        columns = ["File", "Links right", "Gaps", "Of the clean text's links", "Time"]
        print_table("The gospels", columns, rows(case, Path(folder)))


if __name__ == "__main__":
    main()
