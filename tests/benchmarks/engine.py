"""The local BPE against its peers.

Each measurement is a fresh process. Reading the text and importing a library are not timed.
The engine's start-up, which loads the kernels, is timed apart from its training.
Encoders first run once on a little training text, since some set themselves up on first use.
"""

import base64
import pickle
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness.bpe import store
from harness.bpe.engine import train
from harness.bpe.settings import Settings
from harness.corpus.named import named_documents
from tests.benchmarks.timing import Row, Timing, in_turns, time_snippet

SIZES = {"zh_wiki": 16_000, "ntrex": 32_000}

LOCAL = """
from harness.bpe import store
from harness.bpe.engine import Encoder, train
from harness.bpe.model import Settings
"""
START_UP = LOCAL + "train(['warm'], 300, Settings())\n"
TRAINERS = {
    "local": (START_UP, "train(texts, size, Settings())"),
    "SentencePiece": (
        "import io, sentencepiece",
        """sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=io.BytesIO(), vocab_size=size,
            model_type="bpe", normalization_rule_name="identity", remove_extra_whitespaces=False,
            add_dummy_prefix=False, byte_fallback=True, character_coverage=1.0,
            max_sentence_length=1 << 30, allow_whitespace_only_pieces=True, minloglevel=2)""",
    ),
    "rustbpe": (
        "import rustbpe; from harness.bpe.patterns import PATTERNS",
        "rustbpe.Tokenizer().train_from_iterator(iter(texts), size, pattern=PATTERNS['gpt2'])",
    ),
    "gigatoken": (
        "import gigatoken",
        r"gigatoken.train_bpe(b'\0'.join(map(str.encode, texts)), size, [], separator=b'\0')",
    ),
    "HF": (
        """
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
tokenizer = Tokenizer(models.BPE())
tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
""",
        """tokenizer.train_from_iterator(texts, trainers.BpeTrainer(
            vocab_size=size, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False))""",
    ),
}

TIKTOKEN = """
import os, tiktoken
from harness.bpe import store
from harness.bpe.patterns import PATTERNS
ranks = {token: id for id, token in enumerate(store.load(folder).tokens)}
encoder = tiktoken.Encoding("same", pat_str=PATTERNS["gpt2"], mergeable_ranks=ranks,
                            special_tokens={})
"""
ENCODERS = {
    "local": (LOCAL + "encoder = Encoder(store.load(folder))", "ids = encoder.encode_batch(texts)"),
    "tiktoken's loop": (TIKTOKEN, "ids = [encoder.encode_ordinary(text) for text in texts]"),
    "tiktoken's batch": (
        TIKTOKEN,
        "ids = encoder.encode_ordinary_batch(texts, num_threads=os.cpu_count())",
    ),
    "gigatoken": (
        "import gigatoken; encoder = gigatoken.Tokenizer.from_tiktoken(folder + '/ranks', 'gpt2')",
        "ids = encoder.encode_batch_list(texts)",
    ),
}

RUNS = {
    "one letter": "'a' * size",
    "random letters": "''.join(choices('abcdefghijklmnopqrstuvwxyz', k=size))",
    "one Han character": "'猫' * (size // 3)",
    "random Han characters": "''.join(map(chr, choices(range(0x4E00, 0x5E00), k=size // 3)))",
    "spaces": "' ' * size",
    "random whitespace": r"''.join(choices(' \t\n', k=size))",
}
RUN_SETUP = """
import random
choices = random.Random(0).choices
text = {run}
Encoder(train(["warm"], 300, Settings())).encode("warm")
"""
# Ten times the text in linear time is 10, and in quadratic time 100. The larger run no longer
# fits the processor's caches, which costs up to about twice as much for each byte.
NEAR_LINEAR = 25

MOST_TIMES_HF = {"multiword": 1, "fewest": 3}
METHOD_SETUP = """
from harness.catalog.kinds import adapter
from harness.catalog.specs import parse_spec
from harness.corpus.named import named_documents
from harness.corpus.training_text import training_texts
local, spec = adapter("local"), parse_spec("local,method={method}")
local.train(spec, ["a short text, a short text to warm up on"], 260, ())
texts, _ = training_texts({documents})
"""


def training_rows(folder: Path, repeats: int) -> Iterator[Row]:
    starts = _race({"local": ("", START_UP), "import numba": ("", "import numba")}, "", repeats)
    ratio = starts["local"].seconds / starts["import numba"].seconds
    yield Row(
        "the engine's start-up / importing numba", ratio, _listed(starts, "{0.seconds:.2f} s")
    )
    for corpus, size in SIZES.items():
        setup = _given(folder, _texts(corpus)) + f"size = {size}\n"
        peers = _race(TRAINERS, setup, repeats)
        local = peers.pop("local")
        name = f"training on {corpus} at {size:,}"
        fastest = min(peer.seconds for peer in peers.values())
        seconds = _listed({"local": local, **peers}, "{0.seconds:.2f} s")
        yield Row(f"{name}: speed / fastest peer's", fastest / local.seconds, seconds, at_least=1.5)
        if corpus == "ntrex":
            ratio = local.peak_bytes / min(peer.peak_bytes for peer in peers.values())
            memory = _listed({"local": local, **peers}, "{0.peak_mb:,.0f} MB")
            yield Row(f"{name}: memory / leanest peer's", ratio, memory, at_most=1)


