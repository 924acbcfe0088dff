"""Publishing under faults, and the checks afterwards."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
from redis import RedisError
from sqlalchemy.exc import DBAPIError

import textsim
from db import campaigns, rescorings
from migrations import upgrade
from tasks.campaigns import read_campaign_file
from tasks.settings import Settings
from tests.chaos.cluster import Cluster
from tests.chaos.members import CONTEST, Leavers
from tests.chaos.traffic import make_traffic
from tests.endpoint import serving
from tests.patient import patient_service
from tests.platform import UNSETTLED, Platform, eventually
from tests.sabotage import dawdle, poison, sabotaged
from worker.examples import FOLDER
from worker.local.servers import local_servers

MESSAGES_AT_ONCE = 500
PATIENCE = 300
UNFINISHED = f"{UNSETTLED} + (SELECT count(*) FROM store.jobs WHERE state IN ('queued', 'running'))"


def run_chaos(folder, answers, faults, seed, vectors=None, takeover=2, sabotage=(), say=lambda line: None):
    """Returns what is wrong afterwards: an empty list if nothing is."""
    traffic, generator = make_traffic(answers, seed), random.Random(seed)
    settings = Settings.model_construct(home=folder / "servers", takeover_seconds=takeover, rescore_cron="* * * * *")
    with local_servers(settings) as servers, (folder / "workers.log").open("a") as log, serving() as endpoint:
        platform = Platform(patient_service(servers.service.settings), vectors, folder)
        with platform.service.database.transaction() as connection:
            upgrade(connection)
        _commit_asynchronously_by_default(platform)
        environment = sabotaged(folder, poison, dawdle, *sabotage) | {"MILIEU_WEBHOOK_SECRET": Platform.WEBHOOK_SECRET}
        with Cluster(servers, platform, environment, log, generator).running() as cluster:
            segmentation = _set_up(platform, vectors)
            leavers = Leavers(platform, endpoint)
            leavers.set_up()
            progress, followed, over = Counter(), [], threading.Event()
            with ThreadPoolExecutor() as threads:
                publisher = threads.submit(_publish, platform, traffic, faults, progress, over)
                follower = threads.submit(_follow_triggers, platform, followed, over)
                leaving = threads.submit(_leave, leavers, progress, over)
                try:
                    for number in range(faults):
                        progress["released"] += 1
                        if number % 5 == 2:
                            _insist(lambda: _rescore(platform), cluster.wait)
                        cluster.wait(generator.uniform(0.1, 1))
                        fault = cluster.faults[number % len(cluster.faults)]
                        say(f"{number + 1}/{faults}: {fault.__name__}, after {progress['sent']:,} messages")
                        fault()
                        cluster.wait(takeover)
                    progress["ended"] = 1
                    is_quiet = _wait_until_quiet(platform, cluster, publisher)
                finally:
                    over.set()
            publisher.result()
            follower.result()
            leaving.result()
            is_quiet = is_quiet and _wait_until_quiet(platform, cluster, publisher)
            problems = [] if is_quiet else ["the streams did not empty, or a job did not end"]
            return [*problems, *_check(platform, traffic, segmentation, followed, say), *leavers.check(say)]


def _commit_asynchronously_by_default(platform):
    """Sessions that keep this default lose their last seconds when Postgres is killed. The run's own do not keep it."""
    with platform.service.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("ALTER SYSTEM SET synchronous_commit = off")
        connection.exec_driver_sql("ALTER SYSTEM SET wal_writer_delay = '10s'")
        connection.exec_driver_sql("SELECT pg_reload_conf()")


def _set_up(platform, vectors):
    segmentation = textsim.Segmentation.from_file(FOLDER / "youth.toml").overridden(vectors=vectors)
    with platform.service.database.transaction() as connection:
        definition = segmentation.model_dump(mode="json")
        rescorings.apply(connection, definition, textsim.Assigner(segmentation).vectors_hash, switches=True)
    eventually(lambda: platform.value("SELECT status = 'done' FROM job_status"), PATIENCE)
    file = platform.campaign_file(backfill=True, trigger_on_rescoring=True, min_confidence=0)
    with platform.service.database.transaction() as connection:
        campaigns.apply(connection, read_campaign_file(file, platform.service.settings.timezone))
    return segmentation


def _rescore(platform):
    if not platform.value("SELECT count(*) FROM job_status WHERE kind = 'rescoring' AND finished_at IS NULL"):
        with platform.service.database.transaction() as connection:
            rescorings.rescore(connection, None)


