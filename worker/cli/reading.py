"""The options of every command that reads a file of answers."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

import typer

Reading = dict[str, Any]
"""Keyword arguments for `AnswerFile`."""


def _option(kind: Any, help: str) -> Any:
    return Annotated[kind | None, typer.Option(help=help, rich_help_panel="Reading the file")]


_OPTIONS = {
    "text_column": _option(str, "The column of the answers, if it has none of the usual names."),
    "id_column": _option(str, "The column of the answers' ids; '' derives them from member and text."),
    "member_column": _option(str, "The column of the members; '' for none."),
    "contest_column": _option(str, "The column of the contests; '' for none."),
    "date_column": _option(str, "The column that says when an answer was submitted; '' for none."),
    "date_order": _option(Literal["day-first", "month-first"], "How to read 01/02/2027."),
    "sheet": _option(str, "The sheet of a workbook."),
    "input_format": _option(Literal["csv", "jsonl", "lines"], "By default, what the ending and the content say."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show the command's parameter `reading` as one option for each of its entries."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in _OPTIONS}
        command(reading=reading, **arguments)

    own = [item for item in inspect.signature(command, eval_str=True).parameters.values() if item.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _OPTIONS.items()
    ]
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {item.name: item.annotation for item in (*own, *added)}
    return run