def encoding_rows(folder: Path, repeats: int) -> Iterator[Row]:
    for corpus, size in SIZES.items():
        texts = _texts(corpus)
        # ntrex has 1,997 lines in each language: train on the first half of each, not on
        # neighbouring lines of the same articles.
        period = 1997 if corpus == "ntrex" else 400
        seen = [text for at, text in enumerate(texts) if at % period < period // 2]
        unseen = [text for at, text in enumerate(texts) if at % period >= period // 2]
        model = train(seen, size, Settings())
        store.save(model, folder)
        ranks = (
            b"%s %d\n" % (base64.b64encode(token), id) for id, token in enumerate(model.tokens)
        )
        (folder / "ranks").write_bytes(b"".join(ranks))
        warmed = {
            name: (f"{setup}\nunseen, texts = texts, {seen[:8]!r}\n{run}\ntexts = unseen", run)
            for name, (setup, run) in ENCODERS.items()
        }
        timings = _race(warmed, _given(folder, unseen), repeats)
        local, gigatoken = timings["local"].seconds, timings.pop("gigatoken").seconds
        tiktoken = min(timing.seconds for name, timing in timings.items() if name != "local")
        name = f"encode_batch on {len(''.join(unseen).encode()) / 1e6:.0f} MB of unseen {corpus}"
        seconds = _listed(timings, "{0.seconds:.3f} s")
        yield Row(f"{name}: speed / tiktoken's", tiktoken / local, seconds, at_least=2)
        yield Row(f"{name}: speed / gigatoken's", gigatoken / local, f"gigatoken {gigatoken:.3f} s")


def unbroken_rows(folder: Path, repeats: int) -> Iterator[Row]:
    training = "model = train([text], 2000, Settings())"
    jobs = {
        "training": ("", training),
        "encoding": (f"{training}; encoder = Encoder(model)", "encoder.encode_flat([text])"),
    }
    for name, run in RUNS.items():
        setup = RUN_SETUP.format(run=run)
        small, large = (
            _race(jobs, f"{LOCAL}size = {size}{setup}", repeats) for size in (10**6, 10**7)
        )
        for job in jobs:
            yield Row(
                f"{job} on a run of {name}: 10 MB / 1 MB",
                large[job].seconds / small[job].seconds,
                f"{large[job].seconds:.2f} s, {small[job].seconds:.3f} s",
                at_most=NEAR_LINEAR,
            )


def method_rows(folder: Path, repeats: int) -> Iterator[Row]:
    def runner(method: str, documents: str) -> tuple[str, str]:
        setup = METHOD_SETUP.format(method=method, documents=documents)
        return setup, "local.train(spec, texts, size, ())"

    runners = {name: runner(name, "named_documents('zh_wiki')") for name in MOST_TIMES_HF}
    shared = _given(folder, _texts("zh_wiki")) + "size = 16_000\n"
    timings = _race({**runners, "HF": TRAINERS["HF"]}, shared, repeats)
    for name, most in MOST_TIMES_HF.items():
        ratio, seconds = timings[name].seconds / timings["HF"].seconds, "{0.seconds:.1f} s"
        yield Row(f"{name} on zh_wiki: time / HF's", ratio, _listed(timings, seconds), at_most=most)
        runners = {
            part: runner(name, f"named_documents('ntrex', ['all'])[::{step}]")
            for part, step in (("all", 1), ("a tenth", 10))
        }
        found = _race(runners, "size = 32_000\n", repeats)
        ratio = found["all"].seconds / found["a tenth"].seconds
        yield Row(f"{name} on ntrex: all / a tenth", ratio, _listed(found, seconds), at_most=12)
        yield Row(f"{name} on ntrex: memory / 3 GB", found["all"].peak_bytes / 3e9, at_most=1)


PARTS = {
    "methods": method_rows,
    "training": training_rows,
    "encoding": encoding_rows,
    "unbroken": unbroken_rows,
}


def _texts(corpus: str) -> list[str]:
    return [document.text for document in named_documents(corpus, ["all"])]


def _given(folder: Path, texts: list[str]) -> str:
    """Code that gives a fresh process `texts` and `folder`."""
    (folder / "texts").write_bytes(pickle.dumps(texts))
    return (
        f"import pickle; folder = {str(folder)!r}\n"
        "with open(folder + '/texts', 'rb') as file: texts = pickle.load(file)\n"
    )


def _race(runners: dict[str, tuple[str, str]], shared: str, repeats: int) -> dict[str, Timing]:
    measures = (partial(time_snippet, shared + setup, work) for setup, work in runners.values())
    return dict(zip(runners, in_turns(repeats, *measures), strict=True))


def _listed(timings: dict[str, Timing], form: str) -> str:
    return "; ".join(f"{name} {form.format(timing)}" for name, timing in timings.items())
