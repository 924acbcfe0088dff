import pytest

from textsim.errors import InputError
from textsim.files.decoding import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "Crème", "ÄÖÜ ß „so“ – 5 € …", "!!! ### $$$ ü", "Ski\x00fahren"])
def test_short_and_odd_texts_come_back_from_each_encoding(text, encoding):
    assert decode(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\x81\x8d\x00\xff", "is not text"),
        ("Antwort\nParty\n".encode("utf-16-le"), "is not text"),
        ("Wüste\n".encode() + "Wüste\n".encode("cp1252"), "mixes UTF-8"),
    ],
)
def test_bytes_that_would_be_misread_are_refused(data, cause):
    with pytest.raises(InputError, match=rf"a\.txt {cause}"):
        decode(data, "a.txt")
