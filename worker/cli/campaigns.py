"""The commands under `milieu campaigns`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Format, Output
from worker.progress import counted, note

app = typer.Typer(no_args_is_help=True, help="Set up campaigns, which reach each member once.")

_SAMPLE = 5


@app.command()
def apply(file: Annotated[Path, typer.Argument(help="A campaign file.")]) -> None:
    """Start a campaign, or change it."""
    from db import campaigns
    from tasks.campaigns import read_campaign_file
    from worker.service.connect import connect

    with connect() as service:
        rules = read_campaign_file(file, service.settings.timezone)
        with service.database.transaction() as connection:
            campaigns.apply(connection, rules)
    covers = "all stored answers and new ones" if rules.backfill else "answers submitted since it was applied"
    note(f"The campaign {rules.name} is {'paused' if rules.paused else f'applied. It covers {covers}'}.")


@app.command()
def preview(
    campaign: Annotated[str, typer.Argument(help="A campaign file, or the name of an applied campaign.")],
    members: Annotated[bool, typer.Option("--members", help="List the audience instead of counting it.")] = False,
    format: Format = None,
    output: Output = None,
) -> None:
    """Count and sample the members who fit, and those who are due a trigger now. Sends nothing."""
    from db import campaigns
    from tasks.campaigns import read_campaign_file
    from worker.files.writing import write_table
    from worker.service.connect import connect

    with connect() as service, service.database.reading() as connection:
        if campaign.endswith(".toml") or Path(campaign).is_file():
            rules = campaigns.as_if_applied(connection, read_campaign_file(Path(campaign), service.settings.timezone))
        else:
            rules = campaigns.read_campaign(connection, campaign)
        audience = campaigns.audience(connection, rules, everyone=True)
        if members:
            write_table(list(audience.keys()), audience, format, output)
            return
        due = campaigns.audience(connection, rules, everyone=False).rowcount
        triggered = campaigns.count_triggers(connection, rules.segmentation).get(rules.name, 0)
        fitting = audience.scalars().all()
    sample = fitting[:: max(1, len(fitting) // _SAMPLE)][:_SAMPLE]
    row = [rules.name, len(fitting), triggered, due, sample]
    write_table(["campaign", "audience", "triggered", "due_now", "sample"], [row], format, output)


@app.command("list")
def list_campaigns(format: Format = None, output: Output = None) -> None:
    """List the campaigns, with their triggers and deliveries."""
    from db import listings
    from worker.files.writing import write_table
    from worker.service.connect import connect

    with connect() as service, service.database.reading() as connection:
        rows = listings.campaigns(connection)
        write_table(list(rows.keys()), rows, format, output)


@app.command()
def retry(campaign: Annotated[str, typer.Argument(help="The campaign's name.")]) -> None:
    """Call the webhook again, now, for the triggers that are not delivered."""
    from db.campaigns import read_campaign
    from db.deliveries import retry_undelivered
    from worker.service.connect import connect

    with connect() as service, service.database.transaction() as connection:
        count = retry_undelivered(connection, read_campaign(connection, campaign).name)
    note(f"{counted(count, 'trigger')} will be tried again.")
