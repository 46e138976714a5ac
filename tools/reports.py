"""Write the published reports; with --check, compute them again and fail on any difference."""

import argparse
import contextlib
import difflib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import harness
from harness.base.files import replace_files
from harness.catalog.production import production_tokenizers
from harness.study.record import CorpusResult
from tools.accuracy import accuracy_files
from tools.health import health_files

PUBLISHED = Path(__file__).resolve().parents[1] / "reports"
ACCURACY = "accuracy"
PRICE_DATE = "2026-12-01"
# These are no single command's result, and write their own files.
COMPOSED = {ACCURACY: accuracy_files, "health": health_files}
PRETRAINED = [
    "tiktoken:r50k_base",
    "tiktoken:p50k_base",
    "tiktoken:cl100k_base",
    "tiktoken:o200k_base",
    "hf:openai-community/gpt2",
    "hf:HuggingFaceTB/SmolLM2-135M-Instruct",
    "hf:FacebookAI/xlm-roberta-base",
    "hf:google-bert/bert-base-multilingual-cased",
    "hf:google-t5/t5-small",
    "hf:sentence-transformers/all-MiniLM-L6-v2",
]
METHODS = [
    "local",
    "local,damping=0.5",
    "local,method=multiword",
    "local,method=fewest",
    "local,balance=parity",
    "local,method=multiword,balance=parity",
]


def korean_sweep() -> CorpusResult:
    minimind = os.environ.get("MINIMIND")
    if not minimind:
        sys.exit("Set MINIMIND to a folder with the tokenizer.json of jingyaogong/minimind.")
    # Under a fixed name, so that the report holds no path of the machine that made it.
    shutil.copytree(minimind, "minimind", copy_function=shutil.copyfile)
    return harness.sweep(
        "ko_wiki",
        ["local", "hf", "sentencepiece", "hf:minimind"],
        vocab_sizes=[384, 512, 1024, 2560, 6400, 12_800, 25_600],
        dim=768,
        body_params=59_000_000,
        max_embedding_share=0.1,
    )


REPORTS: dict[str, Callable[[], CorpusResult]] = {
    "zh_wiki": lambda: harness.compare("zh_wiki"),
    "wiki": lambda: harness.compare("wiki"),
    "production": lambda: harness.cost(
        "ntrex",
        models=[e.example for e in production_tokenizers().values() if e.example and e.tested],
        languages="en,zh-Hans,zh-Hant,ko,ja",
        price_date=PRICE_DATE,
    ),
    "cost-cjk": lambda: harness.cost("ntrex", PRETRAINED, languages="en,zh-Hans,zh-Hant,ko,ja"),
    "cost-all-languages": lambda: harness.cost(
        "ntrex", "production", languages="all", price_date=PRICE_DATE
    ),
    "better-vocabularies": lambda: harness.compare("wiki", METHODS, vocab_size=16_000, on="test"),
    "ko-sweep": korean_sweep,
    "limits-ko_wiki": lambda: harness.probe("ko_wiki"),
    "limits-zh_wiki": lambda: harness.probe("zh_wiki"),
}


def computed(name: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        if name in COMPOSED:
            return COMPOSED[name]()
        result = REPORTS[name]()
        faults = [row["error"] for row in result.to_dict()["tokenizers"] if row["error"]]
        faults += [note for note in result.notes if note.startswith("No premium")]
        if faults:
            sys.exit(f"{name} is incomplete: {faults[0]}")
        paths = [path for path in result.save("out") if path.suffix != ".html"]
        return {path.name: path.read_text(encoding="utf-8") for path in paths}


def differences(folder: Path, files: dict[str, str]) -> list[str]:
    """Charts are drawn from the same figures, and their layout may vary with the platform."""
    kept = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*")}
    if kept.keys() != files.keys():
        return [f"{folder} holds {sorted(kept)}, not {sorted(files)}"]
    lines = []
    for name in ("report.json", "report.md"):
        diff = difflib.unified_diff(kept[name].split("\n"), files[name].split("\n"), name, n=0)
        lines += [line[:200] for line in islice(diff, 12)]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join([*REPORTS, *COMPOSED]))
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    os.environ.setdefault("HARNESS_TIMEOUT", "120")
    stale = []
    for name in options.names or [*REPORTS, *COMPOSED]:
        print(f"reports/{name}", flush=True)
        files = computed(name)
        folder = PUBLISHED / name
        if not options.check:
            shutil.rmtree(folder, ignore_errors=True)
            replace_files(folder, {file: text.encode() for file, text in files.items()})
            if name == ACCURACY:
                # Each row of a bill shows its error, so the package has a copy.
                shutil.copyfile(folder / "report.json", PUBLISHED.parent / "corpora/accuracy.json")
            continue
        found = differences(folder, files)
        if found:
            print("\n".join(found))
            stale.append(name)
    if stale:
        sys.exit(f"Stale: {', '.join(stale)}. If the change is meant, run `make reports`.")


if __name__ == "__main__":
    main()
