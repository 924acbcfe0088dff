"""How often the best milieu is the labelled one: python -m benchmarks.accuracy DATA [--neural]"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks import accuracy_cases as cases
from benchmarks.accuracy_cases import PUBLIC, Case
from benchmarks.timing import print_table, read_rows
from textsim.assignment.assigner import Assigner
from textsim.assignment.default.adaptation import adapt
from textsim.assignment.default.scorer import DefaultScorer, Recipe
from textsim.assignment.scores import Scores
from textsim.kernels.arrays import Floats, Indices, unit_rows
from textsim.lexicons.informal import InformalLexicon
from textsim.vectors.encoder import DEFAULT_ENCODER, SentenceEncoder
from textsim.vectors.models import Models

Method = Callable[[Case], Indices]
Learner = Callable[[Case, Case], Indices]  # From the examples and all answers.

_HARD_CASES: dict[str, Callable[[Case], cases.Splits]] = {
    "One milieu holds 50%": partial(cases.skewed, share=0.5),
    "One milieu holds 80%": partial(cases.skewed, share=0.8),
    "Two milieus absent": cases.absent,
    "No word shared with the keywords": cases.without_keywords,
    "60 answers": cases.few,
    "Unseen contest, like the seen ones": cases.unseen,
    "Unseen contest, with only the milieus that the seen ones lack": cases.unseen_milieus,
}
_LENGTHS = {"1–3 words": (1, 3), "4–6": (4, 6), "7–12": (7, 12), "13 or more": (13, 20_000)}
_ASSIGNERS: dict[str, Assigner] = {}


def assigner(case: Case, **settings: str) -> Assigner:
    segmentation = case.segmentation.overridden(**settings)
    if (key := segmentation.model_dump_json()) not in _ASSIGNERS:
        _ASSIGNERS[key] = Assigner(segmentation)
    return _ASSIGNERS[key]


def unadapted(case: Case, **settings: str) -> Indices:
    return assigner(case, **settings).score(case.texts, case.contests).best


def adapted(case: Case, seen: Case | None = None, examples: Case | None = None, **settings: str) -> Indices:
    seen = seen or case
    told = zip(examples.contests, examples.texts, examples.labels, strict=True) if examples else ()
    named = [(contest, text, case.milieus[label]) for contest, text, label in told]
    fitted = assigner(case, **settings).fit(zip(seen.contests, seen.texts, strict=True), named)
    return fitted.score(case.texts, case.contests).best


def variant(case: Case, *, adapting: bool, whitening: bool = True, **weights: float) -> Indices:
    lists, vectors = list(case.segmentation.milieus.values()), Models().words
    lexicon = InformalLexicon(vectors, "de", [keyword for keywords in lists for keyword in keywords])
    if not whitening:
        lexicon.matrix = vectors.matrix
    scorer = DefaultScorer(lists, lexicon, recipe=Recipe(**weights))
    if adapting:
        scorer = scorer.using(adapt(scorer, zip(case.contests, case.texts, strict=True), (), {}))
    return scorer.score(case.texts, case.contests, {}).best


def ngram_regression(examples: Case, case: Case) -> Indices:
    features = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True).fit(case.texts)
    model = LogisticRegression(C=10).fit(features.transform(examples.texts), examples.labels)
    return np.asarray(model.predict(features.transform(case.texts)))


@cache
def encoder() -> SentenceEncoder:
    return SentenceEncoder()


@cache
def encoded(case: Case) -> Floats:
    return encoder().encode(case.texts)


def minilm(case: Case) -> Indices:
    means = unit_rows([encoder().encode(keywords).mean(axis=0) for keywords in case.segmentation.milieus.values()])
    return np.asarray((encoded(case) @ means.T).argmax(axis=1))


def minilm_regression(examples: Case, case: Case) -> Indices:
    features = encoded(case)[[case.texts.index(text) for text in examples.texts]]
    return np.asarray(LogisticRegression(C=10).fit(features, examples.labels).predict(encoded(case)))


def figures(labels: Indices, best: Indices) -> tuple[float, float]:
    """Accuracy and macro-F1. An unscorable answer is wrong."""
    return float(np.mean(best == labels)), f1_score(labels, best, labels=np.unique(labels), average="macro")


def from_keywords(method: Method, case: Case) -> tuple[float, float]:
    return figures(case.labels, method(case))


def from_labels(learner: Learner, case: Case) -> tuple[float, float]:
    draws = [figures(case.labels[rest], learner(told, case)[rest]) for told, rest in cases.with_labels(case, 8)]
    accuracy, macro_f1 = np.mean(draws, axis=0)
    return accuracy, macro_f1


def shown(shares: Iterable[float]) -> list[str]:
    return [f"{share:.3f}".removeprefix("0") for share in shares]


def compare(title: str, sets: dict[str, Case], methods: dict[str, Callable[[Case], tuple[float, float]]]) -> None:
    def row(name: str) -> list[object]:
        results = np.array([methods[name](case) for case in sets.values()])
        public, written = results[: len(PUBLIC)], results[len(PUBLIC) :]
        return [name, *shown([*public[:, 0], *public.mean(axis=0), *written[:, 0]])]

    print_table(title, ["", *PUBLIC, "mean", "macro-F1", *list(sets)[len(PUBLIC) :]], map(row, methods))


def hard_cases(sets: dict[str, Case]) -> Iterable[list[str]]:
    for name, split in _HARD_CASES.items():
        cells = []
        for case in sets.values():
            pairs = [(unadapted(new) == new.labels, adapted(new, seen) == new.labels) for seen, new in split(case)]
            before, after = np.mean([[right.mean() for right in pair] for pair in pairs], axis=0)
            cells.append(f"{before:.2f} → {after:.2f}".replace("0.", "."))
        yield [name, *cells]


def later_answers(case: Case) -> str:
    """The share below the threshold among the answers that were fitted on, and among the fifth that came later."""
    is_later = np.random.default_rng(0).random(len(case)) >= 0.8
    seen = case.select(np.flatnonzero(~is_later))
    best = assigner(case).fit(zip(seen.contests, seen.texts, strict=True)).score(case.texts, case.contests).score
    is_low = best < np.nanquantile(best, 0.1)
    return f"{is_low[~is_later].mean():.0%}, {is_low[is_later].mean():.0%}"


def leaks_and_lengths(posts: Case) -> Iterable[list[object]]:
    sample, question = posts.select(np.arange(600)), "Was erlebst du mit diesen Sneakers, deinen neuen Schuhen?"
    leaked = replace(sample, texts=[f"{text} Sneakers Schuhe" for text in sample.texts])
    lengths = np.array([len(text.split()) for text in posts.texts])
    for name, preset, fit in (
        ("paper", "paper", False),
        ("default, not adapted", "default", False),
        ("default", "default", True),
    ):
        scorer = assigner(posts, preset=preset)

        def scores(case: Case, questions: dict[str, str], scorer: Assigner = scorer, fit: bool = fit) -> Scores:
            fitted = scorer.fit(zip(case.contests, case.texts, strict=True), (), questions) if fit else scorer
            return fitted.score(case.texts, case.contests, questions)

        moved = [np.mean(scores(leaked, asked).best != scores(sample, {}).best) for asked in ({}, {"": question})]
        best = scores(posts, {}).score
        is_low = best < np.nanquantile(best, 0.1)
        low = [is_low[(lengths >= a) & (lengths <= b) & ~np.isnan(best)].mean() for a, b in _LENGTHS.values()]
        yield [name, *(f"{share:.0%}" for share in (*moved, *low))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--neural", action="store_true", help="add multilingual MiniLM, as a peer and as a signal")
    arguments = parser.parse_args()
    sets = cases.load_cases(arguments.data)

    methods: dict[str, Method] = {
        "Centroid cosine, as in the paper": partial(unadapted, preset="paper", measure="centroid"),
        "Spectral norm, as in the paper": partial(unadapted, preset="paper"),
        "Default, not adapted": unadapted,
        "Default": adapted,
    }
    learners: dict[str, Learner] = {
        "Character n-grams + logistic regression": ngram_regression,
        "Default": lambda told, case: adapted(case, examples=told),
    }
    if arguments.neural:
        methods |= {"MiniLM": minilm, "Default with MiniLM": partial(adapted, vectors=DEFAULT_ENCODER)}
        learners["MiniLM + logistic regression"] = minilm_regression
        learners["Default with MiniLM"] = lambda told, case: adapted(case, examples=told, vectors=DEFAULT_ENCODER)
    compare("Keywords only", sets, {name: partial(from_keywords, method) for name, method in methods.items()})
    compare("8 labels a milieu", sets, {name: partial(from_labels, learner) for name, learner in learners.items()})

    # Where a signal is left out, the other takes its weight, so that the scores keep their scale.
    steps: dict[str, Method] = {
        "Spectral norm with the default text handling": partial(
            variant, adapting=False, whitening=False, nearness=0, likeness=0
        ),
        "+ whitening": partial(variant, adapting=False, nearness=0, likeness=0),
        "+ nearness": partial(variant, adapting=False, likeness=0),
        "+ likeness": partial(variant, adapting=False),
        "+ adaptation: the default": partial(variant, adapting=True),
        "Default without the spectral norm": partial(variant, adapting=True, spectral=0, nearness=1),
        "Default without nearness": partial(variant, adapting=True, spectral=1, nearness=0),
        "Default without likeness": partial(variant, adapting=True, likeness=0),
        "Default without whitening": partial(variant, adapting=True, whitening=False),
        "Not adapted, without the spectral norm": partial(variant, adapting=False, spectral=0, nearness=1),
    }
    compare("Ablation", sets, {name: partial(from_keywords, method) for name, method in steps.items()})
    print_table("Hard cases: not adapted → adapted", ["", *sets], hard_cases(sets))
    print_table("Below the threshold: fitted on, later", list(sets), [list(map(later_answers, sets.values()))])

    texts = [row["text"] for row in read_rows(arguments.data / "load" / "citizen-posts.csv")]
    posts = Case(sets["youth"].segmentation, texts, [""] * len(texts), np.zeros(len(texts), np.int64))
    columns = ["", "moved by the leak", "with the question given", *(f"below threshold: {n}" for n in _LENGTHS)]
    print_table("A leaking question, and length", columns, leaks_and_lengths(posts))

    mixed, foreign = cases.mixed_languages(arguments.data)
    right = {name: method(mixed) == mixed.labels for name, method in methods.items()}
    rows = ([name, *shown([np.delete(hits, foreign).mean(), hits[foreign].mean()])] for name, hits in right.items())
    print_table("One contest in four languages", ["", "German", "French, Italian, English"], rows)


if __name__ == "__main__":
    main()
