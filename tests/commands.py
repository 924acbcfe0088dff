"""Running `milieu` in the test's own process, which spares the start-up."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from worker.cli.main import main


@dataclass
class Result:
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


def milieu(*arguments, stdin=None, status=0):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", ["milieu", *map(str, arguments)])
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((stdin or "").encode()), "utf-8"))
        with pytest.raises(SystemExit) as exit:
            main()
    out.flush()
    assert (exit.value.code or 0) == status, err.getvalue()
    return Result(out.buffer.getvalue().decode(), err.getvalue())
