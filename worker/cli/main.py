"""The `milieu` command: its table of commands, and how a mistake is reported."""

import sys

import typer

from db.errors import RefusedError
from textsim.errors import InputError

OFFLINE = "Without a server"
SERVICE = "With the service"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
segmentations_app = typer.Typer(no_args_is_help=True, help="Check, apply, compare and switch keyword lists.")
app.add_typer(segmentations_app, name="segmentations", rich_help_panel=SERVICE)


@app.callback()
def milieu() -> None:
    """Assign contest answers to marketing milieus, and align translations."""


def main() -> None:
    try:
        app()
    except (InputError, RefusedError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
