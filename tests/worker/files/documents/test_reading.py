import random
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF
from PIL import Image

from tests.textsim.alignment.renderings import SOURCE, STRANGERS, TARGET
from tests.worker.files.documents.typesetting import WRITERS, as_clean_text, as_epub
from textsim import InputError, body_of
from textsim.text.sentences import split_sentences
from worker.files.documents import read_document

_DRAW = random.Random(0)
BOOK = [
    f"# Kapitel {k // 12 + 1}" if k % 12 == 0 else " ".join(_DRAW.sample(SOURCE + TARGET + STRANGERS, 5))
    for k in range(72)
]


def sentences_in(path):
    return split_sentences(body_of(read_document(path))[0])


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_file_gives_the_sentences_of_the_clean_text(tmp_path, name):
    as_clean_text(BOOK, tmp_path / "clean.txt")
    WRITERS[name](BOOK, tmp_path / name)
    assert "Kapitel 2" in sentences_in(tmp_path / "clean.txt")
    assert sentences_in(tmp_path / name) == sentences_in(tmp_path / "clean.txt")


@pytest.mark.parametrize("name", ["book.html", "book.docx", "book.epub"])
def test_with_lines_each_paragraph_is_one(tmp_path, name):
    WRITERS[name](BOOK[1:4], tmp_path / name)
    assert read_document(tmp_path / name, lines=True).split("\n") == BOOK[1:4]


def test_html_gives_what_a_browser_shows(tmp_path):
    (tmp_path / "page").write_text(
        "<!DOCTYPE html><nav><a>Start</a></nav><p hidden>Weg<p>Es regnet &amp; es\n ist <b>k</b>alt.<sup>1</sup>"
        '<span class="pagenum">[7]</span><script>let a = "<p>"</script><table><tr><td>Eins<td>Zwei</table>',
        "cp1252",
    )
    assert sentences_in(tmp_path / "page") == ["Es regnet & es ist kalt.¹", "Eins", "Zwei"]


def test_tracked_changes_are_accepted_and_tables_read(tmp_path):
    document = docx.Document()
    changes = "<w:del><w:r><w:delText>regnet.</w:delText></w:r></w:del><w:ins><w:r><w:t>schneit.</w:t></w:r></w:ins>"
    document.add_paragraph("Es ")._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{changes}</w:p>"))
    document.add_table(1, 1).cell(0, 0).text = "In der Tabelle."
    document.save(tmp_path / "a.docx")
    assert sentences_in(tmp_path / "a.docx") == ["Es schneit.", "In der Tabelle."]


@pytest.mark.parametrize("name", ["book.docx", "book.epub", "book.pdf"])
@pytest.mark.parametrize("kept", [2, 300])
def test_a_damaged_file_is_named(tmp_path, name, kept):
    WRITERS[name](BOOK[:3], tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:kept])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        read_document(tmp_path / name)


@pytest.mark.parametrize(("password", "cause"), [(None, "no text layer"), ("geheim", "has a password")])
def test_a_scan_or_a_locked_pdf_is_refused(tmp_path, password, cause):
    scan = FPDF()
    scan.add_page()
    scan.image(Image.new("L", (50, 50)))
    if password:
        scan.set_encryption("owner", password)
    scan.output(str(tmp_path / "scan.pdf"))
    with pytest.raises(InputError, match=cause):
        read_document(tmp_path / "scan.pdf")


def test_a_copy_protected_book_is_refused(tmp_path):
    as_epub(BOOK[:3], tmp_path / "a.epub")
    with ZipFile(tmp_path / "a.epub", "a") as book:
        book.writestr("META-INF/encryption.xml", '<e><CipherReference URI="book/text/c%200.xhtml"/></e>')
    with pytest.raises(InputError, match="copy-protected"):
        read_document(tmp_path / "a.epub")


def test_what_is_past_a_limit_is_refused(tmp_path):
    with ZipFile(tmp_path / "a.docx", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(100_000_001))
    with pytest.raises(InputError, match="unpacks past the limit of 100 MB"):
        read_document(tmp_path / "a.docx")
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(10**9)  # A sparse file.
    with pytest.raises(InputError, match="over the limit of 20 MB"):
        read_document(tmp_path / "a.txt")
