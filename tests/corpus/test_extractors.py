"""Documents with more than plain prose in them, through the real extractors."""

import io
import re
import zipfile

import pytest

from tests.corpus.documents import (
    RELATION,
    XMLNS,
    docx,
    epub,
    ods,
    odt,
    office,
    open_document,
    pdf,
    pptx,
    relations,
    xlsx,
    zipped,
)
from tests.corpus.samples import EN, KO

hwpx = pytest.importorskip("hwpx")
pytest.importorskip("xberg")

SIGNS, ESCAPED = "R&D: 3 < 5 > 2, *é* 회 😀", "R&amp;D: 3 &lt; 5 &gt; 2, *&#233;* &#xD68C; 😀"
WORD = f'xmlns:w="{XMLNS}/wordprocessingml/2006/main" xmlns:r="{RELATION}"'


def paragraph(text, style=None):
    styled = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{styled}<w:r><w:t>{text}</w:t></w:r></w:p>"


@pytest.mark.parametrize("build", [docx, pptx, odt, epub])
def test_signs_and_character_references_are_text(files, build):
    assert files.of(f"a.{build.__name__}", build(ESCAPED)).texts == [SIGNS]


@pytest.mark.parametrize("build", [xlsx, ods])
def test_a_sheet_is_its_name_and_its_cells(files, build):
    (text,) = files.of(f"a.{build.__name__}", build([[ESCAPED], [EN]])).texts
    assert text.replace("S1", "S") == f"S\n\n{SIGNS}\n{EN}"


def test_a_large_sheet_is_read_whole(files):
    rows = [["text", *"abcdefghij"], *[[EN, *"abcdefghij"]] * 10_000]
    assert files.of("a.xlsx", xlsx(rows), field="text").texts == [EN] * 10_000


def test_headings_gain_nothing_and_a_page_header_counts_once(files):
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="Heading{n}"><w:name w:val="heading {n}"/>'
        "</w:style>"
        for n in (1, 2)
    )
    body = paragraph("Hours (new)", "Heading1") + paragraph("Weekends", "Heading2") + paragraph(EN)
    body += '<w:sectPr><w:headerReference w:type="default" r:id="r1"/></w:sectPr>'
    members = {
        "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
        "word/styles.xml": f"<w:styles {WORD}>{styles}</w:styles>",
        "word/header1.xml": f"<w:hdr {WORD}>{paragraph(KO)}</w:hdr>",
        "word/_rels/document.xml.rels": relations("header", ["header1.xml"]),
    }
    result = files.of("a.docx", office("word/document.xml", members))
    assert result.texts == [f"Hours (new)\n\nWeekends\n\n{EN}\n\n{KO}"]
    assert "Warning" not in result.notes


def test_a_pdf_keeps_its_signs_and_the_hyphens_at_its_line_ends(files):
    page = "R&D: 3 < 5 in the li-)Tj 0 -12 Td(brary"
    assert files.of("a.pdf", pdf(page, EN)).texts == [f"R&D: 3 < 5 in the li-brary\n\n{EN}"]


@pytest.mark.parametrize(
    ("markup", "warning"),
    [
        (r"{\deleted old }", "deleted with tracked changes"),
        (r"{\*\footnote A note.}", "footnotes are not counted"),
        (r"\u-10179?\u-8704?", "emoji"),
        (r"\u55357?\u56832?", "emoji"),
        (r"\u54924?\u-10612?", None),
    ],
)
def test_what_an_rtf_loses_or_gains_is_warned_of(files, markup, warning):
    notes = files.of("a.rtf", rf"{{\rtf1\ansi {EN} {markup}\par}}").notes
    warnings = [note for note in notes.splitlines() if note.startswith("Warning")]
    assert [warning in note and note.endswith("(a.rtf)") for note in warnings] == [True] * bool(
        warning
    )


def test_a_text_box_in_an_odt_is_warned_of(files):
    draw = 'xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'
    box = f"<draw:frame {draw}><draw:text-box><text:p>{KO}</text:p></draw:text-box></draw:frame>"
    result = files.of("a.odt", open_document("text", f"<text:p>{EN}{box}</text:p>"))
    assert "text box may be counted twice" in result.notes


@pytest.mark.parametrize("extension", ["hwp", "hwpx"])
def test_hangul_documents_have_their_footnotes_and_warn_of_the_rest(files, extension):
    document = hwpx.HwpxDocument.new()
    document.notes.add_footnote(KO, first := document.add_paragraph(SIGNS))
    result = files.of(f"a.{extension}", document.to_bytes(format=extension))
    assert (SIGNS in result.texts[0], KO in result.texts[0]) == (True, True)
    assert "Warning" not in result.notes
    document.page.set_header(text=EN)
    document.tracking.delete(first, match="R&D")
    notes = files.of(f"b.{extension}", document.to_bytes(format=extension)).notes
    assert "page headers and footers are not counted" in notes
    assert "deleted with tracked changes" in notes


def test_a_chapter_that_an_epub_lacks_is_warned_of(files):
    with zipfile.ZipFile(io.BytesIO(epub(EN))) as book:
        members = {name: book.read(name).decode() for name in book.namelist()}
    item = '<item id="b" href="gone.xhtml" media-type="application/xhtml+xml"/></manifest>'
    listing = members["a.opf"].replace("</manifest>", item)
    members["a.opf"] = listing.replace("</spine>", '<itemref idref="b"/></spine>')
    result = files.of("a.epub", zipped(members))
    assert result.texts == [EN]
    assert re.search(r"Warning: xberg says.*gone\.xhtml.*\(a\.epub\)", result.notes)
