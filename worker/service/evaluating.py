"""The active scoring, compared with the stored reviews."""

from pathlib import Path

from db.connection import Database
from db.errors import RefusedError
from db.reviews import judged_reviews
from db.scorings import require_active
from db.versions import choose_segmentation
from textsim.evaluation import evaluate
from worker.offline.evaluating import write_evaluation
from worker.progress import counted, note


def evaluate_reviews(database: Database, segmentation: str | None, format: str | None, output: Path | None) -> None:
    """On the reviews that were drawn at random or, if there is none, on all."""
    with database.reading() as connection:
        scoring = require_active(connection, choose_segmentation(connection, segmentation))
        reviews = list(judged_reviews(connection, scoring.id).values())
    if not reviews:
        raise RefusedError("there is no review yet; give a file of labelled answers, or start with `review export`")
    version, drawn = scoring.version, [review for review in reviews if review.at_random]
    used = drawn or reviews
    labels = {"review": [review.reviewed for review in used]}
    result = evaluate([review.computed for review in used], labels, version.names)
    kind = "drawn at random" if drawn else "that were picked. None was drawn at random, so other answers may differ"
    note(f"Compared version {version.number} of {version.segmentation} with {counted(len(used), 'review')} {kind}.")
    method = "/".join(filter(None, [version.definition["preset"], version.definition["measure"]]))
    write_evaluation(result, method, "milieu", format, output)
