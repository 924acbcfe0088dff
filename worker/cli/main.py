"""The `milieu` command: its table of commands, and how a mistake is reported."""

import atexit
import gc
import sys
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from db.errors import RefusedError
from textsim import InputError
from worker.cli import (
    align,
    assign,
    campaigns,
    check,
    evaluate,
    members,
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
    web,
)

Command = Callable[..., None] | typer.Typer  # A function, or a group of commands.


class _StrictCommand(TyperCommand):
    """Refuses an option that is given twice, unless it takes a list. Typer would keep the last value silently."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                raise InputError(f"{option.opts[0]} is given {count} times; give it once")
        return super().parse_args(ctx, args)


def _refuse_repeated_options(group: typer.Typer) -> None:
    for command in group.registered_commands:
        command.cls = _StrictCommand
    for inner in group.registered_groups:
        assert inner.typer_instance
        _refuse_repeated_options(inner.typer_instance)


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
        "tmx": align.tmx,
        "evaluate": evaluate.evaluate,
        "similarity": similarity.similarity,
        "vectors": vectors.app,
    },
    "Running the service": {
        "demo": running.demo,
        "up": running.up,
        "web": web.web,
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
        "forget": members.forget,
        "members": _group("See what is stored about a member.", {"export": members.export_member}),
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
_refuse_repeated_options(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"milieu-worker {version('milieu-worker')}")
        raise typer.Exit


@app.callback()
def milieu(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Assign contest answers to marketing milieus, and align translations."""


def main() -> None:
    gc.set_threshold(50_000)  # Commands make rows in bulk, and collecting after each 700 costs a tenth of their time.
    atexit.register(gc.freeze)  # Spares the last collections, which take 0.2 s once numba is loaded.
    try:
        app()
    except (InputError, RefusedError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
