"""The outside collection of files as people save them, against its table of right answers."""

import csv
import subprocess
import sys

import pytest
import tiktoken

from harness.errors import InputError
from tests.outside import shared

REFUSALS = {
    "cut-off.jsonl": "line 5.*--skip-bad",
    "surrogate.jsonl": "line 2.*lone surrogate",
    "two-fields.jsonl": "'question', 'answer'.*--field",
}
NOTES = {
    "ko-crlf.txt": "CRLF",
    "ko-utf16.txt": "UTF-16",
    "ko-excel.csv": "titles",
    "ko-cp949.txt": "CP949",
    "zh-gb18030.txt": "GB18030",
    "zh-big5.txt": "Big5",
}


def test_every_row_of_the_table_holds(files):
    folder = shared("inputs")
    encode = tiktoken.get_encoding("o200k_base").encode_ordinary
    table = (folder / "expected.tsv").read_text(encoding="utf-8").splitlines()
    for row in csv.DictReader(table, delimiter="\t"):
        name = row["file"]
        if name in REFUSALS:
            with pytest.raises(InputError, match=REFUSALS[name]):
                files.read(folder / name)
            continue
        result = files.read(folder / name)
        texts = result.texts
        counts = [len(texts), sum(map(len, texts)), sum(len(encode(text)) for text in texts)]
        assert counts == [int(row[key] or 0) for key in ("documents", "chars", "tokens")], name
        assert NOTES[name] in result.notes if name in NOTES else not result.notes, name
        assert bool(result.skipped) == (not texts)
    composed = files.read(folder / "ko-nfd.txt", normalize="nfc")
    assert composed.texts == files.read(folder / "ko.txt").texts


def test_no_heavy_library_is_imported_before_it_is_needed():
    script = "import sys, harness.corpus.plan; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"chardet", "numpy", "pyarrow", "regex", "backports.zstd"} & set(modules)
