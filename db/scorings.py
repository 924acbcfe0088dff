"""Scorings: creating them, switching between them, and dropping those that nothing needs."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, text, update

from db import locks
from db.assignments import create_partition, drop_partition
from db.errors import RefusedError
from db.jobs import IS_OPEN
from db.models import Answer, Job, JobKind, Scoring, ScoringState
from db.thresholds import mark_stale
from db.versions import StoredVersion, read_version

KEPT_VERSIONS = 3  # Beside the active one, for diff and rollback.


@dataclass(frozen=True, kw_only=True)
class StoredScoring:
    id: int
    version: StoredVersion
    vectors_hash: str
    scored_below: int
    quantile: float | None
    release: str
    first_fit_size: int | None
    obsolete: bool
    active: bool


@dataclass(frozen=True, kw_only=True)
class NewScoring:
    vectors_hash: str
    method: str
    release: str
    learns: bool
    fitted: bytes | None
    fitted_answers: int
    fitted_below: int
    first_fit_size: int | None
    fitted_reviews: str
    fitted_at: datetime
    quantile: float | None
    threshold: float | None


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredScoring]:
    plain = [getattr(Scoring, field.name) for field in fields(StoredScoring) if hasattr(Scoring, field.name)]
    query = select(*plain, Scoring.version_id, (Scoring.state == ScoringState.ACTIVE).label("active"))
    rows = [row._asdict() for row in connection.execute(query.where(*conditions).order_by(Scoring.id))]
    return [StoredScoring(version=read_version(connection, row.pop("version_id")), **row) for row in rows]


def read_scoring(connection: Connection, scoring_id: int) -> StoredScoring:
    return _read(connection, Scoring.id == scoring_id)[0]


def read_fitted(connection: Connection, scoring_id: int) -> bytes | None:
    return connection.execute(select(Scoring.fitted).where(Scoring.id == scoring_id)).scalar_one()


def active_scorings(connection: Connection) -> dict[str, StoredScoring]:
    """The active scoring of each segmentation that has one."""
    return {
        scoring.version.segmentation: scoring for scoring in _read(connection, Scoring.state == ScoringState.ACTIVE)
    }


def scorings_to_write(connection: Connection) -> list[StoredScoring]:
    """The scorings for which intake scores: the active ones, and those being built."""
    being_built = select(Job.scoring_id).where(Job.kind == JobKind.RESCORING, IS_OPEN)
    return _read(connection, (Scoring.state == ScoringState.ACTIVE) | Scoring.id.in_(being_built))


def awaits_fit(connection: Connection, scoring: StoredScoring) -> bool:
    """Whether the scoring is about to be replaced by a first fit or an upgrade. Nothing may be triggered from it."""
    if scoring.obsolete or scoring.first_fit_size is None:
        return scoring.obsolete
    covered = select(Answer.contest).where(
        Answer.text.is_not(None), Answer.contest.like(func.any(scoring.version.contest_patterns))
    )
    return connection.scalar(covered.offset(scoring.first_fit_size - 1).limit(1)) is not None


def switch_cause(old: StoredScoring, new: StoredScoring) -> Literal["upgrade", "rescoring", "refit"]:
    """A refit changes only what was learnt from the answers; a re-scoring, the keywords, settings or vectors."""
    if old.version.id == new.version.id and (old.obsolete or old.release != new.release):
        return "upgrade"
    return "refit" if (old.version.id, old.vectors_hash) == (new.version.id, new.vectors_hash) else "rescoring"


def require_active(connection: Connection, segmentation: str) -> StoredScoring:
    scoring = active_scorings(connection).get(segmentation)
    if scoring is None:
        raise RefusedError(f"{segmentation} has no active scoring yet; see `milieu segmentations list`")
    return scoring


def complete_scoring(connection: Connection, version: StoredVersion) -> StoredScoring | None:
    """The version's latest scoring that was built to its end, and can still be loaded."""
    scorings = _read(
        connection, Scoring.version_id == version.id, Scoring.state != ScoringState.BUILDING, ~Scoring.obsolete
    )
    return scorings[-1] if scorings else None


def create_scoring(connection: Connection, version: StoredVersion, scoring: NewScoring) -> int:
    new = insert(Scoring).values(
        segmentation=version.segmentation,
        version_id=version.id,
        state=ScoringState.BUILDING,
        scored_below=0,
        **asdict(scoring),
    )
    scoring_id = connection.execute(new.returning(Scoring.id)).scalar_one()
    create_partition(connection, scoring_id)
    return scoring_id


def set_aside(connection: Connection, scoring: StoredScoring, end_change: int) -> None:
    """Keep a scoring that intake no longer writes to, for a later activation. The gate must be closed."""
    gaps = delete(Job).where(Job.kind == JobKind.CHUNK, Job.scoring_id == scoring.id).returning(Job.first_change)
    scored_below = min([end_change, *filter(None, connection.scalars(gaps))])
    state = ScoringState.BUILDING if scoring.obsolete else ScoringState.READY  # An obsolete one is pruned.
    this = update(Scoring).where(Scoring.id == scoring.id)
    connection.execute(this.values(state=state, scored_below=scored_below, used_at=func.now()))
    locks.begin_epoch(connection)


def record_shares(connection: Connection, scoring: StoredScoring) -> None:
    statement = text("""
        INSERT INTO store.shares (version_id, switched_at, contest, milieu, scoring_id, answers)
        SELECT :version_id, now(), contest, milieu, scoring_id, count(*)
        FROM store.scored_answers WHERE scoring_id = :scoring_id GROUP BY contest, milieu, scoring_id
    """)
    connection.execute(statement, {"version_id": scoring.version.id, "scoring_id": scoring.id})


def switch(connection: Connection, old: StoredScoring | None, new: StoredScoring, end_change: int) -> None:
    """Make `new` the active scoring. The gate must be closed, and `new` must have scored every change."""
    if old is not None:
        set_aside(connection, old, end_change)
    connection.execute(update(Scoring).where(Scoring.id == new.id).values(state=ScoringState.ACTIVE))
    locks.begin_epoch(connection)
    mark_stale(connection)


def unneeded_scorings(connection: Connection) -> list[int]:
    """All but the active ones, those being built, and the latest of each of the last few versions."""
    in_work = set(connection.scalars(select(Job.scoring_id).where(IS_OPEN)))
    rows = connection.execute(
        select(Scoring.id, Scoring.segmentation, Scoring.version_id, Scoring.state).order_by(
            Scoring.state != ScoringState.ACTIVE, Scoring.used_at.desc(), Scoring.id.desc()
        )
    )
    kept: dict[str, set[int]] = {}
    unneeded = []
    for scoring_id, segmentation, version_id, state in rows:
        versions = kept.setdefault(segmentation, set())
        if state != ScoringState.BUILDING and version_id not in versions and len(versions) <= KEPT_VERSIONS:
            versions.add(version_id)
        elif scoring_id not in in_work:
            unneeded.append(scoring_id)
    return unneeded


def prune(connection: Connection) -> None:
    """Drop the unneeded scorings. Gives up if a query is reading them, since a waiting DROP blocks all readers."""
    locks.take(connection, locks.Lock.SEGMENTATIONS, timeout="200ms")
    for scoring_id in unneeded_scorings(connection):
        drop_partition(connection, scoring_id)
        connection.execute(delete(Scoring).where(Scoring.id == scoring_id))
