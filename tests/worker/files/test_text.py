import pytest

from textsim.errors import InputError
from worker.files.source import Source
from worker.files.text import read_text


def test_every_line_end_becomes_a_line_feed(tmp_path):
    (tmp_path / "a.txt").write_bytes("Wüste\r\nMeer\rBerg\n".encode("cp1252"))
    assert read_text(tmp_path / "a.txt") == "Wüste\nMeer\nBerg\n"


@pytest.mark.parametrize(("name", "cause"), [("absent.txt", "No such file"), (".", "Is a directory")])
def test_a_path_that_is_no_file_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / name)


def test_a_file_or_a_line_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(b"text\n" + b"Party " * 200_000 + "ä".encode() + b"\n" + b"Disco\n" * 200_000)
        file.truncate(10**9)  # A sparse file.
    with pytest.raises(InputError, match="over the limit of 100 MB"):
        read_text(tmp_path / "huge.csv")
    with pytest.raises(InputError, match=r"line 200003 of \S+ is past the limit"):
        list(Source(tmp_path / "huge.csv").lines())
