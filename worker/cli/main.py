"""The `milieu` command: its table of commands, and how a mistake is reported."""

import sys

import typer

from db.errors import RefusedError
from textsim import InputError
from worker.cli import (
    align,
    assign,
    campaigns,
    check,
    evaluate,
    forget,
    publish,
    querying,
    rejects,
    report,
    rescoring,
    review,
    running,
    similarity,
    translations,
    vectors,
)

OFFLINE = "Without a server"
SERVICE = "With the service"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
segmentations_app = typer.Typer(no_args_is_help=True, help="Check, apply, compare and switch keyword lists.")
app.add_typer(segmentations_app, name="segmentations", rich_help_panel=SERVICE)
app.command(rich_help_panel=OFFLINE)(assign.assign)
app.command(rich_help_panel=OFFLINE)(align.align)
app.command(rich_help_panel=OFFLINE)(evaluate.evaluate)
app.command(rich_help_panel=OFFLINE)(similarity.similarity)
app.add_typer(vectors.app, name="vectors", rich_help_panel=OFFLINE)
segmentations_app.command()(check.check)
segmentations_app.command()(rescoring.apply)
segmentations_app.command("list")(rescoring.list_versions)
segmentations_app.command()(rescoring.diff)
segmentations_app.command()(rescoring.activate)

for command in (
    running.demo,
    running.up,
    running.env,
    running.migrate,
    running.worker,
    running.scheduler,
    running.status,
):
    app.command(rich_help_panel="Running the service")(command)
app.command(rich_help_panel=SERVICE)(publish.publish)
app.command(rich_help_panel=SERVICE)(querying.sql)
app.command(rich_help_panel=SERVICE)(querying.export)
app.command(rich_help_panel=SERVICE)(report.report)
app.command(rich_help_panel=SERVICE)(rescoring.rescore)
app.command(rich_help_panel=SERVICE)(forget.forget)
app.add_typer(campaigns.app, name="campaigns", rich_help_panel=SERVICE)
app.add_typer(review.app, name="review", rich_help_panel=SERVICE)
app.add_typer(translations.app, name="translations", rich_help_panel=SERVICE)
app.add_typer(rejects.app, name="rejects", rich_help_panel=SERVICE)


@app.callback()
def milieu() -> None:
    """Assign contest answers to marketing milieus, and align translations."""


def main() -> None:
    try:
        app()
    except (InputError, RefusedError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
