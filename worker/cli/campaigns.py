"""The commands under `milieu campaigns`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.options import Format, Output
from worker.progress import note

app = typer.Typer(no_args_is_help=True, help="Set up campaigns, which reach each member once.")

Name = Annotated[str, typer.Argument(help="The campaign's name.")]


@app.command()
def apply(file: Annotated[Path, typer.Argument(help="A campaign file.")]) -> None:
    """Start a campaign, or change it."""
    from tasks.campaigns import read_campaign_file
    from worker.service import campaigns
    from worker.service.connect import connect

    with connect() as service:
        note(campaigns.apply(service.database, read_campaign_file(file, service.settings.timezone)))


@app.command()
def preview(
    campaign: Annotated[str, typer.Argument(help="A campaign file, or the name of an applied campaign.")],
    members: Annotated[bool, typer.Option("--members", help="List the audience instead of counting it.")] = False,
    format: Format = None,
    output: Output = None,
) -> None:
    """Count the members who fit and those who are due a trigger now, and show some of their answers. Sends nothing."""
    from tasks.campaigns import read_campaign_file
    from worker.files.output import is_stdout
    from worker.files.writing import choose_format, write_table
    from worker.service import campaigns
    from worker.service.connect import connect

    is_shown = choose_format(format, output) == "table" and is_stdout(output)
    with connect() as service:
        if campaign.endswith(".toml") or Path(campaign).is_file():
            rules = read_campaign_file(Path(campaign), service.settings.timezone)
        else:
            rules = campaigns.find(service.database, campaign)
        if members:
            with campaigns.audience(service.database, rules) as (columns, rows):
                write_table(columns, rows, format, output)
            return
        found = campaigns.preview(service.database, rules)
    counts: dict[str, object] = {
        "campaign": rules.name,
        "audience": found.audience,
        "triggered": found.triggered,
        "due_now": found.due_now,
    }
    if not is_shown:
        counts["sample"] = [answer.member for answer in found.sample]
        counts["sample_answers"] = [answer.text for answer in found.sample]
    counts["holdout"] = found.holdout
    counts["expected_wrong"] = None if found.expected_wrong is None else round(found.expected_wrong)
    write_table(list(counts), [list(counts.values())], format, output)
    if is_shown and found.sample:
        print()
        sample = [(answer.member, answer.milieu, answer.confidence, answer.text) for answer in found.sample]
        write_table(["member", "milieu", "confidence", "answer"], sample, format, output)


@app.command("list")
def list_campaigns(format: Format = None, output: Output = None) -> None:
    """List the campaigns, with their triggers and deliveries."""
    from worker.files.writing import write_table
    from worker.service import campaigns
    from worker.service.connect import connect

    with connect() as service:
        write_table(*campaigns.listing(service.database), format, output)


@app.command()
def cancel(campaign: Name) -> None:
    """Cancel the calls that are not delivered, and pause the campaign."""
    from worker.service import campaigns
    from worker.service.connect import connect

    with connect() as service:
        note(campaigns.cancel(service.database, campaign))


@app.command()
def retry(campaign: Name) -> None:
    """Call the webhook again, now, for the triggers that are not delivered and still hold."""
    from worker.service import campaigns
    from worker.service.connect import connect

    with connect() as service:
        note(campaigns.retry(service.database, campaign))
