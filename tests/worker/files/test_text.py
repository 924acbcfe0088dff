import pytest

from textsim.errors import InputError
from worker.files.text import read_text


def test_every_line_end_becomes_a_line_feed(tmp_path):
    (tmp_path / "a.txt").write_bytes("Wüste\r\nMeer\rBerg\n".encode("cp1252"))
    assert read_text(tmp_path / "a.txt") == "Wüste\nMeer\nBerg\n"


@pytest.mark.parametrize(("name", "cause"), [("absent.txt", "No such file"), (".", "Is a directory")])
def test_a_path_that_is_no_file_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / name)
