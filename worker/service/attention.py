"""What a marketer should look at."""

from typing import NamedTuple

from redis import RedisError

from db.errors import RefusedError
from db.reviews import count_unlearnt
from db.scorings import require_active
from tasks.service import Service
from textsim import InputError
from worker.processes.health import Check, examine
from worker.report import Report
from worker.service.segmenting import VersionState, read_version_states


class Attention(NamedTuple):
    building: list[VersionState]
    draft: VersionState | None  # The latest version, if it is built and has never been active.
    unlearnt: int  # Reviews that are newer than the active scoring.
    held: int
    is_unmeasured: bool
    faults: list[Check]


def needing_attention(service: Service, segmentation: str, report: Report | None) -> Attention:
    """Without the report, its part is left out."""
    with service.database.transaction() as connection:
        unlearnt = count_unlearnt(connection, require_active(connection, segmentation).id)
    versions = read_version_states(service.database, segmentation)
    return Attention(
        building=[version for version in versions if version.is_building],
        draft=versions[0] if versions[0].state == "draft" else None,
        unlearnt=unlearnt,
        held=report.tally.with_status("held") if report else 0,
        is_unmeasured=bool(report and report.tally.answers and report.accuracy and not report.accuracy.overall),
        faults=_faults(service),
    )


def _faults(service: Service) -> list[Check]:
    """The stored results can be shown even while the queue is out of reach."""
    try:
        return [check for check in examine(service) if check.state != "ok"]
    except (RedisError, InputError, RefusedError):
        return [Check("servers", "unhealthy", "new answers cannot be taken in; `milieu status` says why")]
