import csv
import io
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import wcwidth
from markdown_it import MarkdownIt

import harness
from harness.base.figures import dollars, percent
from harness.errors import InputError
from harness.output.blocks import Table
from harness.output.terminal_table import table_lines
from tests.helpers import run, sample, write_records
from tests.outside import encoding, missing, pretrained

ROOT = Path(__file__).parents[2]
HOSTILE = ["a|b", "<script>alert(1)</script>", "=1+1", "\\input{x}", "[red]", "$x^$", "*b*", "# h"]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    encoding("r50k_base")
    pretrained("hf:google-t5/t5-small")
    folder = tmp_path_factory.mktemp("hostile")
    write_records(
        folder / "<img src=x>|`.jsonl", ({"text": "Ｔ tea", "lang": tag} for tag in HOSTILE)
    )
    (folder / "[a](b)\x1b[31m.pdf").write_bytes(b"%PDF-1.7\0")
    aligned = [
        f"{tag.replace('/', '')}={ROOT}/corpora/sample/ko.txt" for tag in ("en", HOSTILE[1], "$x^$")
    ]
    return harness.cost(
        folder, ["tiktoken:r50k_base", "hf:google-t5/t5-small"], price=1, parallel=aligned
    )


@pytest.fixture(scope="module")
def compared():
    return harness.compare("sample", ["local", "sentencepiece,preset=library", "no/such.json"])


@pytest.mark.parametrize(("details", "languages"), [(True, 8), (False, 6)])
def test_markdown_keeps_text_as_text(hostile, details, languages):
    tokens = MarkdownIt("commonmark").enable("table").parse(hostile.render("markdown", details))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "strong_open", "strong_close"}
    assert not any(token.type == "html_block" for token in tokens)
    assert len(set(HOSTILE) & {child.content for child in inline}) == languages


def test_csv_runs_no_formula_and_keeps_full_figures(hostile):
    rows = list(csv.DictReader(io.StringIO(hostile.render("csv"))))
    assert {"'=1+1", "a|b"} <= {row["language"] for row in rows}
    assert float(rows[0]["tokens_per_char"]) == hostile.tokenizers[0].total.tokens_per_char


def test_latex_runs_no_command(hostile):
    latex = hostile.render("latex", details=True)
    assert r"\textbackslash{}input\{x\}" in latex
    assert r"\input" not in latex
    assert r"\$x\textasciicircum{}\$" in latex


@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles(hostile, tmp_path, packages):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    if subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True).returncode:
        missing("LaTeX has no booktabs")
    # pdfLaTeX has no glyphs for other scripts, so they are left out of this test of the syntax.
    tables = re.sub("[^\0-\xff]", "?", hostile.render("latex") + hostile.render("latex", True))
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}"
    document = rf"{preamble}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "report.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


def test_html_charts_and_the_terminal_keep_text_as_text(hostile, tmp_path):
    hostile.save(tmp_path)
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert html.count("<script>") == 1
    assert "<img" not in html + hostile._repr_html_()
    assert "<table" in hostile._repr_html_()
    assert "$x^$" in ElementTree.parse(tmp_path / "premium-pretrained.svg").getroot().itertext()
    assert "[red]" in hostile.render(details=True)
    assert "\x1b" not in hostile.render(details=True)


def test_the_terminal_report_fits_80_columns(compared, hostile):
    sweep = harness.sweep("sample", "local", vocab_sizes=[300, 10**9], dim=8, body_params=10**6)
    for result in (compared, sweep, harness.trace("猫" * 60, 2), harness.explain(sample("ko")[3])):
        assert max(map(wcwidth.wcswidth, result.render(details=True).split("\n"))) <= 80


def test_columns_line_up_with_cjk_text():
    lines = table_lines(Table("", ["name", "n"], [["한국어", "1"], ["ab", "22"]]), 80)
    assert lines == ["name     n", "----------", "한국어   1", "ab      22"]


def test_the_report_opens_with_the_answer_and_ends_with_its_signature(compared):
    assert str(compared).startswith("The cheapest lossless tokenizer on the model-written")
    assert compared.render(details=True).replace("\n", "").endswith(compared.signature)


def test_rounding_hides_no_loss_and_no_price():
    assert [percent(v) for v in (0, 1e-6, 0.5, 0.99999, 1)] == [
        "0%",
        "<0.1%",
        "50.0%",
        ">99.9%",
        "100%",
    ]
    assert [dollars(v) for v in (1234.5, 0.15, 0.0001875)] == ["$1,234.50", "$0.15", "$0.000188"]


@pytest.mark.slow
def test_the_printed_command_gives_the_same_bytes(tmp_path):
    run("compare", "-t", "local", "-t", "hf", "-t", "sentencepiece", "--out", tmp_path / "a")
    command = json.loads((tmp_path / "a/report.json").read_bytes())["command"]
    again = [*shlex.split(command)[1:], "--out", tmp_path / "b", "--no-cache", "--jobs", 1]
    run(*again, env={"PYTHONHASHSEED": "1"})  # In another process, where sets have another order.
    files = {path.name: path.read_bytes() for path in (tmp_path / "a").iterdir()}
    assert {"report.md", "report.json", "report.html", "tokens.svg"} <= files.keys()
    assert files == {path.name: path.read_bytes() for path in (tmp_path / "b").iterdir()}


@pytest.mark.slow
def test_only_an_earlier_report_is_replaced_without_force(compared, hostile, tmp_path):
    compared.save(tmp_path)
    hostile.save(tmp_path)
    assert not (tmp_path / "premium-trained.svg").exists()
    for name in ("embedding.svg", "report.md", "report.json"):
        (tmp_path / name).write_text("mine")
        with pytest.raises(InputError, match="--force"):
            compared.save(tmp_path)
        assert (tmp_path / name).read_text() == "mine"
        compared.save(tmp_path, force=True)
        assert (tmp_path / "embedding.svg").exists() == (name == "embedding.svg")
        (tmp_path / "embedding.svg").unlink(missing_ok=True)


def test_results_follow_the_published_schema(compared, hostile):
    schema = json.loads((ROOT / "docs/report.schema.json").read_bytes())
    validator = jsonschema.Draft202012Validator(schema)
    sweep = harness.sweep("sample", "local", vocab_sizes=[100, 300], dim=8, body_params=10**6)
    for result in (compared, hostile, sweep, harness.probe("sample", "local")):
        validator.validate(result.to_dict())
    broken = compared.to_dict()
    del broken["tokenizers"][0]["total"]["tokens"]
    assert not validator.is_valid(broken)
