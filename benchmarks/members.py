"""How often a member's milieu is right, and how well its confidence is calibrated, by the service's own SQL.

python -m benchmarks.members DATA
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sqlalchemy import text

from benchmarks.accuracy import shown
from benchmarks.accuracy_cases import PUBLIC
from benchmarks.rig import Rig, rig, wait_until
from benchmarks.timing import print_table, read_rows
from benchmarks.verdict import calibration_error
from db.members import pooled
from db.scorings import require_active

ANSWERS_A_MEMBER = 3
DRAWS = 5
STRAY = 0.3  # The share of answers that are shuffled among all members, in the second case.


def draw_members(labels: list[str], stray: float, generator: np.random.Generator) -> tuple[np.ndarray, list[str]]:
    """Rows of answers that are of one class, unless they stray; and each row's class."""
    groups, classes = [], []
    for label in sorted(set(labels)):
        own = generator.permutation(np.flatnonzero(np.array(labels) == label))
        groups.append(own[: len(own) // ANSWERS_A_MEMBER * ANSWERS_A_MEMBER].reshape(-1, ANSWERS_A_MEMBER))
        classes += [label] * len(groups[-1])
    members = np.vstack(groups)
    strays = generator.random(members.shape) < stray
    members[strays] = generator.permutation(members[strays])
    return members, classes


def measure(service: Rig, name: str, labels: list[str], stray: float) -> Iterator[float]:
    """The accuracy of a vote and of the pooled scores, and the calibration error."""
    query = "SELECT answer_id::int, milieu FROM current_assignments WHERE segmentation = :name AND status = 'assigned'"
    assigned = dict(service.sql(query, name=name))
    votes, results = [], []
    for seed in range(DRAWS):
        members, classes = draw_members(labels, stray, np.random.default_rng(seed))
        for answers, label in zip(members.tolist(), classes, strict=True):
            counts = Counter(assigned[answer] for answer in answers if answer in assigned)
            votes.append(bool(counts) and counts.most_common(1)[0][0] == label)
        with service.service.database.rehearsal() as connection:
            regroup = """UPDATE store.answers
                SET member = (array_position(:answers, answer_id::int) - 1) / :size WHERE contest = :name"""
            values = {"answers": members.ravel().tolist(), "size": ANSWERS_A_MEMBER, "name": name}
            connection.execute(text(regroup), values)
            query, parameters = pooled(require_active(connection, name))
            rows = connection.execute(text(query), parameters)
            results += [(row.confidence, row.milieu == classes[int(row.member)]) for row in rows]
    confidences, is_right = np.array(results, float).T
    known = ~np.isnan(confidences)
    yield from (np.mean(votes), is_right.mean(), calibration_error(confidences[known], is_right[known]))


def main(data: Path) -> None:
    table = {}
    with rig(data) as service, service.workers(concurrency=1):
        for name in PUBLIC:
            rows = read_rows(data / f"assignment/{name}.csv")
            answers = (
                {"contest": name, "answer_id": i, "member": "", "text": row["text"]} for i, row in enumerate(rows)
            )
            service.service.answers.publish(answers)
            wait_until(lambda: not service.backlog())
            file = service.service.settings.home / "segmentation.toml"
            file.write_text(f'contests = ["{name}"]\n' + (data / f"assignment/{name}.toml").read_text("utf-8"), "utf-8")
            service.milieu("segmentations", "apply", file, "--wait")
            labels = [row["label"] for row in rows]
            table[name] = [figure for stray in (0, STRAY) for figure in measure(service, name, labels, stray)]
    table["Mean"] = list(np.mean(list(table.values()), axis=0))
    columns = ("vote", "pooled", "calibration error")
    print_table(
        f"Members with {ANSWERS_A_MEMBER} answers of one class, and with {STRAY:.0%} of the answers shuffled.",
        ("", *columns, *(f"shuffled: {column}" for column in columns)),
        ((name, *shown(figures)) for name, figures in table.items()),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
