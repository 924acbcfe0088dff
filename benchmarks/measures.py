"""Every measure: its speed beside a library or plain NumPy, and its accuracy in the manner of the paper's tables.

python -m benchmarks.measures DATA [speed|accuracy|svm] [--neural]

`--neural` adds the encoder and trains a skip-thought model, which takes about ten minutes more.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import pearsonr, spearmanr
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances, manhattan_distances
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks import formulas
from benchmarks.accuracy import peer_encoder
from benchmarks.alignment_cases import Case
from benchmarks.timing import cpu_seconds, print_table, read_rows
from textsim import Assigner, Comparer, Segmentation
from textsim.evaluation.crossvalidation import FEW_LABELS, cross_validate
from textsim.lexicons.exact import Lexicon
from textsim.measures.registry import MEASURES
from textsim.text.counts import find_keys, word_keys
from textsim.text.sentences import split_sentences
from textsim.vectors.esa import EsaIndex
from textsim.vectors.models import Models
from textsim.vectors.names import ENDINGS
from textsim.vectors.training import Training, train

SETS = ("sib200", "xsid", "xsid-swiss", "10kgnad")
NEURAL = ("encoder", "skip-thought")
TEXTS, OTHERS = 10_000, 2_000

Vectors = dict[str, str | None]  # For each measure to run, its `vectors` setting.
Peer = Callable[[list[str], list[str]], np.ndarray]


def peers(vectors: Vectors, corpus: list[str]) -> dict[str, tuple[str, Peer]]:
    keyed = formulas.keyed_vectors()

    def sentence_rows(text: str) -> np.ndarray:
        rows = [formulas.embedded(keyed, sentence) for sentence in split_sentences(text)]
        return formulas.unit(np.array([own.sum(axis=0) for own in rows if len(own)]).reshape(-1, keyed.vector_size))

    def word_rows(text: str) -> np.ndarray:
        return formulas.embedded(keyed, text)

    def spectral(norm: Callable, rows: Callable = word_rows) -> Peer:
        return lambda a, b: formulas.normalised(norm, list(map(rows, a)), list(map(rows, b)))

    def counted(compare: Callable, kind: type = CountVectorizer, **options: object) -> Peer:
        def peer(a: list[str], b: list[str]) -> np.ndarray:
            counts = kind(**(options if "analyzer" in options else {"token_pattern": r"[^\W\d_]+", **options}))
            matrix = counts.fit_transform(a + b).astype(float)
            return compare(matrix[: len(a)], matrix[len(a) :])

        return peer

    def sets(formula: Callable) -> Peer:
        return counted(lambda a, b: formula((a @ b.T).toarray(), np.asarray(a.sum(1) + b.sum(1).T)), binary=True)

    def weighted_centroid(a: list[str], b: list[str]) -> np.ndarray:
        tfidf = TfidfVectorizer(analyzer=lambda text: [word for word in formulas.words(text) if word in keyed])
        means = formulas.unit(tfidf.fit_transform(a + b) @ keyed[tfidf.get_feature_names_out()])
        return means[: len(a)] @ means[len(a) :].T

    def esa(index: EsaIndex) -> Peer:
        """Over the same index, whose words are found again in the corpus."""
        texts = Lexicon(None).read(corpus)
        keys, places = word_keys(texts)
        rows = find_keys(index.keys, keys)[places]
        row_of = {
            texts.vocabulary[word].lower(): row for word, row in zip(texts.word_ids, rows, strict=True) if row >= 0
        }
        counts = CountVectorizer(vocabulary=list(row_of), token_pattern=r"[^\W\d_]+", dtype=np.float32)
        concepts = index.concepts.multiply(index.idf[:, None]).tocsr()[list(row_of.values())]
        return lambda a, b: cosine_similarity(*(counts.transform(side) @ concepts for side in (a, b)))

    centroid = partial(formulas.gensim_centroid, keyed)
    radius = spectral(formulas.radius)
    table = {
        "spectral-norm": ("NumPy", spectral(formulas.spectral)),
        "spectral-radius": ("NumPy, SciPy", radius),
        "spectral-radius+centroid": ("NumPy, SciPy, gensim", lambda a, b: (radius(a, b) + centroid(a, b)) / 2),
        "l11": ("NumPy", spectral(formulas.entry_sum)),
        "sentence-spectral-norm": ("NumPy", spectral(formulas.spectral, sentence_rows)),
        "sentence-spectral-radius": ("NumPy, SciPy", spectral(formulas.radius, sentence_rows)),
        "centroid": ("gensim", centroid),
        "tfidf-centroid": ("scikit-learn", weighted_centroid),
        "esa": ("scikit-learn, SciPy", esa(Models("de", vectors["esa"]).esa)),
        "ngrams": ("scikit-learn", counted(cosine_similarity, analyzer="char_wb", ngram_range=(3, 5))),
        "overlap": ("scikit-learn", sets(lambda shared, sizes: shared)),
        "jaccard": ("scikit-learn", sets(lambda shared, sizes: shared / np.maximum(sizes - shared, 1))),
        "dice": ("scikit-learn", sets(lambda shared, sizes: 2 * shared / np.maximum(sizes, 1))),
        "cosine": ("scikit-learn", counted(cosine_similarity)),
        "tfidf": ("scikit-learn", counted(cosine_similarity, TfidfVectorizer)),
        "euclidean": ("scikit-learn", counted(lambda a, b: euclidean_distances(normalize(a), normalize(b)))),
        "manhattan": ("scikit-learn", counted(lambda a, b: manhattan_distances(normalize(a), normalize(b)))),
    }
    if "encoder" in vectors:
        encode = peer_encoder().encode
        table["encoder"] = ("sentence-transformers", lambda a, b: 1 - cdist(encode(a), encode(b), "cosine"))
    return table


def speed(data: Path, vectors: Vectors, corpus: list[str]) -> Iterator[tuple[str, ...]]:
    texts = corpus[:TEXTS]
    keywords = [" ".join(words) for words in Segmentation.from_file(data / "load/five-milieus.toml").milieus.values()]
    table = peers(vectors, corpus)
    for name, model in vectors.items():
        Comparer(name, "paper", model).matrix(texts[:3], keywords)  # Loads the kernels.
        repeats = 1 if name in NEURAL or "radius" in name else 2
        library, peer = table.get(name, ("none", None))
        cells = []
        # The plain forms that loop over pairs would take hours for the large matrix.
        for others in [keywords] if name in NEURAL or "NumPy" in library else [keywords, texts[:OTHERS]]:
            fresh = (Comparer(name, "paper", model) for _ in range(repeats))
            ours = min(cpu_seconds(partial(comparer.matrix, texts, others)) for comparer in fresh)
            theirs = peer and cpu_seconds(partial(peer, texts, others), repeats)
            cells += [
                f"{ours * 1e3:,.0f}",
                *((f"{theirs * 1e3:,.0f}", f"{theirs / ours:.1f}×") if theirs else ("", "")),
            ]
        yield f"`{name}`", library, *cells, *[""] * (6 - len(cells))


def labelled(data: Path, name: str) -> tuple[Segmentation, list[str], list[str]]:
    rows = read_rows(data / f"assignment/{name}.csv")
    segmentation = Segmentation.from_file(data / f"assignment/{name}.toml").model_copy(update={"negation": False})
    return segmentation, [row["text"] for row in rows], [row["label"] for row in rows]


def assignment(data: Path, vectors: Vectors) -> Iterator[tuple[str, ...]]:
    sets = [labelled(data, name) for name in SETS]

    def accuracies(**settings: str | None) -> list[float]:
        shares = []
        for segmentation, texts, labels in sets:
            found = Assigner(segmentation.overridden(**settings)).assign(texts)
            shares.append(np.mean([own.best_milieu == label for own, label in zip(found, labels, strict=True)]))
        return shares

    def cells(values: list[float]) -> list[str]:
        return [f"{value:.3f}" for value in (*values, np.mean(values))]

    yield "random", *cells([1 / len(segmentation.milieus) for segmentation, *_ in sets]), ""
    for name, model in vectors.items():
        paper = accuracies(preset="paper", measure=name, vectors=model)
        default = accuracies(measure=name, vectors=model) if MEASURES[name].uses_word_vectors else paper
        yield f"`{name}`", *cells(paper), cells(default)[-1]


def matching_and_rating(data: Path, vectors: Vectors) -> Iterator[tuple[str, ...]]:
    whole = (Case.load(data, name) for name in ("news-shuffled", "john-shuffled"))
    cases = [case.of(sorted(case.gold)[:200], shuffled=True) for case in whole]
    rated = read_rows(data / "similarity/stsb-de.csv")
    ratings = [float(row["score"]) for row in rated]

    def scores(comparer: Comparer, found: np.ndarray) -> np.ndarray:
        signed = -found if comparer.measure.is_distance else found
        return np.nan_to_num(signed, nan=np.nanmin(signed))

    def cells(comparer: Comparer) -> list[str]:
        nearest = (scores(comparer, comparer.matrix(case.source, case.target)).argmax(axis=1) for case in cases)
        shares = [np.mean([own[a] == b for (a,), (b,) in case.gold]) for own, case in zip(nearest, cases, strict=True)]
        found = scores(comparer, comparer.pairs(*([row[side] for row in rated] for side in ("text_a", "text_b"))))
        return [f"{value:.3f}" for value in (*shares, pearsonr(found, ratings)[0], spearmanr(found, ratings)[0])]

    yield "random", "0.005", "0.005", "", "", ""
    for name, model in vectors.items():
        paper = cells(Comparer(name, "paper", model))
        default = cells(Comparer(name, "default", model)) if MEASURES[name].uses_word_vectors else paper
        yield f"`{name}`", *paper, default[-1]
    *default, spearman = cells(Comparer())
    yield "the default of `similarity`", *default, "", spearman


def learning(data: Path) -> Iterator[tuple[str, ...]]:
    for name in SETS:
        segmentation, texts, labels = labelled(data, name)
        for amount in (FEW_LABELS, None):
            result = cross_validate(segmentation, texts, labels, [""] * len(texts), {}, amount)
            accuracies = (f"{accuracy:.3f}" for accuracy in result.accuracy.values())
            yield name, str(amount or "all"), *accuracies, f"{result.negative_share:.1%}"


def main(data: Path, parts: list[str], neural: bool, folder: Path) -> None:
    vectors: Vectors = {name: None for name in MEASURES if neural or name not in NEURAL}
    corpus = [row["text"] for row in read_rows(data / "load/citizen-posts.csv")]
    for kind in ENDINGS.keys() & vectors.keys():
        vectors[kind] = str(path := folder / f"posts{ENDINGS[kind]}")
        train(corpus, path, Training(kind=kind))
    if "speed" in parts:
        title = f"{TEXTS:,} texts against 5 keyword lists and against {OTHERS:,} texts, in ms. "
        title += "Preset `paper`, one reading, empty word caches, one core."
        print_table(
            title, ("Measure", "Peer", "Lists", "Peer", "Ratio", "Texts", "Peer", "Ratio"), speed(data, vectors, corpus)
        )
    if "accuracy" in parts:
        title = "Accuracy of `best_milieu`, with the paper's text handling and in the last column the default's."
        print_table(title, ("Measure", *SETS, "Mean", "Mean, default"), assignment(data, vectors))
        title = "Matching the first 200 sentences of two translations, and correlation with the STS ratings."
        columns = ("Measure", "news", "john", "STS Pearson", "STS Spearman", "Spearman, default")
        print_table(title, columns, matching_and_rating(data, vectors))
    if "svm" in parts:
        columns = ("Set", "Labels a milieu", "Default", "SVM", "SVM + RBF", "Negative spectrum")
        print_table("Accuracy over 5 folds.", columns, learning(data))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=["speed", "accuracy", "svm"])
    parser.add_argument("--neural", action="store_true")
    arguments = parser.parse_args()
    with threadpool_limits(1), TemporaryDirectory() as scratch:
        parts = [arguments.part] if arguments.part else ["speed", "accuracy", "svm"]
        main(arguments.data, parts, arguments.neural, Path(scratch))
