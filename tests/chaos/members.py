"""Members who withdraw, opt out or are erased while their webhook is being called, and the checks on that."""

import itertools
from collections import Counter

from sqlalchemy import text

from db import campaigns, deliveries
from db.members import pooled, pseudonym
from db.scorings import require_active
from tasks.campaigns import read_campaign_file
from tests.platform import eventually

AT_A_TIME = 6
UNDER_WAY = 2  # One call for each worker, since a frozen one makes its call when it thaws.
CONTEST = "leaving"

# For each way to leave: the stream, the message, and a query for whether it has been stored.
WAYS = {
    "withdrawal": (
        "milieu:answers",
        {"contest": CONTEST, "withdrawn": "1"},
        f"SELECT text IS NULL FROM store.answers WHERE contest = '{CONTEST}' AND answer_id = :member",
    ),
    "opt-out": (
        "milieu:members",
        {"contact": "0"},
        f"SELECT NOT contact FROM store.consents WHERE pseudonym = {pseudonym(':member')}",
    ),
    "erasure": (
        "milieu:members",
        {"forget": "1"},
        "SELECT count(*) = 0 FROM store.answers WHERE member = :member",
    ),
}


class Leavers:
    """The endpoint refuses every call and the campaign keeps retrying, so a call that is not stopped keeps coming."""

    def __init__(self, platform, endpoint):
        self.platform, self.endpoint = platform, endpoint
        self.waiting, self.leaving, self.calls_until_stored = {}, {}, {}
        self.feed, self.cursor = {}, 0
        self._new = ((f"leaver-{number}", way) for number, way in enumerate(itertools.cycle(WAYS)))
        endpoint.replies["/"] = (503, {})

    def set_up(self):
        file = self.platform.campaign_file(
            name=CONTEST, contests=[CONTEST], webhook=self.endpoint.url, backfill=True, min_confidence=0
        )
        with self.platform.service.database.transaction() as connection:
            campaigns.apply(connection, read_campaign_file(file, self.platform.service.settings.timezone))
        self.step(recruiting=True)
        eventually(lambda: self.endpoint.calls, 300)

    def step(self, recruiting):
        """May be repeated after an error."""
        service = self.platform.service
        self._follow_feed()
        for member, way in list(self.leaving.items()):
            if self.platform.value(WAYS[way][2], member=member):
                self.calls_until_stored[member] = self.endpoint.members().count(member)
                del self.leaving[member]
                service.answers.publish([self._answer(member)])  # A repeat must not bring them back.
        with service.database.transaction() as connection:
            deliveries.retry_undelivered(connection, CONTEST)
        if not recruiting:
            return
        for member in self.waiting.keys() & self.endpoint.members():
            stream, fields, _ = WAYS[self.waiting[member]]
            service.streams[stream].publish([fields | {"member": member, "answer_id": member}])
            self.leaving[member] = self.waiting.pop(member)
        while len(self.waiting) < AT_A_TIME:
            member, way = next(self._new)
            service.answers.publish([self._answer(member)])
            self.waiting[member] = way

    def check(self, say):
        calls = Counter(self.endpoint.members())
        if not self.calls_until_stored:
            yield "no member left while they were being called"
        if late := [member for member, count in self.calls_until_stored.items() if calls[member] > count + UNDER_WAY]:
            yield f"{len(late)} members were called after they had left"
        pending = self.platform.column("SELECT member FROM store.triggers WHERE delivery = 'pending'")
        if waiting := self.calls_until_stored.keys() & pending:
            yield f"{len(waiting)} members who have left still have a call waiting"

        with self.platform.service.database.reading() as connection:
            query, parameters = pooled(require_active(connection, "youth"))
            expected = {row.member: row.milieu for row in connection.execute(text(query), parameters)}
            stored = dict(connection.execute(text("SELECT member, milieu FROM member_milieus")).all())
            replayed = dict(connection.execute(text("SELECT member, milieu FROM member_changes ORDER BY id")).all())
            news = text("SELECT member, milieu FROM member_changes WHERE id > :last ORDER BY id")
            followed = self.feed | dict(connection.execute(news, {"last": self.cursor}).all())
        if stored != expected:
            yield "member_milieus differs from the members' answers"
        if {member: milieu for member, milieu in replayed.items() if milieu} != stored:
            yield "member_changes does not replay to member_milieus"
        if any(followed.get(member) != milieu for member, milieu in replayed.items()):
            yield "the cursor skipped a change of a member"
        say(f"Checked {len(stored):,} members; {len(self.calls_until_stored)} left during {calls.total():,} calls.")

    def _answer(self, member):
        return self.platform.answer(member, "Snowboarden, Surfen und Skaten", CONTEST, member)

    def _follow_feed(self):
        rows = self.platform.sql("SELECT * FROM member_changes WHERE id > :last ORDER BY id", last=self.cursor)
        for row in rows:
            self.feed[row.member], self.cursor = row.milieu, row.id
