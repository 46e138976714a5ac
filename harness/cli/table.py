"""Every command, in the order of `harness --help`. Its flags come from its job's options."""

from collections.abc import Callable
from typing import Any, NamedTuple

from harness.cli.pipes import corpus_from_pipe, paths_from_pipe, text_from_pipe


class Command(NamedTuple):
    """One command. Only the job that runs is imported, so that each command starts fast."""

    job: str
    """Its function under `harness`, as `module:name`."""
    summary: str
    examples: tuple[str, ...]
    use_pipe: Callable[[dict[str, Any]], None] | None = None
    """Changes the job's keywords, where standard input can stand in for one."""
    other_job: tuple[str, str] | None = None
    """A flag, and the job that runs in place of the first when that flag is given."""


GROUPS = {
    "Count and price": {
        "count": Command(
            "commands.count.job:count",
            "Count the tokens of a pipe, some files or a repository.",
            (
                "< prompt.txt",
                ". --model gpt-5 --model claude-sonnet-4-5",
                "prompts/*.md --max-each 2000",
            ),
            use_pipe=paths_from_pipe,
        ),
        "cost": Command(
            "commands.cost:cost",
            "Count what your text costs: tokens, money, fit and loss.",
            (
                "docs/ --model gpt-4o",
                "--corpus chats.jsonl -t hf:my-model/ --price 0.2 --context 32768",
                "--corpus ntrex --languages all --out report/",
            ),
            use_pipe=corpus_from_pipe,
        ),
        "bill": Command(
            "commands.bill.job:bill",
            "Say what a log's calls cost, and what other models would.",
            (
                "transcripts/ --since 2026-11-01 --by day",
                "chats.jsonl --model gpt-5 --model claude-sonnet-4-5 --per-month 50k",
                "docs/ --system prompt.txt --output-tokens 300 --model gpt-5-mini",
                "sft.jsonl -t my-model/ --once --context 4096",
            ),
            use_pipe=corpus_from_pipe,
        ),
        "models": Command(
            "commands.models:models",
            "List the production tokenizers, and models with their prices.",
            ("", "qwen3"),
        ),
    },
    "Compare and examine tokenizers": {
        "compare": Command(
            "commands.compare:compare",
            "Train or load tokenizers, and compare them on held-out text.",
            (
                "",
                "--corpus zh_wiki --out report/",
                "--corpus ko=docs/ -t local -t hf --vocab-size 8000",
            ),
        ),
        "explain": Command(
            "commands.explain.job:explain",
            "Show why a string costs what it does.",
            (
                "'회의실 예약' -t claude-3 -t gpt-5",
                "--file prompt.txt",
                "lowest -t hf:openai-community/gpt2 --show-merges",
            ),
            use_pipe=text_from_pipe,
        ),
        "serve": Command(
            "cli.serve:serve",
            "Open a page that shows the tokens of what you type.",
            ("", "--model gpt-5 --model claude-sonnet-4-5", "-t tok/ -t qwen3-ko/ -t qwen3"),
        ),
        "inspect": Command(
            "commands.inspect.job:inspect",
            "Say what is wrong with a tokenizer. It needs no corpus.",
            ("qwen3", "tok/ --corpus ko_wiki --strict", r"llama-3 --find '\p{Hangul}{4}'"),
        ),
        "diff": Command(
            "commands.diff.job:diff",
            "Say what differs between two tokenizers.",
            ("tiktoken:cl100k_base tiktoken:o200k_base", "base/ extended/ --corpus ko_wiki"),
        ),
    },
    "Make and use a vocabulary": {
        "train": Command(
            "commands.train.job:train_to",
            "Train one tokenizer, and save it in its library's own format.",
            (
                "-t local --corpus ko_wiki --out ko/ --export tiktoken,hf",
                "-t hf --corpus docs/ --eos '<|im_end|>' --chat-template chatml --out tok/",
            ),
        ),
        "extend": Command(
            "commands.adapt.extend:extend",
            "Add tokens for your language to a model's vocabulary.",
            (
                "-t gemma-3 --corpus ko_wiki --add 2000 --out gemma-ko/",
                "-t my-model/ --corpus docs/ --add 8k --script Hangul --dim 768 --out extended/",
            ),
        ),
        "trim": Command(
            "commands.adapt.trim:trim",
            "Remove the tokens that your languages do not need.",
            (
                "-t qwen3 --corpus ko_wiki --corpus en_wiki --out qwen3-ko-en/",
                "-t my-model/ --corpus docs/ --vocab-size 64k --dim 768 --out trimmed/",
            ),
        ),
        "sweep": Command(
            "commands.sweep.job:sweep",
            "Try several vocabulary sizes, and recommend one.",
            (
                "--corpus ko_wiki --vocab-sizes 384,512,1024,6400",
                "--corpus ko_wiki --dim 768 --body-params 59M --out sweep/",
            ),
        ),
        "probe": Command(
            "commands.probe:probe",
            "Find the vocabulary sizes that each trainer can reach.",
            ("--corpus ko_wiki", "--corpus notes.txt --split none -t sentencepiece"),
        ),
        "encode": Command(
            "cli.codec:encode",
            "Turn text into ids, or with --corpus a corpus into shards.",
            (
                "-t tiktoken:o200k_base 'hello world'",
                "-t ko/ --file notes.txt | harness decode -t ko/",
                "-t ko/ --corpus docs/ --shuffle --out shards/",
            ),
            other_job=("--corpus", "commands.encode.job:encode_to"),
        ),
        "decode": Command(
            "cli.codec:decode",
            "Turn ids back into text. No newline is added to a pipe.",
            ("-t tiktoken:o200k_base 24912 2375",),
        ),
        "bpb": Command(
            "commands.bpb:bpb",
            "Convert a model's loss per token to bits per byte.",
            ("--corpus val.txt -t small/ --loss 2.3 -t large/ --loss 2.9",),
        ),
    },
    "Learn and check": {
        "trace": Command(
            "commands.trace_job:trace",
            "Work a BPE round by round, as you would by hand.",
            (
                "aaabdaaabac --merges 3 --encode aab",
                "--words low:5,lower:2,newest:6,widest:3 --merges 9",
            ),
        ),
        "check": Command(
            "commands.check.job:check",
            "Check expected traces or a saved report. Exits 1 if it fails.",
            ("", "homework.json", "--baseline report.json --tolerance 0.01"),
            other_job=("--baseline", "commands.baseline:check_baseline"),
        ),
    },
    "See what is available": {
        "corpora": Command(
            "commands.listing:list_corpora",
            "List the named corpora, with their credits.",
            ("", "ntrex"),
        ),
        "tokenizers": Command(
            "commands.listing:list_tokenizers",
            "List the kinds of tokenizer, and their options.",
            ("--format json",),
        ),
        "cache": Command(
            "commands.cache:cache",
            "Show where the cache is and what it holds, or clear it.",
            ("", "--clear"),
        ),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
