"""Setting campaigns up, previewing and stopping them. What changes something returns a sentence for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Row

from db import audiences, campaigns, deliveries, triggers
from db.audiences import Preview
from db.campaigns import CampaignRules, StoredCampaign
from db.connection import Database
from db.views import Rows
from worker.progress import counted


def find(database: Database, name: str) -> StoredCampaign:
    with database.transaction() as connection:
        return campaigns.read_campaign(connection, name)


def listing(database: Database) -> tuple[list[str], list[Row[*tuple[Any, ...]]]]:
    with database.transaction() as connection:
        rows = campaigns.listing(connection)
        return list(rows.keys()), list(rows)


def preview(database: Database, rules: CampaignRules) -> Preview:
    with database.reading() as connection:
        return audiences.preview(connection, campaigns.as_if_applied(connection, rules))


@contextmanager
def audience(database: Database, rules: CampaignRules) -> Iterator[tuple[list[str], Rows]]:
    with database.reading() as connection:
        rows = audiences.audience(connection, campaigns.as_if_applied(connection, rules))
        yield list(rows.keys()), rows


def apply(database: Database, rules: CampaignRules) -> str:
    with database.transaction() as connection:
        campaign = campaigns.apply(connection, rules)
        cancelled = len(triggers.cancel_outdated(connection, campaign))
    if campaign.is_over:
        state = "has ended, and triggers nobody. To start it again, give it a later end"
    elif rules.paused:
        state = "is paused"
    else:
        covers = "all stored answers and new ones" if rules.backfill else "answers submitted since it was applied"
        state = f"is applied. It covers {covers}"
    outdated = f" Cancelled, because they no longer hold: {counted(cancelled, 'waiting call')}." if cancelled else ""
    return f"The campaign {rules.name} {state}.{outdated}"


def set_paused(database: Database, name: str, paused: bool) -> str:
    with database.transaction() as connection:
        campaigns.set_paused(connection, name, paused)
    return f"The campaign {name} is {'paused' if paused else 'resumed'}."


def cancel(database: Database, name: str) -> str:
    """It is paused too, or the members whose calls never left would be triggered again at once."""
    with database.transaction() as connection:
        campaigns.set_paused(connection, name, True)
        cancelled = len(triggers.cancel(connection, name))
    return f"{counted(cancelled, 'call')} cancelled. The campaign {name} is paused until it is applied again."


def retry(database: Database, name: str) -> str:
    with database.transaction() as connection:
        count = deliveries.retry_undelivered(connection, campaigns.read_campaign(connection, name).name)
    return f"{counted(count, 'trigger')} will be checked and tried again."
