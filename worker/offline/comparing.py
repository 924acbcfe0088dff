"""Measures side by side on the user's data: the paper's tables 3 and 4, and the SVM against the default."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from textsim import MEASURES, Assigner, InputError, Segmentation, check_measure
from textsim.evaluation import evaluate, judged_milieus, majority_vote, parse_gold, score_alignment, uses_fallback
from textsim.vectors import kind_of
from worker.files.text import name_of, read_text
from worker.files.writing import choose_format
from worker.offline.aligning import Method, read_translations
from worker.offline.assigning import Examples, assign_answers
from worker.offline.evaluating import LabelledAnswers, Section, write_sections
from worker.progress import note, track

FIGURE = Path("spectral-vs-centroid.png")

_DEFAULT = "default"  # The row of the default preset's blend.
_CONTESTS_SHOWN = 8

Row = Sequence[object]


def compare_on_answers(
    labelled: LabelledAnswers,
    segmentation: Segmentation,
    measures: str | None,
    svm: bool,
    figure: Path | None,
    format: str | None,
    output: Path | None,
) -> None:
    format = choose_format(format, output)
    if figure and figure.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"cannot draw {figure}: give --figure a name that ends in .png, .svg or .pdf")
    sections = [assignment_table(labelled, segmentation, measures)] if measures else []
    if svm:
        sections += learning_tables(labelled, segmentation)
    write_sections(sections, format, output)
    if figure or measures == "all":
        from worker.offline.scatter import draw_scatter

        figure = figure or (output.with_name(FIGURE.name) if output else FIGURE)
        draw_scatter(labelled.answers.texts, segmentation, figure)
        note(f"Drew the spectral measures against the centroid in {figure}.")


def compare_on_links(
    source: Path,
    target: Path | None,
    gold: Path,
    method: Method,
    measures: str,
    format: str | None,
    output: Path | None,
) -> None:
    format = choose_format(format, output)
    if target is None:
        raise InputError("--measures aligns anew with each measure: give both translations")
    write_sections([alignment_table(source, target, gold, method, measures)], format, output)


def assignment_table(labelled: LabelledAnswers, segmentation: Segmentation, measures: str) -> Section:
    """Accuracy in each contest and in all, and the seconds to fit and score once the models are loaded."""
    answers, annotations = labelled.answers, labelled.annotations
    milieus = [*segmentation.milieus, segmentation.fallback]
    truth = majority_vote(list(annotations.values()))
    evaluate([milieus[0]] * len(truth), annotations, milieus)  # Refuses a file without labels before any measure runs.
    sizes = Counter(contest for contest, label in zip(answers.contests, truth, strict=True) if label)
    contests = sorted(dict(sizes.most_common(_CONTESTS_SHOWN))) if len(sizes) > 1 else []

    def row(name: str) -> Row:
        settings = {"preset": _DEFAULT, "measure": None} if name == _DEFAULT else {"measure": name}
        assigner = Assigner(
            segmentation.model_copy(update=settings | {"vectors": _vectors_for(segmentation.vectors, name)})
        )
        assigner.score(answers.texts[:1])  # Keeps the loading of compiled code out of the timing.
        start = time.perf_counter()
        assignments = list(assign_answers(assigner, answers, Examples()))
        seconds = time.perf_counter() - start
        predicted = judged_milieus(assignments, annotations, segmentation.fallback)
        result = evaluate(predicted, annotations, milieus)
        right = Counter(contest for contest, a, b in zip(answers.contests, truth, predicted, strict=True) if a == b)
        return *(right[c] / sizes[c] for c in contests), result.accuracy, result.macro_f1, result.kappa, seconds

    chance = 1 / (len(segmentation.milieus) + uses_fallback(annotations, segmentation.fallback))
    columns = ("measure", *(f"contest {contest}" for contest in contests), "accuracy", "macro-F1", "kappa", "seconds")
    rows = [("random", *[chance] * (len(contests) + 1), None, 0.0, None), *_rows(measures, row, len(columns))]
    return Section(f"Assignment, text handling of preset {segmentation.preset}", columns, rows)


def alignment_table(source: Path, target: Path, gold_file: Path, method: Method, measures: str) -> Section:
    """Accuracy is the share of the gold links that are found. The seconds include loading the models."""
    texts, gold = read_translations(source, target, method.lines), parse_gold(read_text(gold_file), name_of(gold_file))

    def row(name: str) -> Row:
        own = replace(method, preset=_DEFAULT, measure=None) if name == _DEFAULT else replace(method, measure=name)
        start = time.perf_counter()
        links = replace(own, vectors=_vectors_for(method.vectors, name)).align(*texts)
        seconds = time.perf_counter() - start
        result = score_alignment([(link.source, link.target) for link in links], gold)
        return result.recall, result.f1, seconds

    targets = 1 + max((number for _, numbers in gold for number in numbers), default=0)
    columns = ("measure", "accuracy", "F1", "seconds")
    rows = [("random", 1 / targets, None, None), *_rows(measures, row, len(columns))]
    return Section(f"Alignment, text handling of preset {method.preset or _DEFAULT}", columns, rows)


def learning_tables(labelled: LabelledAnswers, segmentation: Segmentation) -> list[Section]:
    from textsim.evaluation import FEW_LABELS, FOLDS, cross_validate

    answers, truth = labelled.answers, majority_vote(list(labelled.annotations.values()))
    amounts = {f"{FEW_LABELS} labels a milieu": FEW_LABELS, "all labels": None}
    results = {
        name: cross_validate(segmentation, answers.texts, truth, answers.contests, answers.questions, amount)
        for name, amount in track(amounts.items(), "Cross-validating")
    }
    methods = results["all labels"].accuracy
    return [
        Section(
            f"Learning from labels, accuracy over {FOLDS} folds",
            ("method", *results),
            [(method, *(result.accuracy[method] for result in results.values())) for method in methods],
        ),
        Section(
            "The spectral kernel before its repair",
            ("examples", "smallest eigenvalue", "negative share of the spectrum"),
            [(name, result.smallest_eigenvalue, result.negative_share) for name, result in results.items()],
        ),
    ]


def _rows(measures: str, row: Callable[[str], Row], width: int) -> Iterator[Row]:
    """Of `all`, a measure that cannot run gets an empty row and a note. One that was asked for by name is an error."""
    names = [_DEFAULT, *MEASURES] if measures == "all" else [name.strip() for name in measures.split(",")]
    for name in set(names) - {_DEFAULT}:
        check_measure(name)
    for name in names:
        try:
            yield name, *row(name)
        except InputError as error:
            if measures != "all" or name == _DEFAULT:
                raise
            note(f"Left out {name}: {error}")
            yield name, *[None] * (width - 1)


def _vectors_for(vectors: str | None, measure: str) -> str | None:
    """`vectors` if the measure can use that kind of model. Else None, which means the language's default."""
    kind = kind_of(vectors) if vectors else "words"
    over_sentences = measure.startswith("sentence-") and kind != "esa"
    return vectors if kind in ("words", measure) or over_sentences or (kind, measure) == ("encoder", _DEFAULT) else None