def _insist(action, wait=time.sleep):
    """What a platform does while a server is down: try again, even if that repeats a message."""
    for _ in range(5 * PATIENCE):
        with suppress(RedisError, DBAPIError):
            return action()
        wait(0.2)
    raise AssertionError("a server stayed down")


def _publish(platform, traffic, faults, progress, over):
    """A share of the traffic for each fault, so that every fault meets work in flight."""
    starts = range(0, len(traffic.answers), MESSAGES_AT_ONCE)
    translations = list(traffic.translations)
    for index, start in enumerate(starts):
        while progress["released"] <= index * faults // len(starts):
            if over.wait(0.01):
                return
        batch = traffic.answers[start : start + MESSAGES_AT_ONCE]
        _insist(lambda batch=batch: platform.send(*batch))
        progress["sent"] += len(batch)
        while len(translations) > len(traffic.translations) * (1 - (index + 1) / len(starts)):
            _insist(lambda: platform.service.translations.publish(translations[:1]))
            del translations[0]


def _follow_triggers(platform, followed, over):
    """Read the triggers by the documented cursor."""
    query = "SELECT id FROM campaign_triggers WHERE id > :last ORDER BY id"
    while True:
        is_last = over.wait(0.2)
        followed.extend(_insist(lambda: platform.column(query, last=followed[-1] if followed else 0)))
        if is_last:
            return


def _leave(leavers, progress, over):
    while not over.wait(1):
        _insist(lambda: leavers.step(recruiting=not progress["ended"]))


def _wait_until_quiet(platform, cluster, publisher):
    end = time.monotonic() + PATIENCE
    while time.monotonic() < end:
        cluster.wait(0.5)
        with suppress(RedisError, DBAPIError):
            streams = platform.service.streams.values()
            if publisher.done() and not any(s.backlog()[0] for s in streams) and not platform.value(UNFINISHED):
                return True
    return False


def _check(platform, traffic, segmentation, followed, say):
    # One statement, so that a scheduled switch cannot come between the rows and their scoring.
    rows = platform.sql("""SELECT contest, answer_id, text, scores, CASE WHEN row_number() OVER () = 1 THEN
        (SELECT fitted FROM store.scorings WHERE id = scoring_id) END FROM store.scored_answers WHERE is_active""")
    stored = Counter(((row.contest, row.answer_id), row.text) for row in rows if row.contest != CONTEST)
    expected = Counter(traffic.texts.items())
    if stored != expected:
        yield f"{(expected - stored).total()} answers are missing, {(stored - expected).total()} stale or repeated"

    fitted = next((bytes(row[4]) for row in rows if row[4]), None)
    scores = textsim.Assigner(segmentation, fitted).score([row.text for row in rows], [row.contest for row in rows])
    ours = np.array([row.scores or [np.nan] * len(segmentation.milieus) for row in rows], np.float32)
    if not np.array_equal(ours, scores.scores, equal_nan=True):
        yield "scores differ from those of an undisturbed run"

    if (rejected := set(platform.column("SELECT answer_id FROM rejects"))) != traffic.bad:
        yield f"{len(traffic.bad - rejected)} bad messages are lost, {len(rejected - traffic.bad)} good ones refused"
    if failed := platform.column("SELECT error FROM job_status WHERE status = 'failed'"):
        yield f"jobs failed: {failed}"

    links = "SELECT source_numbers, target_numbers FROM aligned_sentences WHERE job_id = :job_id ORDER BY position"
    for job_id, job in {job["job_id"]: job for job in traffic.translations}.items():
        aligned = [(list(link.source), list(link.target)) for link in textsim.align(job["source"], job["target"])]
        if platform.sql(links, job_id=job_id) != aligned:
            yield f"the links of {job_id} differ from those of an undisturbed run"

    # The trigger of an answer is out of the view while the answer is withdrawn.
    query = "SELECT id, campaign, member, answer_id FROM campaign_triggers WHERE id <= :last AND member IS NOT NULL"
    triggers = platform.sql(query, last=max(followed, default=0))
    members = Counter(trigger.member for trigger in triggers if trigger.campaign != CONTEST)
    if not members or max(members.values()) > 1:
        yield "no member was triggered, or one twice"
    if {trigger.id for trigger in triggers if trigger.answer_id not in traffic.withdrawn}.difference(followed):
        yield "the cursor skipped a trigger"
    switches = platform.value("SELECT count(*) FROM job_status WHERE kind = 'rescoring' AND status = 'done'")
    say(f"Checked {len(rows):,} answers, {len(rejected):,} rejects and {len(members):,} triggers; {switches} switches.")
