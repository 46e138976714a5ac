"""A page's tables as LaTeX, for the booktabs package. CJK text needs XeLaTeX or LuaLaTeX."""

from collections.abc import Sequence

from harness.base.text import visible
from harness.output.blocks import Page, Table, Tokens
from harness.output.markdown import tokens_table

_CHARACTERS_A_LINE = 90
_WITHOUT_GRAPHICX = r"\providecommand{\resizebox}[3]{#3}% Load graphicx to fit it to the page."
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After \\, a bracket or a star would be read as its argument.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "→": r"$\rightarrow$",
        "␣": r"\textvisiblespace{}",
    }
)


def _escape(text: str) -> str:
    return visible(text).translate(_ESCAPES).replace("--", "-{}-")


def latex(page: Page, details: bool) -> str:
    tables = []
    for block in page.to_paste(details):
        if isinstance(block, Tokens):
            tables.append(tokens_table(block))
        elif isinstance(block, Table):
            tables.append(block)
    return "\n".join(map(_table, tables))


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_escape, cells)) + r" \\"


def _table(table: Table) -> str:
    alignment = "".join("l" if table.is_words(at) else "r" for at in range(len(table.columns)))
    lines = [r"\begin{table}[htbp]", r"\centering"]
    if table.title:
        lines.append(rf"\caption{{{_escape(table.title)}}}")
    tabular = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _row(table.columns),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    if _width(table) > _CHARACTERS_A_LINE:
        tabular = [_WITHOUT_GRAPHICX, r"\resizebox{\linewidth}{!}{%", *tabular, "}"]
    return "\n".join([*lines, *tabular, r"\end{table}"]) + "\n"


def _width(table: Table) -> int:
    columns = zip(table.columns, *table.rows, strict=True)
    return sum(max(map(len, cells)) + 2 for cells in columns)
