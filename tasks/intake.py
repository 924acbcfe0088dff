"""Answers, from the queue into Postgres, scored by every active scoring."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from operator import itemgetter

from sqlalchemy import Connection

from db import answers as stored
from db import locks, members, rejects, thresholds
from db.answers import AnswerKey, ChangeRange, IncomingAnswer, Question
from db.assignments import store_at_intake
from db.erasure import without_erased
from db.models import Cause
from db.rescorings import queue_chunks
from db.scorings import StoredScoring, scorings_to_write
from tasks import metrics
from tasks.queue.consumer import Consumer, Refusal
from tasks.queue.messages import AnswerMessage, MessageError, parse_answer
from tasks.queue.streams import Message
from tasks.scorers import Scored, Scorers, VectorsError, score
from tasks.service import Service
from textsim import Segmentation

_KEY = itemgetter("contest", "answer_id")


class Intake(Consumer):
    def __init__(self, service: Service) -> None:
        super().__init__(service, service.answers, service.settings.batch_size)
        self._zone = service.settings.timezone
        self._scorers = Scorers(service.database)
        self._scorings: list[tuple[StoredScoring, Segmentation]] = []
        self._scorings_epoch = -1
        self._in_use = threading.Lock()

    def work(self) -> None:
        with self._in_use:
            super().work()

    def warm_up(self) -> None:
        """Load new scorings while idle, so that no answer waits for that."""
        with self._in_use:
            self.prepare()

    def prepare(self) -> None:
        super().prepare()
        if self._scorings_epoch != self.epoch:
            with self.database.transaction() as connection:
                scorings = scorings_to_write(connection)
            self._scorers.keep_only(scorings)
            for scoring in scorings:
                with suppress(VectorsError):
                    self._scorers.get(scoring)
            self._scorings = [(each, Segmentation.model_validate(each.version.definition)) for each in scorings]
            self._scorings_epoch = self.epoch

    def store(self, messages: Sequence[Message]) -> None:
        """Score one batch from the queue and store it."""
        started = time.perf_counter()
        parsed, refusals = self._parse(messages)
        oldest = min((message.queued_at for message in parsed), default=datetime.now(UTC))
        with self.database.transaction() as connection:
            answers = without_erased(connection, [message.answer for message in parsed])
            known = stored.read_questions(connection, {answer["contest"] for answer in answers})
        if len(answers) < len(parsed):
            positions = {answer["position"] for answer in answers}
            parsed = [message for message in parsed if message.answer["position"] in positions]
        asked = _new_questions(parsed, known)
        answers = sorted(answers, key=_KEY)
        scored = self._score(answers, stored.question_texts(known | asked))

        with self.database.transaction() as connection:
            locks.pass_gate(connection, self.epoch)
            if asked:
                stored.store_questions(connection, asked)
            revisions = _write(connection, answers, scored)
            self.refuse(connection, refusals)

        metrics.ANSWERS.inc(len(revisions))
        metrics.LAG.observe(time.time() - oldest.timestamp())
        metrics.BATCH_TIME.observe(time.perf_counter() - started)
        for scoring, result in scored:
            if result is not None and scoring.active:
                _count(scoring.version.segmentation, result)

    def _parse(self, messages: Sequence[Message]) -> tuple[list[AnswerMessage], list[Refusal]]:
        parsed, refusals = [], []
        for message in messages:
            try:
                parsed.append(parse_answer(message, self._zone))
            except MessageError as error:
                refusals.append((message, str(error)))
        return parsed, refusals

    def _score(
        self, answers: Sequence[IncomingAnswer], questions: Mapping[str, str]
    ) -> list[tuple[StoredScoring, Scored | None]]:
        """For each scoring that covers some of the answers, their scores, or None if this worker cannot score."""
        contests = {answer["contest"] for answer in answers}
        scored: list[tuple[StoredScoring, Scored | None]] = []
        for scoring, segmentation in self._scorings:
            covered = set(filter(segmentation.covers, contests))
            if own := [answer for answer in answers if answer["contest"] in covered]:
                try:
                    assigner = self._scorers.get(scoring)
                except VectorsError:
                    scored.append((scoring, None))
                else:
                    texts = [answer["text"] for answer in own]
                    scored.append((scoring, score(assigner, list(map(_KEY, own)), texts, questions)))
        return scored


def _new_questions(messages: Sequence[AnswerMessage], known: Mapping[str, Question]) -> dict[str, Question]:
    """The contests that are new, or whose question these messages change."""
    asked = dict(known)
    for answer, question, queued_at in messages:
        current = asked.get(answer["contest"])
        if current is None or (
            question and question != current.text and (current.text is None or current.asked_at <= queued_at)
        ):
            asked[answer["contest"]] = Question(question, queued_at)
    return {contest: question for contest, question in asked.items() if question != known.get(contest)}


def _write(
    connection: Connection, answers: Sequence[IncomingAnswer], scored: Sequence[tuple[StoredScoring, Scored | None]]
) -> dict[AnswerKey, int]:
    change = stored.next_change(connection)
    revisions, texts, changed, withdrawers = stored.store_answers(connection, answers, change)
    withdrawn = [key for key, text in texts.items() if text is None]
    if newly_withdrawn := [key for key in withdrawn if key in revisions]:
        stored.delete_rows(connection, newly_withdrawn, ("assignments", "reviews"))
    if revisions:
        for scoring, result in scored:
            if result is None:
                queue_chunks(connection, scoring, [ChangeRange(change, change + 1, len(revisions))], parent_id=None)
            else:
                store_at_intake(connection, scoring.id, result.assignments(revisions, texts))
        thresholds.mark_stale(connection, {contest for contest, _ in revisions})
    members.mark_stale(connection, changed)
    members.mark_stale(connection, withdrawers, Cause.WITHDRAWAL)
    if withdrawn:
        rejects.delete_withdrawn(connection, withdrawn)
    return revisions


def _count(segmentation: str, result: Scored) -> None:
    without_score = (result.scores.best < 0).nonzero()[0].tolist()
    withdrawn = sum(result.texts[index] is None for index in without_score)
    metrics.SCORED.labels(segmentation).inc(len(result.keys) - withdrawn)
    metrics.UNSCORABLE.labels(segmentation).inc(len(without_score) - withdrawn)
    metrics.WORDS.labels(segmentation).inc(result.scores.words)
    metrics.UNKNOWN_WORDS.labels(segmentation).inc(result.scores.unknown_words)
