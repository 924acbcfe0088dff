"""`milieu vectors`: get, train and look into word vectors."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from textsim import InputError
from worker.cli import options

app = typer.Typer(no_args_is_help=True, help="Download, train and look into word vectors.")


@app.command()
def get(
    name: Annotated[str | None, typer.Argument(help="A model or a file; by default the language's vectors.")] = None,
    language: options.Language = "de",
) -> None:
    """Download and convert vectors now, so that nothing waits for them later."""
    from textsim import Comparer
    from textsim.vectors import Models, kind_of

    models = Models(language, name)
    if models.names_encoder:
        print(f"{name}: sentence encoder, hash {models.encoder.hash}")
        return
    if name and kind_of(name) != "words":
        raise InputError(f"{name} is not downloaded but trained: use `milieu vectors train --kind {kind_of(name)}`")
    Comparer(vectors=name, language=language)  # Builds what the default preset derives from the vectors.
    words = models.words
    print(f"{words.folder}: {len(words):,} words, {words.matrix.shape[1]} dimensions, hash {words.hash}")


@app.command()
def train(
    corpora: Annotated[list[Path], typer.Argument(help="Text files, tables, folders or Wikipedia dumps.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="NAME.kv. Without it, esa and skip-thought become the language's default."),
    ] = None,
    kind: Annotated[
        Literal["skip-gram", "cbow", "fasttext", "esa", "skip-thought"], typer.Option(help="What to build.")
    ] = "skip-gram",
    language: options.Language = "de",
    dimensions: Annotated[int, typer.Option(min=2, max=1024, help="The length of a vector.")] = 128,
    window: Annotated[int, typer.Option(min=1, max=100, help="Words of context on each side.")] = 5,
    min_count: Annotated[int, typer.Option(min=1, help="Leave out words that are rarer than this.")] = 3,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the corpora.")] = 5,
    text_column: Annotated[str | None, typer.Option(help="In a table, the column of the texts.")] = None,
) -> None:
    """Train word vectors, an ESA index or a skip-thought model on your own texts."""
    from textsim.vectors import ENDINGS, Training, default_path, train
    from worker.files.corpus import Corpus

    if output is None and kind not in ENDINGS:
        raise InputError("word vectors need a file to go to: add -o NAME.kv")
    output = output or default_path(kind, language)
    training = Training(
        kind=kind, language=language, dimensions=dimensions, window=window, min_count=min_count, epochs=epochs
    )
    corpus = Corpus(corpora, text_column, training.passes)
    words = train(corpus, output, training)
    print(f"{output}: {words:,} words from {corpus.documents:,} documents")


@app.command()
def neighbours(
    word: str,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many.")] = 10,
    vectors: options.Vectors = None,
    language: options.Language = "de",
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """List the words whose vectors are nearest to a word's."""
    from textsim.vectors import default_vectors, load_vectors
    from worker.files.writing import write_table

    found = load_vectors(vectors or default_vectors(language)).neighbours(word, count)
    write_table(["word", "cosine"], [(other, round(cosine, 6)) for other, cosine in found], format, output)
