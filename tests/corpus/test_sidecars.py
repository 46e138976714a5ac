import harness
from harness.corpus.sources import find_sources
from tests.corpus.samples import EN


def test_a_tokenizer_saved_in_its_corpus_folder_is_left_out(files):
    files.write("d/a.txt", f"{EN}\n" * 20)
    files.write("d/words/vocab.txt", "tea")
    options = {"vocab_size": 270, "split": "none", "export": "hf,tiktoken", "jobs": 1}
    first = harness.train_to("d/saved", "local", "d", **options)
    again = harness.train_to("elsewhere", "local", "d", **options)
    assert again.corpus.hash == first.corpus.hash
    assert again.corpus.documents == {"all": 2}
    left_out = {one.path: one.reason for one in again.corpus.skipped}
    saved = (files.folder / "d/saved").iterdir()
    assert left_out == {f"d/saved/{path.name}": "part of a saved tokenizer" for path in saved}
    assert len(find_sources(["d/saved/vocab.txt"], None, files.scratch).found.files) == 1


def test_an_encoded_corpus_is_left_out(files):
    for name in ("d/a.txt", "d/shards.json", "d/train-00000.bin", "d/val-00000.bin"):
        files.write(name, "a")
    assert [file.name for file in find_sources(["d"], None, files.scratch).found.files] == [
        "d/a.txt"
    ]
