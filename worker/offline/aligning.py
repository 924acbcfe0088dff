"""Aligning two files without a server, and scoring the links against a gold file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import textsim
from textsim import InputError, Link
from textsim.evaluation import AlignmentScore, Pair, parse_gold, score_alignment
from worker.files.corrections import read_corrected_links
from worker.files.documents import read_document
from worker.files.links import choose_link_format, summary, write_links
from worker.files.text import STDIN, name_of, read_text
from worker.files.writing import choose_format, write_table
from worker.progress import counted, note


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


def align_files(
    source: Path, target: Path, method: Method, format: str | None, output: Path | None, skip_doubtful: bool
) -> None:
    choose_link_format(format, output)
    links = method.align(*read_translations(source, target, method.lines))
    write_links(links, format, output, (method.language, method.target_language), skip_doubtful)
    note(summary(links) + (". The doubtful links are left out." if skip_doubtful else ""))


def convert_to_tmx(
    file: Path, output: Path | None, language: str, target_language: str | None, skip_doubtful: bool
) -> None:
    """`file` is a table of links that a translator may have corrected."""
    textsim.check_language_codes(language, target_language or language)
    if output and output.suffix.lower() not in ("", ".tmx", ".xml"):
        raise InputError(f"{output} would be a translation memory: end its name in .tmx")
    links = read_corrected_links(file)
    whole = [link for link in links if link.source_text and link.target_text]
    if not whole:
        raise InputError(f"no row of {name_of(file)} has both a source_text and a target_text")
    if not target_language:
        textsim.require_one_language(" ".join(k.source_text for k in whole), " ".join(k.target_text for k in whole))
    write_links(whole, "tmx", output, (language, target_language), skip_doubtful)
    doubtful = sum(link.doubtful for link in whole)
    written = counted(len(whole) - skip_doubtful * doubtful, "link")
    marked = f"{doubtful:,} doubtful left out" if skip_doubtful else f"{doubtful:,} doubtful"
    note(f"{written} written, {marked}; {counted(len(links) - len(whole), 'row')} with one side only left out")


def evaluate_links(
    file: Path, target: Path | None, gold_file: Path, method: Method, format: str | None, output: Path | None
) -> None:
    """`file` is the source if there is a `target`, and otherwise holds finished links."""
    choose_format(format, output)
    gold = parse_gold(read_text(gold_file), name_of(gold_file))
    if target is None:
        found = parse_gold(read_text(file), name_of(file))
    else:
        found = [(link.source, link.target) for link in method.align(*read_translations(file, target, method.lines))]
    _note_other_numbering(found, gold, gold_file)
    write_table(AlignmentScore._fields, [score_alignment(found, gold)], format, output)


def read_translations(source: Path, target: Path, lines: bool) -> tuple[str, str]:
    if str(source) == str(target) == STDIN:
        raise InputError("only one translation can come from standard input: name a file for the other")
    texts = read_document(source, lines), read_document(target, lines)
    for path, text, side in zip((source, target), texts, ("source", "target"), strict=True):
        textsim.check_translation(text, side)
        if not lines and (left_out := textsim.body_of(text)[1]):
            note(f"Left out of {name_of(path)}: {'; '.join(left_out)}.")
    return texts


def _note_other_numbering(found: Sequence[Pair], gold: Sequence[Pair], gold_file: Path) -> None:
    """Numbers that count other sentences would give a low score that means nothing."""
    for side, name in enumerate(("source", "target")):
        ours, theirs = (1 + max((n for pair in pairs for n in pair[side]), default=-1) for pairs in (found, gold))
        if ours != theirs and (side == 0 or abs(ours - theirs) > theirs / 10):  # The paper's matching skips targets.
            note(f"{gold_file} numbers {theirs:,} {name} sentences, and the links {ours:,}. Is --lines missing?")
