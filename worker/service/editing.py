"""Editing a segmentation without a file: typed keyword lists, their changes, and trying them out."""

import re
import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import tomli_w

from db.answers import question_texts, read_questions
from db.connection import Database, like_patterns
from db.models import Version
from db.reviews import sample_answers
from db.scorings import complete_scoring, read_fitted
from db.versions import choose_segmentation, find_version, read_versions
from textsim import Assigner, Assignment, InputError, Segmentation
from textsim.assignment import Finding, check_segmentation
from textsim.files import validated
from worker.examples import FOLDER

_CHECKED_ANSWERS = 2_000
_ITEM = re.compile(r'\s*"([^"\n]+)"|([^,;\t\r\n]+)')
_DECORATION = re.compile(r"^(?:[-–*•·]|\d+[.)])\s+|^[\s\[„“”«»]+|[\s\]„“”«»]+$")

_scoring_lock = threading.Lock()  # An assigner's caches are for one thread at a time.


class TypedMilieu(NamedTuple):
    """A milieu as it stands in a form."""

    was: str  # Its name in the version that is edited; empty for a new one.
    name: str  # For a removed one, the milieu that takes over its reviews and campaigns, or empty.
    keywords: str
    is_removed: bool = False


class Change(NamedTuple):
    subject: str  # A milieu or a setting.
    note: str
    added: Sequence[str] = ()
    removed: Sequence[str] = ()


def example() -> Segmentation:
    return Segmentation.from_file(FOLDER / "youth.toml")


def stored(database: Database, name: str, number: int | None) -> Segmentation:
    with database.transaction() as connection:
        version = find_version(connection, choose_segmentation(connection, name), number)
    return Segmentation.model_validate(version.definition)


def split_list(text: str) -> list[str]:
    """The items of a list that is typed, or pasted from a spreadsheet, a bulleted list or a TOML file."""
    items = (quoted or _DECORATION.sub("", plain.strip()) for quoted, plain in _ITEM.findall(text.replace('["', '"')))
    return list(dict.fromkeys(filter(None, (" ".join(item.split()) for item in items))))


def join_list(items: Iterable[str]) -> str:
    return ", ".join(item if split_list(item) == [item] else f'"{item}"' for item in items)


def edited(
    base: Segmentation,
    milieus: Sequence[TypedMilieu],
    *,
    name: str,
    fallback: str,
    contests: str,
    hold: str,
    negation: bool,
    language: str,
) -> Segmentation:
    """`base` with what was typed. Its other settings stay: `vectors` names a file, which only the server's user may."""
    kept = [each for each in milieus if not each.is_removed and (each.name.strip() or each.keywords.strip())]
    lists = {each.name.strip(): split_list(each.keywords) for each in kept}
    if "" in lists or len(lists) < len(kept):
        raise InputError("give each milieu a name of its own")
    now = {each.was: each.name.strip() for each in milieus}
    changes = {
        "name": name,
        "language": language,
        "fallback": fallback,
        "contests": split_list(contests) or ["*"],
        "hold": split_list(hold) or base.hold is not False,
        "negation": negation,
        "milieus": lists,
        "renamed": _renamed(base, now, lists),
    }
    return validated(base.model_dump() | changes, Segmentation, "the segmentation")


def changes(old: Segmentation, new: Segmentation) -> list[Change]:
    found = []
    before = _by_new_name(old, new.renamed)
    for name, keywords in new.milieus.items():
        former = [was for was in old.milieus if new.renamed.get(was) == name]
        note = "new" if name not in before else f"takes the place of {', '.join(former)}" if former else ""
        added, removed = _without(keywords, before.get(name, ())), _without(before.get(name, ()), keywords)
        if note or added or removed:
            found.append(Change(name, note, added, removed))
    found += [Change(name, "removed") for name in before if name not in new.milieus]
    for key, value in new.model_dump(mode="json", exclude={"milieus", "renamed"}).items():
        if getattr(old, key) != getattr(new, key):
            found.append(Change(key, f"is now {join_list(value) if isinstance(value, list) else value}"))
    return found


def merged(base: Segmentation, mine: Segmentation, theirs: Segmentation) -> Segmentation:
    """Both people's changes to `base`. Where they contradict each other, mine win."""
    own_names, other_names = ({k: v for k, v in each.renamed.items() if k in base.milieus} for each in (mine, theirs))
    names = other_names | own_names
    names |= {new: names[old] for old, new in other_names.items() if new != names[old] and new not in base.milieus}
    before, ours, others = (_by_new_name(each, names) for each in (base, mine, theirs))
    lists = {}
    for name in ours | others:
        old, own, other = before.get(name, ()), ours.get(name, ()), others.get(name, ())
        is_dropped = name in before and (name not in ours or (name not in others and own == old))
        if not is_dropped:
            dropped = _without(old, other) if name in others else []
            lists[name] = [*_without(own, dropped), *_without(other, [*old, *own])]
    settings = {key: value for key, value in mine.model_dump().items() if value != getattr(base, key)}
    values = theirs.model_dump() | settings | {"milieus": lists, "renamed": _renamed(theirs, names, lists)}
    return validated(values, Segmentation, "both changes together")


def as_toml(segmentation: Segmentation) -> str:
    return tomli_w.dumps(segmentation.model_dump(mode="json", exclude_defaults=True))


def findings(database: Database, segmentation: Segmentation) -> list[Finding]:
    """Those of `segmentations check`, with suggestions from some of the stored answers."""
    with database.transaction() as connection:
        answers = sample_answers(connection, like_patterns(segmentation.contests), _CHECKED_ANSWERS)
        questions = question_texts(read_questions(connection))
    return check_segmentation(segmentation, [answer[:2] for answer in answers], questions)


def try_sentence(database: Database, segmentation: Segmentation, text: str) -> tuple[Assignment, bool]:
    """The verdict, and whether it comes from a stored scoring. If not, it comes from the keywords alone."""
    with database.transaction() as connection:
        versions = read_versions(connection, Version.segmentation == segmentation.name)
        definition = segmentation.model_dump_json()
        same = (v for v in versions if Segmentation.model_validate(v.definition).model_dump_json() == definition)
        scoring = next(filter(None, (complete_scoring(connection, version) for version in same)), None)
    with _scoring_lock:
        assigner = _assigner(database, definition, scoring and scoring.id)
        return next(assigner.decide(assigner.score([text]), [""], {})), scoring is not None


@lru_cache(maxsize=2)
def _assigner(database: Database, definition: str, scoring_id: int | None) -> Assigner:
    with database.transaction() as connection:
        fitted = None if scoring_id is None else read_fitted(connection, scoring_id)
    return Assigner(Segmentation.model_validate_json(definition), fitted)


def _renamed(base: Segmentation, names: Mapping[str, str], milieus: Collection[str]) -> dict[str, str]:
    """The table [renamed] once the milieus of `base` have these new `names`."""
    renamed = {old: names.get(new, new) for old, new in base.renamed.items()} | dict(names)
    return {old: new for old, new in renamed.items() if old and old not in milieus and new in milieus}


def _by_new_name(old: Segmentation, renamed: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    lists: dict[str, tuple[str, ...]] = {}
    for was, keywords in old.milieus.items():
        name = renamed.get(was, was)
        lists[name] = tuple(dict.fromkeys(lists.get(name, ()) + keywords))
    return lists


def _without(items: Sequence[str], others: Sequence[str]) -> list[str]:
    unwanted = set(others)
    return [item for item in items if item not in unwanted]
