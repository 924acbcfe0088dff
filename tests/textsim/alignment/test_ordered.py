import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textsim
from tests.textsim.alignment.renderings import SOURCE, STRANGERS, TARGET, book, linked, one_to_one
from textsim.alignment import corridor


def test_paraphrases_are_linked_in_order_with_high_scores(german):
    links = textsim.align(" ".join(SOURCE), " ".join(TARGET), vectors=german)
    assert [(link.source, link.target) for link in links] == one_to_one(range(12), range(12))
    assert (links[2].source_text, links[2].target_text) == (SOURCE[2], TARGET[2])
    assert all(0 < link.score <= 1 for link in links)
    assert links[1].score > 0.9


def test_merged_split_and_dropped_sentences(german):
    source = [SOURCE[0], f"{SOURCE[1][:-1]}, und {SOURCE[2]}", *SOURCE[3:9], STRANGERS[1], *SOURCE[9:]]
    target = [*TARGET[:4], f"{TARGET[4][:-1]}; {TARGET[5]}", *TARGET[6:]]
    assert linked(source, target, vectors=german) == [
        ((0,), (0,)),
        ((1,), (1, 2)),
        ((2,), (3,)),
        ((3, 4), (4,)),
        *one_to_one(range(5, 8), range(5, 8)),
        ((8,), ()),
        *one_to_one(range(9, 12), range(8, 11)),
    ]


@pytest.mark.parametrize("size", [2, 3, 4, 6])
def test_a_link_joins_up_to_six_sentences(tiny_file, size):
    source, target = book(30)
    source[10 : 10 + size] = [" ".join(source[10 : 10 + size])]
    assert ((10,), tuple(range(10, 10 + size))) in linked(source, target, vectors=tiny_file)


@pytest.mark.parametrize("cells_compared_whole", [4_000_000, 3_000])
def test_it_finds_its_way_after_a_preface_and_a_missing_chapter(tiny_file, monkeypatch, cells_compared_whole):
    monkeypatch.setattr(corridor, "_CELLS_COMPARED_WHOLE", cells_compared_whole)
    source, target = book(900)
    found = linked(source[150:], target[:400] + target[600:], vectors=tiny_file)
    expected = one_to_one(range(250), range(150, 400)) + one_to_one(range(450, 750), range(400, 700))
    assert len(set(expected) - set(found)) <= 2
    assert sum(not all(pair) for pair in found) >= 150 + 200 - 2


@pytest.mark.parametrize(
    "pieces",
    [
        ["Sie bekam vom Doktor ein kräftiges Medikament", "!"],
        ["Also:", "Sie bekam vom Doktor ein kräftiges Medikament."],
        ["Sie bekam vom Dr.", "ein kräftiges Medikament."],
        ["Sie", "bekam vom Doktor ein kräftiges Medikament."],
    ],
)
def test_a_fragment_belongs_to_its_sentence(german, pieces):
    found = linked(SOURCE, [*TARGET[:3], *pieces, *TARGET[4:]], vectors=german)
    assert found == [*one_to_one(range(3), range(3)), ((3,), (3, 4)), *one_to_one(range(4, 12), range(5, 13))]


@pytest.mark.parametrize("order", [[11, 10, 12, 13, 14], [11, 12, 13, 14, 10]])
def test_a_sentence_that_was_moved_is_found(tiny_file, order):
    source = book(30)[0]
    order = [*range(10), *order, *range(15, 30)]
    assert linked(source, [source[i] for i in order], vectors=tiny_file) == sorted(one_to_one(order, range(30)))


def test_a_text_of_equal_lines_is_linked_to_itself(german):
    assert linked(SOURCE[:1] * 500, SOURCE[:1] * 500, vectors=german) == one_to_one(range(500), range(500))


def test_a_heading_joins_no_sentence(german):
    target = " ".join(TARGET[:4]) + "\n\nWinter\n\n" + " ".join(TARGET[4:])
    links = textsim.align(" ".join(SOURCE), target, vectors=german)
    assert [(link.source_text, link.target_text) for link in links[4:6]] == [("", "Winter"), (SOURCE[4], TARGET[4])]


@pytest.mark.parametrize("joined", [5, 6])
def test_paragraph_ends_decide_where_nothing_else_does(tiny_file, joined):
    source, target = ([side[k : k + 2] for k in range(0, 60, 2)] for side in book(60))
    if joined == 5:
        target[2].append("So so.")
    else:
        target[3].insert(0, "So so.")
    links = textsim.align(*("\n\n".join(map(" ".join, side)) for side in (source, target)), vectors=tiny_file)
    assert next(link.source for link in links if "So so." in link.target_text) == (joined,)


def test_unrelated_texts_are_not_passed_off_as_translations(german):
    links = textsim.align(" ".join(SOURCE[:8]), " ".join(STRANGERS), vectors=german)
    assert all(link.score is None or link.score < 0.6 for link in links)


_LINES = st.lists(
    st.sampled_from([*SOURCE[:4], *TARGET[:4], "", "* * *", "1984", "Party", "👍", "x" * 300]), max_size=12
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(source=_LINES, target=_LINES, mode=st.sampled_from(["ordered", "unordered"]))
def test_every_sentence_is_in_exactly_one_link(tiny_file, source, target, mode):
    sides = [*source, "Ende."], [*target, "Schluss."]
    found = linked(*sides, vectors=tiny_file, mode=mode)
    for side, lines in enumerate(sides):
        numbers = [number for pair in found for number in pair[side]]
        assert (sorted(numbers) if side else numbers) == list(range(len(lines)))
