import random

import numpy as np
import pytest

import textsim
from tests.textsim import oracle
from tests.textsim.alignment.renderings import SOURCE, STRANGERS, TARGET, book, linked, one_to_one
from tests.textsim.conftest import made_up_vectors
from textsim.alignment import unordered


def test_paraphrases_are_found_in_any_order(german):
    assert linked(SOURCE, TARGET[::-1], vectors=german, mode="unordered") == one_to_one(range(12), range(11, -1, -1))


def test_a_sentence_without_a_counterpart_stays_alone_or_is_doubtful(german):
    sides = " ".join(SOURCE + STRANGERS[:3]), " ".join(TARGET + STRANGERS[3:6])
    links = textsim.align(*sides, vectors=german, mode="unordered")
    assert [(link.source, link.target) for link in links[:12]] == one_to_one(range(12), range(12))
    assert sum(link.score is None for link in links) >= 4
    assert all((link.score or 0) < 0.5 for link in links[12:])


def test_copies_of_a_sentence_pair_up_in_order(tiny_file):
    lines = ["Amen.", "Party in der Disco."] * 20
    assert linked(lines, lines, vectors=tiny_file, mode="unordered") == one_to_one(range(40), range(40))


def test_working_in_blocks_changes_nothing(tiny_file, monkeypatch):
    source, target = book(300)
    order = random.Random(0).sample(range(300), 300)
    shuffled = [target[i] for i in order]
    whole = linked(source, shuffled, vectors=tiny_file, mode="unordered")
    assert len(set(whole) & set(one_to_one(order, range(300)))) >= 295
    monkeypatch.setattr(unordered, "_CELLS_AT_ONCE", 5_000)
    assert linked(source, shuffled, vectors=tiny_file, mode="unordered") == whole


def test_the_paper_gives_each_source_its_most_similar_target_by_the_spectral_norm(tiny_file):
    source, target = ["Party Disco", "Bier Musik Ski", "Garten Kinder", "xqzt"], ["Heimat Familie", "Festival tanzen"]
    links = textsim.align(
        "\n".join(source), "\n".join(target), lines=True, mode="unordered", preset="paper", vectors=tiny_file
    )
    assert [link.target for link in links] == [(1,), (1,), (0,), ()]
    vectors = made_up_vectors()
    for link in links[:3]:
        sides = (np.array([vectors[word] for word in text.split()]) for text in (link.source_text, link.target_text))
        assert link.score == pytest.approx(oracle.spectral_norm(*sides), abs=1e-5)


def test_a_long_text_does_not_settle_on_few_pairs():
    pairs = np.arange(20_000)
    assert unordered._weigh(pairs, pairs, np.full(len(pairs), 9, np.float32), len(pairs), len(pairs), 0).min() > 0.9


def test_unrelated_texts_get_no_links(german):
    assert not any(map(all, linked(book(100)[0], book(100, seed=1)[1], vectors=german, mode="unordered")))
