"""Aligning two files without a server, and scoring the links against a gold file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import textsim
from textsim import InputError, Link
from textsim.evaluation import AlignmentScore, Pair, parse_gold, score_alignment
from worker.files.links import choose_link_format, summary, write_links
from worker.files.text import STDIN, name_of, read_text
from worker.files.writing import choose_format, write_table
from worker.progress import note


@dataclass(frozen=True)
class Method:
    """The options that `align` and `evaluate --gold` share."""

    lines: bool
    unordered: bool
    language: str
    target_language: str | None
    preset: str | None
    vectors: str | None
    measure: str | None

    def align(self, source: str, target: str) -> list[Link]:
        return textsim.align(
            source,
            target,
            mode="unordered" if self.unordered else "ordered",
            lines=self.lines,
            preset=self.preset or "default",
            measure=self.measure,
            vectors=self.vectors,
            language=self.language,
            target_language=self.target_language,
        )


def align_files(source: Path, target: Path, method: Method, format: str | None, output: Path | None) -> None:
    choose_link_format(format, output)
    links = method.align(*read_translations(source, target))
    write_links(links, format, output, language=method.language, target_language=method.target_language)
    note(summary(links))


def evaluate_links(
    file: Path, target: Path | None, gold_file: Path, method: Method, format: str | None, output: Path | None
) -> None:
    """`file` is the source if there is a `target`, and otherwise holds finished links."""
    choose_format(format, output)
    gold = parse_gold(read_text(gold_file), name_of(gold_file))
    if target is None:
        found = parse_gold(read_text(file), name_of(file))
    else:
        found = [(link.source, link.target) for link in method.align(*read_translations(file, target))]
    _note_other_numbering(found, gold, gold_file)
    write_table(AlignmentScore._fields, [score_alignment(found, gold)], format, output)


def read_translations(source: Path, target: Path) -> tuple[str, str]:
    if str(source) == str(target) == STDIN:
        raise InputError("only one translation can come from standard input: name a file for the other")
    return read_text(source), read_text(target)


def _note_other_numbering(found: Sequence[Pair], gold: Sequence[Pair], gold_file: Path) -> None:
    """Numbers that count other sentences would give a low score that means nothing."""
    for side, name in enumerate(("source", "target")):
        ours, theirs = (1 + max((n for pair in pairs for n in pair[side]), default=-1) for pairs in (found, gold))
        if ours != theirs and (side == 0 or abs(ours - theirs) > theirs / 10):  # The paper's matching skips targets.
            note(f"{gold_file} numbers {theirs:,} {name} sentences, and the links {ours:,}. Is --lines missing?")
