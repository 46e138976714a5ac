from harness.corpus.overlap import lines_in
from tests.helpers import sample


def test_lines_are_found_whole_or_inside_paragraphs():
    lines = sample()
    seen = ["x" * ((1 << 20) - 20) + lines[0], " ".join(lines[10:20]), "\n".join(lines[600:610])]
    assert lines_in(lines, seen) == {lines[0], *lines[10:20], *lines[600:610]}


def test_a_short_line_counts_only_as_a_whole_line():
    assert lines_in(["Yes.", "No."], ["Yes. That is so.", "first\n No.\nlast"]) == {"No."}
