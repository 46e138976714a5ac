import functools
import gc
import os

import pytest
from harness.adapters import model_config
from huggingface_hub import constants
from hypothesis import HealthCheck, settings

from harness.bpe.compiled import CompiledEngine
from harness.catalog.kinds import adapter
from harness.workers import engine_choice
from harness.workers.loaded import KEPT
from harness.workers.process import MALLOC_TUNABLES
from tests.outside import SHARED, missing

SOURCES = ("HARNESS_CACHE", "HARNESS_MIRROR", "TIKTOKEN_", "HF_", "HTTPS_")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A slow download is no fault of the code. Tests of the timeout set their own.
os.environ.setdefault("HARNESS_TIMEOUT", "120")
# The tests' processes are set up as the command's own workers are, which makes them quicker.
os.environ.setdefault("GLIBC_TUNABLES", MALLOC_TUNABLES)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(100_000)
if SHARED.exists():
    os.environ.setdefault("HARNESS_MIRROR", str(SHARED / "mirror"))
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(SHARED / "tiktoken"))


@pytest.fixture(scope="module")
def browser():
    from tools.browser import CHROMIUM, chromium

    if not CHROMIUM:
        missing("chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def published_tokenizers_load_once():
    """Loading takes longer than most tests do, and published files never change."""
    published = (str(SHARED), constants.HF_HUB_CACHE)

    def sharing(load):
        @functools.lru_cache(maxsize=8)
        def shared_load(adapter, spec, options, environment):
            return load(adapter, spec)

        def load_once(adapter, spec):
            source = str(spec.source)
            if os.path.exists(source) and not source.startswith(published):
                return load(adapter, spec)
            return shared_load(adapter, spec, tuple(spec.options.items()), sources_in_use())

        return load_once

    with pytest.MonkeyPatch.context() as patch:
        for kind in ("tiktoken", "hf", "sentencepiece", "gguf"):
            adapter_class = type(adapter(kind))
            patch.setattr(adapter_class, "load", sharing(adapter_class.load))
        yield


@pytest.fixture(scope="session", autouse=True)
def the_hub_is_asked_once_for_each_config():
    """The hub's cache does not remember that a mirror lacks a file, and each request is slow."""
    ask = model_config.optional_hub_file

    @functools.cache
    def ask_once(sources, *file):
        return ask(*file)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            model_config, "optional_hub_file", lambda *file: ask_once(sources_in_use(), *file)
        )
        yield


def sources_in_use():
    """A test that points the harness at other files or servers shares nothing with the rest."""
    variables = [item for item in os.environ.items() if item[0].startswith(SOURCES)]
    return (constants.ENDPOINT, constants.HF_HUB_CACHE, *variables)


@pytest.fixture
def small_is_bulk(monkeypatch):
    """Any text of a kilobyte repays compiling an engine."""
    monkeypatch.setattr(engine_choice, "BULK_BYTES", 1000)
    monkeypatch.setattr(engine_choice, "_repays_compiling", lambda key, seconds: True)


@pytest.fixture
def new_machine(tmp_path, monkeypatch):
    """An empty cache, and no tokenizer that is still loaded."""
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "new-cache"))
    monkeypatch.setattr(KEPT, "most", 0)
    monkeypatch.setattr(KEPT, "_values", {})
    return tmp_path / "new-cache"


@pytest.fixture
def break_the_engine(monkeypatch):
    """Call it to have the engine give wrong ids from then on."""
    roundtrip = CompiledEngine.roundtrip

    def wrong(*given, **options):
        ids, lengths, decoded = roundtrip(*given, **options)
        return ids ^ 1, lengths, decoded

    return lambda: monkeypatch.setattr(CompiledEngine, "roundtrip", wrong)
