"""The `milieu` command: its table of commands, and how a mistake is reported."""

import sys
from collections.abc import Callable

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

Command = Callable[..., None] | typer.Typer  # A function, or a group of commands.


def _group(help: str, commands: dict[str, Callable[..., None]]) -> typer.Typer:
    group = typer.Typer(no_args_is_help=True, help=help)
    for name, command in commands.items():
        group.command(name)(command)
    return group


# By the heading under which `milieu --help` lists them.
COMMANDS: dict[str, dict[str, Command]] = {
    "Without a server": {
        "assign": assign.assign,
        "align": align.align,
        "evaluate": evaluate.evaluate,
        "similarity": similarity.similarity,
        "vectors": vectors.app,
    },
    "Running the service": {
        "demo": running.demo,
        "up": running.up,
        "env": running.env,
        "migrate": running.migrate,
        "worker": running.worker,
        "scheduler": running.scheduler,
        "status": running.status,
    },
    "With the service": {
        "publish": publish.publish,
        "sql": querying.sql,
        "export": querying.export,
        "report": report.report,
        "rescore": rescoring.rescore,
        "forget": forget.forget,
        "segmentations": _group(
            "Check, apply, compare and switch keyword lists.",
            {
                "check": check.check,
                "apply": rescoring.apply,
                "list": rescoring.list_versions,
                "diff": rescoring.diff,
                "activate": rescoring.activate,
            },
        ),
        "campaigns": campaigns.app,
        "review": review.app,
        "translations": translations.app,
        "rejects": rejects.app,
    },
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for heading, commands in COMMANDS.items():
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=heading)
        else:
            app.command(name, rich_help_panel=heading)(command)


@app.callback()
def milieu() -> None:
    """Assign contest answers to marketing milieus, and align translations."""


def main() -> None:
    try:
        app()
    except (InputError, RefusedError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
