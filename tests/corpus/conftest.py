import json
from dataclasses import dataclass

import pytest

from harness.base import limits
from harness.corpus.document import ReadLog
from harness.corpus.io.find import find_files
from harness.corpus.io.read_options import ConversationOptions, CorpusPath, ReadOptions
from harness.corpus.plan import Plan, plan_shards
from harness.corpus.sources import CorpusSources
from harness.errors import InputError


@dataclass
class Result:
    plan: Plan
    documents: list
    log: ReadLog

    @property
    def texts(self):
        return [document.text for document in self.documents]

    @property
    def lines(self):
        return [document.line for document in self.documents]

    @property
    def notes(self):
        return "\n".join(self.log.notes())

    @property
    def skipped(self):
        return {entry.path: entry.reason for entry in self.plan.skipped}


class Files:
    """Writes files in the working folder, and reads them as a command would."""

    def __init__(self, folder, scratch):
        self.folder, self.scratch = folder, scratch

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, *sources, **options):
        sources = [s if isinstance(s, CorpusPath) else CorpusPath(str(s)) for s in sources]
        found = find_files(sources, self.scratch, ReadOptions(**options))
        plan = CorpusSources([], [], [], found, [], self.scratch).plan(ReadOptions(**options))
        log = ReadLog()
        log.add(plan.log)
        return Result(plan, [d for shard in plan.shards for d in shard.documents(log)], log)

    def of(self, name, content, **options):
        return self.read(self.write(name, content), **options)

    def refusal(self, name, content, **options):
        with pytest.raises(InputError) as caught:
            self.of(name, content, **options)
        assert name in str(caught.value)
        return str(caught.value)


@pytest.fixture
def files(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Files(folder, tmp_path / "scratch")


@pytest.fixture
def small_sizes(monkeypatch):
    """Makes a few kilobytes go the way of a few dozen megabytes."""
    sizes = {"CHUNK": 256, "SAMPLE": 1024, "SECTION": 512, "SHARD": 2048, "LONG_TEXT": 4096}
    for name, size in (sizes | {"LINE": 32768, "IN_MEMORY": 65536}).items():
        monkeypatch.setattr(limits, f"{name}_BYTES", size)


@pytest.fixture
def read(tmp_path):
    """Read one record, or a file's text, as the conversations that `bill` replays."""

    def chats(content, name="log.jsonl", **options):
        if content is not None:
            text = content if isinstance(content, str) else json.dumps(content) + "\n"
            (tmp_path / name).write_text(text, encoding="utf-8")
        found = find_files([CorpusPath(str(tmp_path / name))], tmp_path)
        plan = plan_shards(found, ConversationOptions(**options))
        documents = [d for shard in plan.shards for d in shard.documents(plan.log)]
        chats.notes = plan.log.notes()
        return [json.loads(document.text) for document in documents]

    return chats
