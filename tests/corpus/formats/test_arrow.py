import io

import pytest

from harness.corpus.io.read_options import ReadOptions
from harness.corpus.sources import find_sources
from tests.corpus.documents import zipped
from tests.corpus.samples import EN, KO

pyarrow = pytest.importorskip("pyarrow")


def arrow(writer="new_stream", **columns):
    content, table = io.BytesIO(), pyarrow.table(columns)
    with getattr(pyarrow.ipc, writer)(content, table.schema) as stream:
        stream.write_table(table, max_chunksize=2000)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "writer"), [("a.ARROW", "new_stream"), ("a.feather", "new_file"), ("a", "new_file")]
)
def test_rows_are_records(files, name, writer):
    texts = [f"{KO} {n}" for n in range(4500)]
    result = files.of(name, arrow(writer, id=range(4500), Text=texts, lang=["ko"] * 4500))
    assert (result.texts, result.lines) == (texts, list(range(1, 4501)))
    assert not any(document.guessed for document in result.documents)


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_saved_data_set_is_its_data_files(files, as_zip):
    saved = {"dataset_dict.json": '{"splits": ["train"]}'}
    saved["train/data-00000-of-00001.arrow"] = arrow(text=[EN, KO])
    saved["train/cache-0123456789abcdef.arrow"] = arrow(text=[EN.upper()])
    saved["train/dataset_info.json"] = '{"description": "Opening hours"}'
    saved["train/state.json"] = '{\n  "_data_files": []\n}'
    for name, content in saved.items():
        files.write(f"d/{name}", content)
    corpus = files.write("d.zip", zipped(saved)) if as_zip else "d"
    plan = find_sources([corpus], None, files.scratch).plan(ReadOptions())
    assert [d.text for shard in plan.shards for d in shard.documents(plan.log)] == [EN, KO]
    assert [one.reason for one in plan.skipped] == ["part of a data set's bookkeeping"] * 4


def test_a_file_that_is_cut_off_is_an_error(files):
    assert "cannot be read as Arrow" in files.refusal("a.arrow", arrow(text=[EN] * 50)[:-300])
