"""The smallest documents of each kind, built around given paragraphs."""

import io
import zipfile

XMLNS = "http://schemas.openxmlformats.org"
RELATION = f"{XMLNS}/officeDocument/2006/relationships"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def each(form, values):
    return "".join(form.format(value, n=n) for n, value in enumerate(values, 1))


def relations(kind, targets):
    form = f'<Relationship Id="r{{n}}" Type="{RELATION}/{kind}" Target="{{}}"/>'
    namespace = f"{XMLNS}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{each(form, targets)}</Relationships>'


def office(main, members):
    root = {"[Content_Types].xml": "<Types/>", "_rels/.rels": relations("officeDocument", [main])}
    return zipped(root | members)


def docx(*texts):
    body = each("<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>{}</w:t></w:r></w:p>", texts)
    namespace = f'xmlns:w="{XMLNS}/wordprocessingml/2006/main"'
    document = f"<w:document {namespace}><w:body>{body}</w:body></w:document>"
    return office("word/document.xml", {"word/document.xml": document})


def pptx(*texts):
    spaces = f'xmlns:p="{XMLNS}/presentationml/2006/main" xmlns:a="{XMLNS}/drawingml/2006/main"'
    shape = (
        f"<p:sp><p:txBody>{each('<a:p><a:r><a:t>{}</a:t></a:r></a:p>', texts)}</p:txBody></p:sp>"
    )
    members = {
        "ppt/presentation.xml": f"<p:presentation {spaces}/>",
        "ppt/_rels/presentation.xml.rels": relations("slide", ["slides/slide1.xml"]),
        "ppt/slides/slide1.xml": f"<p:sld {spaces}><p:cSld><p:spTree>{shape}</p:spTree>"
        "</p:cSld></p:sld>",
    }
    return office("ppt/presentation.xml", members)


def xlsx(*sheets):
    spaces = f'xmlns="{XMLNS}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
    names = [f"worksheets/{n}.xml" for n in range(len(sheets))]
    listed = each('<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>', sheets)
    members = {
        "xl/workbook.xml": f"<workbook {spaces}><sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relations("worksheet", names),
    }
    for name, rows in zip(names, sheets, strict=True):
        cells = (each('<c t="inlineStr"><is><t>{}</t></is></c>', row) for row in rows)
        data = each('<row r="{n}">{}</row>', cells)
        members[f"xl/{name}"] = f"<worksheet {spaces}><sheetData>{data}</sheetData></worksheet>"
    return office("xl/workbook.xml", members)


def open_document(kind, body, manifest="<manifest/>"):
    form = 'xmlns:{0}="urn:oasis:names:tc:opendocument:xmlns:{0}:1.0" '
    content = (
        f"<office:document-content {each(form, ['office', 'text', 'table'])}><office:body>"
        f"<office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return zipped(
        {"mimetype": media_type, "content.xml": content, "META-INF/manifest.xml": manifest}
    )


def odt(*texts):
    return open_document("text", each("<text:p>{}</text:p>", texts))


def ods(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = each("<table:table-row>{}</table:table-row>", (each(cell, row) for row in rows))
    return open_document("spreadsheet", f'<table:table table:name="S">{body}</table:table>')


def rtf(*texts):
    escaped = ("".join(c if c.isascii() else f"\\u{ord(c) - 65536}?" for c in t) for t in texts)
    return "{\\rtf1\\ansi " + each("{}\\par ", escaped) + "}"


def epub(*texts):
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf"><metadata/><manifest><item id="a" '
        'href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
        '<spine><itemref idref="a"/></spine></package>'
    )
    container = '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
    page = f"<html><body>{each('<p><b>{}</b></p>', texts)}</body></html>"
    members = {"META-INF/container.xml": container, "a.opf": package, "a.xhtml": page}
    return zipped({"mimetype": "application/epub+zip", **members})


def pdf(*pages, trailer=""):
    """One line of ASCII on each page, at its very top. An empty one has only a grey box."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for n, text in enumerate(pages):
        drawn = f"BT/F 9 Tf 20 780 Td({text})Tj ET" if text else "0.5 g 9 9 500 700 re f"
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}"
        objects.append(f"<<{page}/Contents {4 + 2 * n} 0 R>>")
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    body = each("{n} 0 obj\n{}\nendobj\n", objects)
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF\n"
