"""The best milieu beside its peers, and in hard cases: python -m benchmarks.accuracy DATA [--neural]"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import accuracy_cases as cases
from benchmarks.accuracy_cases import ABSTRACT, PUBLIC, TOPICS, Case
from benchmarks.timing import print_table, read_rows
from textsim import Assigner
from textsim.kernels.arrays import Floats, Indices, unit_rows
from textsim.vectors.encoder import DEFAULT_ENCODER

Method = Callable[[Case], Indices]

_HARD_CASES: dict[str, Callable[[Case], cases.Splits]] = {
    "One milieu holds 50%": partial(cases.skewed, share=0.5),
    "One milieu holds 80%": partial(cases.skewed, share=0.8),
    "Two milieus absent": cases.absent,
    "No word shared with the keywords": cases.without_keywords,
    "60 answers": cases.few,
    "Unseen contest, like the seen ones": cases.unseen,
    "Unseen contest, with only the milieus that the seen ones lack": cases.unseen_milieus,
}
_ASSIGNERS: dict[str, Assigner] = {}


def assigner(case: Case, **settings: str) -> Assigner:
    segmentation = case.segmentation.overridden(**settings)
    if (key := segmentation.model_dump_json()) not in _ASSIGNERS:
        _ASSIGNERS[key] = Assigner(segmentation)
    return _ASSIGNERS[key]


def unadapted(case: Case, **settings: str) -> Indices:
    return assigner(case, **settings).score(case.texts, case.contests).best


def adapted(case: Case, seen: Case | None = None, **settings: str) -> Indices:
    return assigner(case, **settings).fit((seen or case).answers).score(case.texts, case.contests).best


@cache
def peer_encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(DEFAULT_ENCODER)


@cache
def encoded(case: Case) -> Floats:
    return unit_rows(peer_encoder().encode(case.texts))


def minilm(case: Case) -> Indices:
    lists = (unit_rows(peer_encoder().encode(list(keywords))) for keywords in case.segmentation.milieus.values())
    return np.asarray((encoded(case) @ unit_rows([vectors.mean(axis=0) for vectors in lists]).T).argmax(axis=1))


def shown(shares: Iterable[float]) -> list[str]:
    return [f"{share:.3f}".replace("0.", ".").replace("nan", "") for share in shares]


def peers(sets: dict[str, Case], methods: dict[str, Method]) -> Iterable[list[str]]:
    """An unscorable answer is wrong."""
    for title, method in methods.items():
        right = {name: np.mean(method(case) == case.labels) for name, case in sets.items()}
        means = [np.mean([right[name] for name in names]) for names in (TOPICS, ABSTRACT)]
        yield [title, *shown([*means, *(value for name, value in right.items() if name not in PUBLIC)])]


def hard_cases(sets: dict[str, Case]) -> Iterable[list[str]]:
    for name, split in _HARD_CASES.items():
        cells = []
        for case in sets.values():
            pairs = [(unadapted(new) == new.labels, adapted(new, seen) == new.labels) for seen, new in split(case)]
            before, after = np.mean([[right.mean() for right in pair] for pair in pairs], axis=0)
            cells.append(f"{before:.2f} → {after:.2f}".replace("0.", "."))
        yield [name, *cells]


def leaks(posts: Case) -> Iterable[list[str]]:
    """The share of the posts whose best milieu changes when words of the question are added to each."""
    question = {"": "Was erlebst du mit diesen Sneakers, deinen neuen Schuhen?"}
    leaked = replace(posts, texts=[f"{text} Sneakers Schuhe" for text in posts.texts])
    for title, fit in (("Not adapted", False), ("Adapted", True)):

        def best(case: Case, questions: dict[str, str], fit: bool = fit) -> Indices:
            scorer = assigner(case).fit(case.answers, (), questions) if fit else assigner(case)
            return scorer.score(case.texts, case.contests, questions).best

        clean = best(posts, {})
        yield [title, *(f"{np.mean((best(leaked, asked) != clean)[clean >= 0]):.0%}" for asked in ({}, question))]


def languages(data: Path, settings: dict[str, dict[str, str]]) -> Iterable[list[str]]:
    for name, (case, is_other) in cases.mixed_languages(data).items():
        for title, own in settings.items():
            found = assigner(case, **own).assign(case.texts, case.contests)
            right = np.array([row.best_milieu for row in found]) == np.array(case.milieus)[case.labels]
            assigned = np.array([row.status == "assigned" for row in found])
            shares = [right[~is_other], right[is_other], (assigned & right)[is_other], (assigned & ~right)[is_other]]
            yield [name, title, *shown(share.mean() for share in shares)]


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
    settings: dict[str, dict[str, str]] = {"Default": {}}
    if arguments.neural:
        methods |= {"MiniLM": minilm, "Default with MiniLM": partial(adapted, vectors=DEFAULT_ENCODER)}
        settings["Default with MiniLM"] = {"vectors": DEFAULT_ENCODER}
    print_table("Keywords only", ["", "Topic sets", "Abstract sets", *list(sets)[len(PUBLIC) :]], peers(sets, methods))
    print_table("Hard cases: not adapted → adapted", ["", *sets], hard_cases(sets))

    texts = [row["text"] for row in read_rows(arguments.data / "load" / "citizen-posts.csv")][:600]
    posts = Case(sets["youth"].segmentation, texts, [""] * len(texts), np.zeros(len(texts), np.int64))
    print_table("A leaking question", ["", "Moved by the leak", "With the question given"], leaks(posts))
    columns = ["", "", "German: best is right", "Others: best is right", "assigned and right", "assigned and wrong"]
    print_table("One contest in several languages", columns, languages(arguments.data, settings))


if __name__ == "__main__":
    main()
