"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import textsim

Format = Annotated[
    Literal["table", "csv", "jsonl", "xlsx"] | None,
    typer.Option("--format", help="By default a table, or what the ending of -o says."),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file instead of stdout.")]
Preset = Annotated[
    textsim.Preset | None,
    typer.Option("--preset", help="The text handling and the blend of measures."),
]
Vectors = Annotated[str | None, typer.Option("--vectors", help="A model name, a vector file or a sentence encoder.")]
Measure = Annotated[str | None, typer.Option("--measure", help="One measure in place of the preset's blend.")]
Lines = Annotated[bool, typer.Option("--lines", help="Take each line as a sentence.")]
Unordered = Annotated[bool, typer.Option("--unordered", help="The sentences are not in the same order.")]
Language = Annotated[str, typer.Option("--language", help="The language of the texts, such as de.")]
TargetLanguage = Annotated[str | None, typer.Option("--target-language", help="That of the second, if it differs.")]
LinkFormat = Annotated[
    Literal["table", "csv", "jsonl", "xlsx", "tmx", "html"] | None,
    typer.Option("--format", help="By default a table, or what the ending of -o says."),
]
SegmentationFile = Annotated[Path, typer.Option("--segmentation", "-s", help="The TOML file of milieus and keywords.")]
Question = Annotated[str | None, typer.Option("--question", help="What the members were asked; its words count less.")]
Examples = Annotated[Path | None, typer.Option("--examples", help="Answers to learn from, with a column `milieu`.")]
