import bz2
import gzip

import pytest

from textsim import InputError
from worker.files.corpus import Corpus

PAGE = "<page><title>{0}</title><ns>{1}</ns><id>1</id><revision><text>{2}</text></revision></page>"


def test_lines_rows_and_files_are_documents_on_every_pass(tmp_path):
    (tmp_path / "lines.txt").write_text("Wüste eins\n\nGrüsse zwei\n", "cp1252")
    (tmp_path / "lines.txt.gz").write_bytes(gzip.compress("drei Füße\n".encode()))
    (tmp_path / "table.csv").write_text('id,text\n1,"vier, fünf"\n', "utf-8")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "a.txt").write_text("sechs\nsieben")
    corpus = Corpus([tmp_path / name for name in ("lines.txt", "lines.txt.gz", "table.csv", "folder")])
    expected = ["Wüste eins", "Grüsse zwei", "drei Füße", "vier, fünf", "sechs\nsieben"]
    assert [[document.strip() for document in corpus] for _ in range(2)] == [expected] * 2


def test_a_wikipedia_dump_gives_its_articles_without_markup(tmp_path):
    article = "{{Infobox}} Das [[Fahrrad|Velo]] rollt. " * 20
    pages = [("Velo", 0, article), ("Rad", 0, "#REDIRECT [[Velo]]"), ("Diskussion:Velo", 1, article)]
    xml = "".join(PAGE.format(*page) for page in pages)
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo/>{xml}</mediawiki>'
    (tmp_path / "dewiki-pages-articles.xml.bz2").write_bytes(bz2.compress(dump.encode()))
    (document,) = Corpus([tmp_path / "dewiki-pages-articles.xml.bz2"])
    assert document.split().count("Velo") == 20
    assert not set("[]{}") & set(document)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.gz", gzip.compress(b"word " * 99)[:-9]), ("a.bz2", b"plain"), ("a.xml", b"<a"), ("a.xml", b"<a><b/></a>")],
    ids=["cut off", "not packed", "not xml", "other xml"],
)
def test_a_broken_corpus_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        list(Corpus([tmp_path / name]))
