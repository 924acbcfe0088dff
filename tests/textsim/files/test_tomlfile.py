import pytest
from pydantic import BaseModel, ConfigDict

from textsim import InputError
from textsim.files.tomlfile import read_model

TEXT = 'name = "Wüste"\n[lists]\n"süss" = ["Crème"]\n'


class Example(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str
    lists: dict[str, tuple[str, ...]] = {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "a.toml").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert read_model(tmp_path / "a.toml", Example) == Example(name="Wüste", lists={"süss": ("Crème",)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('nme = "a"', "unknown key 'nme'; did you mean 'name'"),
        ("", "'name' is missing"),
        ("name = 3", "'name': input should be a valid string"),
        ('name = "a"\nlists.b = "c"', "'lists.b' must be a list"),
        ("name = „a“", "line 1.*straight quotes"),
        ('[lists]\nsüss = ["a"]', 'line 2.*in quotes: "süss"'),
        ('name\xa0= "a"', "no-break spaces"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=rf"^\S*a\.toml.*{message}.*\Z"):
        read_model(tmp_path / "a.toml", Example)
