"""The versions of each segmentation, and how milieus are renamed between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, insert, select, union, update

from db.connection import like_patterns
from db.errors import RefusedError
from db.models import Answer, Campaign, Review, Version


@dataclass(frozen=True, kw_only=True)
class StoredVersion:
    id: int
    segmentation: str
    number: int
    definition: dict[str, Any]
    milieus: list[str]
    fallback: str
    contest_patterns: list[str]
    renamed: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [*self.milieus, self.fallback]


def read_versions(connection: Connection, where: ColumnElement[bool]) -> list[StoredVersion]:
    columns = [getattr(Version, field.name) for field in fields(StoredVersion)]
    rows = connection.execute(select(*columns).where(where).order_by(Version.number))
    return [StoredVersion(**row._asdict()) for row in rows]


def read_version(connection: Connection, version_id: int) -> StoredVersion:
    return read_versions(connection, Version.id == version_id)[0]


def find_version(connection: Connection, segmentation: str, number: int | None) -> StoredVersion:
    """The version with that number, or the latest."""
    versions = read_versions(connection, Version.segmentation == segmentation)
    found = [version for version in versions if number in (None, version.number)]
    if not found:
        raise RefusedError(f"{segmentation} has no version {number}; its versions are 1 to {len(versions)}")
    return found[-1]


def choose_segmentation(connection: Connection, name: str | None) -> str:
    """Check the name. It may be left out where there is only one segmentation."""
    names = sorted(connection.scalars(select(Version.segmentation).distinct()))
    if not names:
        raise RefusedError("there is no segmentation yet; run `milieu segmentations apply FILE`")
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        cause = "there are several segmentations" if name is None else f"there is no segmentation {name!r}"
        raise RefusedError(f"{cause}; name one of: {', '.join(names)}")
    return name


def store_version(connection: Connection, definition: dict[str, Any]) -> StoredVersion:
    """The version that has this definition, new if there is none."""
    versions = read_versions(connection, Version.segmentation == definition["name"])
    for version in versions:
        if version.definition == definition and version.milieus == list(definition["milieus"]):
            return version
    new = insert(Version).values(
        segmentation=definition["name"],
        number=len(versions) + 1,
        definition=definition,
        milieus=list(definition["milieus"]),
        fallback=definition["fallback"],
        contest_patterns=like_patterns(definition["contests"]),
        renamed=definition["renamed"],
    )
    return read_version(connection, connection.execute(new.returning(Version.id)).scalar_one())


def renaming(connection: Connection, old: StoredVersion, new: StoredVersion) -> dict[str, str]:
    """What the milieus that `new` lacks are called in it. Refuses if a campaign or review would lose its milieu."""
    versions = read_versions(connection, Version.segmentation == old.segmentation)
    steps = [version.renamed for version in versions if old.number < version.number < new.number]
    steps += [_inverse(version.renamed) for version in reversed(versions) if new.number < version.number <= old.number]
    names = {}
    for name in old.names:
        if name not in new.names and (renamed := _follow(name, steps, new)) in new.names:
            names[name] = renamed

    reviewed = (
        select(Review.milieu, func.concat("a review"))
        .join(Answer, (Answer.contest == Review.contest) & (Answer.answer_id == Review.answer_id))
        .where(Review.segmentation == old.segmentation, Review.revision == Answer.revision)
    )
    targeted = select(func.unnest(Campaign.milieus), func.concat("the campaign ", Campaign.name)).where(
        Campaign.segmentation == old.segmentation
    )
    for name, user in sorted(connection.execute(union(reviewed, targeted))):
        if name not in new.names and name not in names:
            raise RefusedError(
                f"version {new.number} of {new.segmentation} lacks the milieu {name!r}, which {user} uses; "
                f'keep it, or add a table [renamed] with {name} = "its new name"'
            )
    return names


def _follow(name: str, steps: Sequence[Mapping[str, str]], new: StoredVersion) -> str:
    for step in steps:
        if name in new.renamed or name in new.names:
            break
        name = step.get(name, name)
    return new.renamed.get(name, name)


def _inverse(renamed: Mapping[str, str]) -> dict[str, str]:
    """The renaming backwards. Milieus that were merged into one are left out, since that cannot be undone."""
    targets = list(renamed.values())
    return {new: old for old, new in renamed.items() if targets.count(new) == 1}


def rename_milieus(connection: Connection, segmentation: str, names: Mapping[str, str]) -> None:
    for old, new in names.items():
        reviews = update(Review).where(Review.segmentation == segmentation, Review.milieu == old)
        connection.execute(reviews.values(milieu=new))
        campaigns = update(Campaign).where(Campaign.segmentation == segmentation)
        connection.execute(campaigns.values(milieus=func.array_replace(Campaign.milieus, old, new)))
