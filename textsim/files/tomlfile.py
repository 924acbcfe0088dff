"""TOML files, as people save them, read into pydantic models."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from textsim.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def read_model(path: Path | str, model: type[Model]) -> Model:
    from textsim.files.decoding import read_whole

    try:
        with Path(path).open("rb") as file:
            text = read_whole(file, path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        return validated(tomllib.loads(text), model, path)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}{_hint(text, str(error))}") from error


def validated(values: Mapping[str, Any], model: type[Model], source: object) -> Model:
    """`values` as a model, or an error that names `source` and the first wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the more useful message.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_describe(problem, model)}") from error


def _describe(problem: Mapping[str, Any], model: type[BaseModel]) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key.lower(), model.model_fields, n=1)
        fix = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(model.model_fields)}"
        return f"unknown key {key!r}; {fix}"
    if problem["type"] == "missing":
        return f"the key {key!r} is missing"
    if problem["type"] == "tuple_type":
        return f'{key!r} must be a list, such as ["a", "b"]'
    message = str(problem["msg"]).removeprefix("Value error, ")
    return f"{key!r}: {message[0].lower()}{message[1:]}" if key else message


def _hint(text: str, message: str) -> str:
    """Show the line, and name the mistakes that word processors and German names invite."""
    number = message.partition("(at line ")[2].partition(",")[0]
    if not number.isdigit():
        return ""
    line = text.split("\n")[int(number) - 1].strip()
    key, equals, _ = line.partition("=")
    if any(quote in line for quote in "“”„‘’«»"):
        fix = '; use straight quotes (")'
    elif "\N{NO-BREAK SPACE}" in text.split("\n")[int(number) - 1]:
        fix = "; replace its no-break spaces with plain ones"
    elif equals and '"' not in key and (not key.isascii() or " " in key.strip()):
        fix = f'; put the name in quotes: "{key.strip()}"'
    else:
        fix = ""
    return f" in {line[:60]!r}{fix}"
