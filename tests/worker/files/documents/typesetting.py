"""Paragraphs as the files that translators get. A paragraph that starts with `# ` is a heading."""

import html
import re
from zipfile import ZipFile

import docx
from fpdf import FPDF

HEADER = "Ein Buch in neuer Übersetzung"


def as_clean_text(paragraphs, path):
    path.write_text("\n\n".join(paragraph.removeprefix("# ") for paragraph in paragraphs), "utf-8")


def as_printed_text(paragraphs, path, between_pages="\f"):
    """Wrapped and hyphenated, with a header and a number on each page."""
    lines = []
    for paragraph in paragraphs:
        lines.append("")
        for word in paragraph.removeprefix("# ").split():
            room = 70 - len(lines[-1])
            if len(word) > room > 4 and (parts := re.fullmatch(r"(\w{3})([a-zäöü]{4,}\W*)", word)):
                lines[-1:] = f"{lines[-1]}{parts[1]}-", f"{parts[2]} "
            elif len(word) > room:
                lines.append(f"{word} ")
            else:
                lines[-1] += f"{word} "
    pages = [
        "\n".join([HEADER, "", *lines[k : k + 40], "", f"- {k // 40 + 1} -", ""]) for k in range(0, len(lines), 40)
    ]
    path.write_text(between_pages.join(pages), "utf-8")


def as_html(paragraphs, path):
    path.write_text(_page(paragraphs), "utf-8")


def as_docx(paragraphs, path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = HEADER
    end = document.add_paragraph()  # Inserting is far faster than appending.
    for paragraph in paragraphs:
        end.insert_paragraph_before(paragraph.removeprefix("# "), "Heading 1" if paragraph[0] == "#" else None)
    document.save(path)


def as_epub(paragraphs, path):
    chapters = [paragraphs[start : start + 50] for start in range(0, len(paragraphs), 50)]
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{k}" href="text/c%20{k}.xhtml" media-type="application/xhtml+xml"/>' for k in numbers)
    spine = "".join(f'<itemref idref="c{k}"/>' for k in numbers)
    with ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="book/content.opf"/></container>')
        package = f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{items}</manifest><spine>{spine}</spine>'
        book.writestr("book/content.opf", package + "</package>")
        for k in reversed(numbers):
            book.writestr(f"book/text/c {k}.xhtml", _page(chapters[k]))


def as_pdf(paragraphs, path):
    """Justified and hyphenated, with the page number in the running header."""

    class Book(FPDF):
        def header(self):
            self.set_font("Times", size=8)
            self.cell(text=f"{HEADER}   {self.page}", new_x="LMARGIN")
            self.ln(10)

    book = Book(format=(148, 210))
    book.core_fonts_encoding = "cp1252"
    book.add_page()
    for paragraph in paragraphs:
        book.set_font("Times", size=14 if paragraph[0] == "#" else 10)
        text = re.sub(r"\b(\w{3})([a-zäöü]{4,})", "\\1\xad\\2", paragraph.removeprefix("# "))
        book.multi_cell(0, 5, text.encode("cp1252", "replace").decode("cp1252"), new_x="LMARGIN")
    book.output(str(path))


def _page(paragraphs):
    blocks = (f"<h1>{html.escape(p[2:])}</h1>" if p[0] == "#" else f"<p>{html.escape(p)}</p>\n" for p in paragraphs)
    return f"<html><head><title/><style>p {{ margin: 0 }}</style></head><body>{''.join(blocks)}</body></html>"


WRITERS = {
    "pages.txt": as_printed_text,
    "pages-without-form-feeds.txt": lambda paragraphs, path: as_printed_text(paragraphs, path, "\n"),
    "book.html": as_html,
    "book.docx": as_docx,
    "book.epub": as_epub,
    "book.pdf": as_pdf,
}
