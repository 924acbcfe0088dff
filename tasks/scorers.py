"""Loading stored scorings as textsim's assigners, and turning their scores into rows."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from db.answers import AnswerKey
from db.assignments import NewAssignments
from db.connection import Database
from db.scorings import StoredScoring, read_fitted
from db.versions import StoredVersion
from textsim import Assigner, Scores, Segmentation

log = logging.getLogger(__name__)

RETRY_LOADING = timedelta(seconds=30)


class VectorsError(Exception):
    """This worker lacks the vectors that a scoring names. Another may have them."""


def load_assigner(version: StoredVersion, vectors_hash: str | None, fitted: bytes | None = None) -> Assigner:
    try:
        assigner = Assigner(Segmentation.model_validate(version.definition), fitted)
    except Exception as error:
        raise VectorsError(f"a worker could not load the scoring: {error}") from error
    if vectors_hash not in (None, assigner.vectors_hash):
        raise VectorsError("a worker has other vectors than the scoring names; give all machines the same ones")
    return assigner


@dataclass(frozen=True)
class Scored:
    """The scores of some answers. Their revision numbers are known only once the answers are stored."""

    keys: Sequence[AnswerKey]
    texts: Sequence[str | None]
    scores: Scores

    def assignments(
        self, revisions: Mapping[AnswerKey, int], chosen: Mapping[AnswerKey, str | None] | None = None
    ) -> NewAssignments:
        """The rows for these revisions. Of an answer that was scored with several texts, the `chosen` one counts."""
        wanted = [revisions.get(key, 0) for key in self.keys]
        if chosen:
            texts = enumerate(zip(self.keys, self.texts, strict=True))
            places = {key: place for place, (key, text) in texts if chosen.get(key, text) == text}
            wanted = [wanted[place] if places.get(key) == place else 0 for place, key in enumerate(self.keys)]
        found = self.scores
        best, scores = found.best.tolist(), found.scores.tolist()
        for place in (found.best < 0).nonzero()[0].tolist():
            best[place] = scores[place] = None
        return NewAssignments(
            contest=[contest for contest, _ in self.keys],
            answer_id=[answer_id for _, answer_id in self.keys],
            revision=wanted,
            best=best,
            score=found.score.tolist(),
            spectral_norm=found.spectral_norm.tolist(),
            margin=found.margin.tolist(),
            scores=scores,
            evidence=found.evidence,
            confidence=found.confidence.tolist(),
            held=found.held.tolist(),
            is_foreign=found.foreign.tolist(),
        ).only(wanted)


def score(
    assigner: Assigner, keys: Sequence[AnswerKey], texts: Iterable[str | None], questions: Mapping[str, str]
) -> Scored:
    """A withdrawn answer is scored as an empty one, so that a slower job cannot store the old text's scores."""
    texts = list(texts)
    return Scored(
        keys, texts, assigner.score([text or "" for text in texts], [contest for contest, _ in keys], questions)
    )


class Scorers:
    """A process's loaded scorings."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: dict[int, Assigner] = {}
        self._failed: dict[int, tuple[float, VectorsError]] = {}

    def get(self, scoring: StoredScoring) -> Assigner:
        if scoring.obsolete:
            raise VectorsError("an earlier release made this scoring")
        if scoring.id in self.unavailable():
            raise VectorsError(*self._failed[scoring.id][1].args)
        if scoring.id not in self._loaded:
            with self._database.transaction() as connection:
                fitted = read_fitted(connection, scoring.id)
            try:
                assigner = load_assigner(scoring.version, scoring.vectors_hash, fitted)
            except VectorsError as error:
                log.error("cannot score", extra={"scoring_id": scoring.id, "cause": str(error)})
                self._failed[scoring.id] = (time.monotonic() + RETRY_LOADING.total_seconds(), error)
                raise
            assigner.score(["Start"])  # Loads the compiled kernels before an answer has to wait for them.
            self._loaded[scoring.id] = assigner
        return self._loaded[scoring.id]

    def unavailable(self) -> list[int]:
        return [scoring_id for scoring_id, (until, _) in self._failed.items() if until > time.monotonic()]

    def keep_only(self, scorings: Iterable[StoredScoring]) -> None:
        self._loaded = {scoring.id: self._loaded[scoring.id] for scoring in scorings if scoring.id in self._loaded}
