import tomllib
from pathlib import Path

import pytest
import typer

from tests.commands import milieu
from worker.cli.main import app


def options(command, path=()):
    for name, inner in getattr(command, "commands", {}).items():
        yield from options(inner, (*path, name))
    if path:
        yield from ((path, option) for option in command.params if option.param_type_name == "option")


def test_the_version_is_the_project_s():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
    assert milieu("--version").out == f"milieu-worker {project['version']}\n"


def test_no_command_drops_the_first_value_of_a_repeated_option():
    single = [(path, option) for path, option in options(typer.main.get_command(app)) if not option.multiple]
    assert {("assign",), ("segmentations", "apply"), ("review", "export")} < {path for path, _ in single}
    for path, option in dict(single).items():
        value = [] if option.is_flag else ["1"]
        assert "given 2 times" in milieu(*path, option.opts[0], *value, option.opts[-1], *value, status=2).err


@pytest.mark.parametrize("again", [["-s", "b.toml"], ["--segmentation=b.toml"], ["-sb.toml"]])
def test_each_spelling_of_an_option_counts(again):
    assert "--segmentation is given 2 times" in milieu("assign", "-", "-s", "a.toml", *again, status=2).err
