import subprocess
import sys

import pytest

from textsim import InputError
from textsim.files.cache import build_once

BUILDER = """
import pathlib, sys
from textsim.files.cache import build_once

def build(folder):
    (folder / sys.argv[2]).touch()
    print("building", flush=True)
    sys.stdin.read()

print("ready", flush=True)
print(*(path.name for path in build_once(pathlib.Path(sys.argv[1]), build).iterdir()))
"""


def start(folder, name):
    command = [sys.executable, "-c", BUILDER, folder, name]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "ready\n"
    return process


def test_of_several_processes_one_builds_and_all_get_its_result(tmp_path):
    first = start(tmp_path / "model", "first")
    assert first.stdout.readline() == "building\n"
    others = [start(tmp_path / "model", "other") for _ in range(2)]
    assert not (tmp_path / "model").exists()
    assert [process.communicate("", timeout=60)[0] for process in (first, *others)] == ["first\n"] * 3


def test_a_waiting_process_takes_over_from_one_that_is_killed(tmp_path):
    with start(tmp_path / "model", "half") as killed:
        assert killed.stdout.readline() == "building\n"
        waiting = start(tmp_path / "model", "whole")
        killed.kill()
    assert waiting.communicate("", timeout=60)[0] == "building\nwhole\n"


def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="MILIEU_CACHE"):
        build_once(tmp_path / "file" / "model", lambda folder: None)
