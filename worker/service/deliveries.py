"""Where campaigns' calls may go, and which members they have reached."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Row

from db import reports
from db.campaigns import CampaignRules, read_campaigns
from db.connection import Database
from db.models import Campaign
from db.views import read_view

_LATEST = 25
_COLUMNS = ("member", "milieu", "confidence", "contest", "answer_id", "triggered_at", "delivery", "delivered_at")


class Webhook(NamedTuple):
    label: str  # Without the path, which may hold a token.
    keys: dict[str, str]  # As in a campaign file.


def known_webhooks(database: Database, offered: Sequence[str]) -> dict[str, Webhook]:
    """By an id: the addresses that were given on the command line, be it to `milieu web` or in a campaign file."""
    with database.transaction() as connection:
        applied = read_campaigns(connection, Campaign.webhook.is_not(None))
    webhooks = [Webhook(f"{urlsplit(url).netloc} (address {n})", {"webhook": url}) for n, url in enumerate(offered, 1)]
    for campaign in applied:
        keys = {"webhook": str(campaign.webhook), "secret_variable": campaign.secret_variable}
        webhooks.append(Webhook(f"{urlsplit(keys['webhook']).netloc} (as {campaign.name})", keys))
    known: dict[str, Webhook] = {}
    for webhook in webhooks:
        known.setdefault(sha256(webhook.keys["webhook"].encode()).hexdigest()[:16], webhook)
    return known


def latest_triggers(database: Database, campaign: str) -> Sequence[Row[*tuple[Any, ...]]]:
    with database.transaction() as connection:
        return reports.latest_triggers(connection, campaign, _LATEST)


@contextmanager
def triggered(
    database: Database, campaign: CampaignRules
) -> Iterator[tuple[Sequence[str], Iterable[Sequence[object]]]]:
    """The columns and the streamed rows of the members whom a campaign has triggered."""
    with database.reading() as connection:
        rows = read_view(connection, "campaign_triggers", _COLUMNS, campaign=campaign.name)
        yield _COLUMNS, (row for row in rows if row.member is not None)
