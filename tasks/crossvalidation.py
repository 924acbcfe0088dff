"""Scoring each reviewed answer by a fit that has not seen its review, so that reviews can both teach and measure."""

from collections.abc import Mapping

from db.connection import Database
from db.reviews import NewHeldOutScore, read_reviews, sample_answers
from db.versions import StoredVersion
from textsim import Assigner

_SAMPLE = 10_000  # The answers that each fold adapts to. Five fits on more would delay every re-scoring.


def held_out_scores(
    database: Database,
    version: StoredVersion,
    assigner: Assigner,
    renamed: Mapping[str, str],
    questions: Mapping[str, str],
) -> list[NewHeldOutScore]:
    """`renamed` turns the reviews' names for milieus into the version's."""
    with database.transaction() as connection:
        reviews = read_reviews(connection, version) if assigner.learns else {}
        if not reviews:
            return []
        answers = sample_answers(connection, version.contest_patterns, _SAMPLE)
    from textsim.evaluation import out_of_fold  # Only a process that gets here pays for scikit-learn's memory.

    examples = [example._replace(milieu=renamed.get(example.milieu, example.milieu)) for example in reviews.values()]
    results = zip(reviews, out_of_fold(assigner, answers, examples, questions), strict=True)
    return [
        NewHeldOutScore(
            contest=contest, answer_id=answer_id, revision=revision, best=best if best >= 0 else None, score=score
        )
        for (contest, answer_id, revision), (best, score) in results
    ]
