import tomllib

import pytest

from textsim import InputError, Segmentation
from worker.service.editing import TypedMilieu, as_toml, changes, edited, example, join_list, merged, split_list

BASE = Segmentation(name="s", vectors="/our.vec", milieus={"a": ["x", "y"], "b": ["z"]}, renamed={"old": "a"})
SETTINGS = {"name": "s", "language": "de", "fallback": "special", "contests": "*", "hold": "", "negation": True}


def edit(*milieus, **settings):
    return edited(BASE, [TypedMilieu(*milieu) for milieu in milieus], **SETTINGS | settings)


@pytest.mark.parametrize(
    "text",
    [
        "Kunst, Hip-Hop,keine  Regeln,, Kunst",
        "Kunst\r\nHip-Hop\r\n\r\nkeine\u00a0Regeln\r\n",
        "Kunst\tHip-Hop; keine Regeln",
        '["Kunst", "Hip-Hop",\n    "keine Regeln",\n]',
        "• Kunst\n- Hip-Hop\n3. keine Regeln",
        "„Kunst“, «Hip-Hop», “keine Regeln”",
    ],
)
def test_a_list_is_read_however_it_is_pasted(text):
    assert split_list(text) == ["Kunst", "Hip-Hop", "keine Regeln"]


def test_keywords_with_separators_survive_the_form():
    keywords = ["Sex, Drugs", "1. August", "a;b", "Rock'n'Roll", '12" Vinyl']
    assert split_list(join_list(keywords)) == keywords


def test_an_untouched_form_changes_nothing():
    assert edit(("a", "a", "x, y"), ("b", "b", "z"), ("", "", " ")) == BASE


def test_renaming_and_removing_keep_track_of_reviews():
    new = edit(("a", "c", "x, w"), ("b", "c", "z", True), hold="Gewinnspiel")
    assert (new.milieus, new.renamed) == ({"c": ("x", "w")}, {"old": "c", "a": "c", "b": "c"})
    assert changes(BASE, new) == [
        ("c", "takes the place of a, b", ["w"], ["y", "z"]),
        ("hold", "is now Gewinnspiel", (), ()),
    ]


@pytest.mark.parametrize(
    ("milieus", "says"),
    [
        ([("a", "a", "x"), ("b", " a", "z")], "a name of its own"),
        ([("a", "a", " , ")], "0 keywords"),
        ([], "0 entries"),
    ],
)
def test_a_wrong_form_names_the_cause(milieus, says):
    with pytest.raises(InputError, match=says):
        edit(*milieus)


def test_a_merge_has_the_changes_of_both():
    mine = edit(("a", "a", "x, y, mine"), ("b", "b", "z"), ("", "new", "n"), negation=False)
    theirs = edit(("a", "renamed", "x, theirs"), ("b", "", "z", True), contests="travel")
    both = merged(BASE, mine, theirs)
    assert both.milieus == {"renamed": ("x", "mine", "theirs"), "new": ("n",)}
    assert (both.renamed, both.negation, both.contests) == ({"old": "renamed", "a": "renamed"}, False, ("travel",))
    assert list(merged(BASE, edit(("a", "c", "x"), ("b", "b", "z")), theirs).milieus.items()) == [
        ("c", ("x", "theirs"))
    ]
    assert merged(BASE, edit(("a", "a", "x, y"), ("b", "b", "z, w")), theirs).milieus["b"] == ("z", "w")


@pytest.mark.parametrize("segmentation", [BASE, example(), edit(("a", 'Grüne "Welle"', "x"), hold="a, b")])
def test_the_toml_gives_the_same_segmentation(segmentation):
    assert Segmentation.model_validate(tomllib.loads(as_toml(segmentation))) == segmentation
