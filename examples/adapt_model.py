"""Fit a model's weights to the folder that `harness trim` or `harness extend` wrote.

    python examples/adapt_model.py HuggingFaceTB/SmolLM2-135M-Instruct smol-small/ small-model/
    python examples/adapt_model.py HuggingFaceTB/SmolLM2-135M-Instruct smol-ko/ ko-model/ \\
        --corpus ko_wiki

It cuts or grows the embeddings, the output layer and its bias, and saves the model with its new
tokenizer. With --corpus, it then trains the rows of an extension's new tokens, and nothing else.
It needs PyTorch, reads only safetensors weights, and uses a GPU if there is one.
"""

import argparse
import json
import math
import shutil
import sys
import tempfile
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

import harness

WINDOW, WINDOWS_A_BATCH = 128, 2
LEARNING_RATE = 0.04
"""As a share of the standard deviation of the weights, which differs a lot between models."""
MEASURED_BYTES, MEASURED_CHARACTERS_A_TEXT = 20_000, 300
ID_SETTINGS = ("_token_id", "_token_ids", "_token_index", "suppress_tokens", "bad_words_ids")
REMAKE = "Make the folder again, with this model as -t."


def load_model(name: str) -> PreTrainedModel:
    """Load the class that the model was saved from, so that it keeps whatever head it has."""
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    (class_name, *_) = config.architectures or ["AutoModel"]
    model_class = getattr(transformers, class_name, transformers.AutoModel)
    return model_class.from_pretrained(name, use_safetensors=True, trust_remote_code=False)


def read_folder(folder: Path) -> tuple[list[int], dict[int, list[int]]]:
    """Give the old id of each token that stays, and the old ids that spell each new one."""
    if (folder / "kept_ids.json").is_file():
        return json.loads((folder / "kept_ids.json").read_bytes())["kept_ids"], {}
    if not (folder / "new_tokens.json").is_file():
        raise ValueError(
            "it has no kept_ids.json or new_tokens.json. Run `trim` or `extend` first."
        )
    listed = json.loads((folder / "new_tokens.json").read_bytes())["new_tokens"]
    spellings = {int(id): old_ids for id, old_ids in listed.items()}
    return list(range(min(spellings))), spellings


def require_same_base(
    old: PreTrainedTokenizerBase, new: PreTrainedTokenizerBase, kept_ids: list[int]
) -> None:
    """Refuse a folder that was made from another model's tokenizer."""
    old_tokens = {id: token for token, id in old.get_vocab().items()}
    added = new.added_tokens_decoder  # A maker may rename these from one model to the next.
    for token, id in new.get_vocab().items():
        if id >= len(kept_ids) or id in added:
            continue
        if old_tokens.get(kept_ids[id]) != token:
            raise ValueError(f"the model's token {kept_ids[id]} is not {token!r}. {REMAKE}")


def move_rows(model: PreTrainedModel, kept_ids: list[int], spellings: dict[int, list[int]]) -> None:
    """Rebuild each tensor that has a row for every token. A new row is the mean of its parts."""
    old_size = model.get_input_embeddings().num_embeddings
    weights = model.state_dict()
    for name, tensor in weights.items():
        if old_size in tensor.shape:
            axis = tensor.shape.index(old_size)
            rows = tensor.movedim(axis, 0)
            # A tokenizer may have a few tokens past the model's last row, as Gemma 3 1B's has.
            kept = rows[[min(id, old_size - 1) for id in kept_ids]]
            # A letter that the old tokenizer dropped has no parts.
            new = [rows[old_ids or kept_ids[:1]].mean(0, True) for old_ids in spellings.values()]
            weights[name] = torch.cat([kept, *new]).movedim(0, axis)
    model.resize_token_embeddings(len(kept_ids) + len(spellings), mean_resizing=False)
    model.load_state_dict(weights)


def renumber(config: Any, new_ids: dict[int, int]) -> None:
    """Correct each token id in a config, and in the configs inside it."""
    for name, value in list(vars(config).items()):
        if isinstance(value, transformers.PreTrainedConfig):
            renumber(value, new_ids)
        elif name.endswith(ID_SETTINGS) and value is not None:
            if isinstance(value, int) and value >= 0 and value not in new_ids:
                raise ValueError(f"it lacks the model's {name}, {value}. {REMAKE}")
            setattr(config, name, renumbered(value, new_ids))


def renumbered(ids: Any, new_ids: dict[int, int]) -> Any:
    """Renumber an id or a list of them. A list loses the tokens and phrases that are gone."""
    if isinstance(ids, int):
        return new_ids.get(ids, ids)
    kept = [entry for entry in ids if new_ids.keys() >= set(np.ravel(entry).tolist())]
    return [renumbered(entry, new_ids) for entry in kept]


def read_corpus(folder: Path, corpus: list[str]) -> tuple[Tensor, list[str]]:
    """Split the corpus as the harness did. Give the train ids, and a sample of the val texts."""
    seed = json.loads((folder / "training.json").read_bytes())["settings"]["seed"]
    parts: dict[str, list[int]] = {"train": [], "val": [], "test": []}
    with tempfile.TemporaryDirectory() as shards:
        record = harness.encode_to(shards, folder, corpus, seed=seed, shuffle=True).to_dict()
        for file in record["files"]:
            parts[file["part"]] += np.fromfile(Path(shards, file["path"]), record["dtype"]).tolist()
    tokenizer = harness.load(folder)
    texts: list[str] = []
    for is_end, ids in groupby(parts["val"], lambda id: id == record["eos_id"]):
        if not is_end and len("".join(texts).encode()) < MEASURED_BYTES:
            texts.append(tokenizer.decode(list(ids))[:MEASURED_CHARACTERS_A_TEXT])
    if not texts:
        raise ValueError("the corpus is too small to have a val part. Give more text.")
    return torch.tensor(parts["train"]), texts


def start_id(tokenizer: PreTrainedTokenizerBase) -> int:
    """A text follows the BOS or, for a model that has none, the end of another text."""
    return tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id


@torch.no_grad()
def bits_per_byte(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, texts: list[str]
) -> float:
    nats = 0.0
    for text in texts:
        ids = tokenizer.encode(text, add_special_tokens=False)
        inputs = torch.tensor([[start_id(tokenizer), *ids]], device=model.device)
        nats += model(inputs, labels=inputs).loss.item() * len(ids)
    return nats / math.log(2) / len("".join(texts).encode())


def train_new_rows(
    model: PreTrainedModel, ids: Tensor, start: int, first_new_id: int, steps: int
) -> None:
    """Train on random windows. Adam leaves a row as it is while that row's gradient is zero."""
    model.requires_grad_(False)
    layers = (model.get_input_embeddings(), model.get_output_embeddings())
    tables = list({table for layer in layers for table in layer.parameters()})
    for table in tables:
        table.requires_grad_(True)
    groups = [{"params": [table], "lr": LEARNING_RATE * table.std().item()} for table in tables]
    optimizer = torch.optim.Adam(groups)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    windows = ids.unfold(0, min(WINDOW, len(ids)), 1)
    for step in range(1, steps + 1):
        batch = windows[torch.randint(len(windows), (WINDOWS_A_BATCH,))]
        batch = functional.pad(batch, (1, 0), value=start).to(model.device)
        loss = model(batch, labels=batch).loss
        loss.backward()
        for table in tables:
            table.grad[:first_new_id] = 0
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % 20 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.2f}", file=sys.stderr)


def save(model: PreTrainedModel, folder: Path, old: PreTrainedTokenizerBase, out: Path) -> None:
    """Write the model and the folder's tokenizer. `out` appears only once it is complete."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        staging = shutil.copytree(folder, Path(scratch, "model"))
        model.save_pretrained(staging)
        # A production tokenizer such as gemma-3 comes without its models' chat template.
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        if isinstance(old.chat_template, str) and "chat_template" not in config:
            (staging / "chat_template.jinja").write_text(old.chat_template, encoding="utf-8")
        staging.rename(out)


def adapt(name: str, folder: Path, out: Path, corpus: list[str] | None, steps: int) -> None:
    kept_ids, spellings = read_folder(folder)
    old = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    new = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    require_same_base(old, new, kept_ids)
    model = load_model(name)
    stored_dtype, parameters_before = model.dtype, model.num_parameters()
    if corpus:
        if not model.can_generate() or model.config.is_encoder_decoder:
            raise ValueError("--corpus needs a causal language model. Leave it out.")
        train_ids, texts = read_corpus(folder, corpus)
        model.to("cuda" if torch.cuda.is_available() else "cpu", torch.float32)
        print(f"Bits per byte on {len(''.join(texts).encode()):,} bytes of val")
        print(f"{bits_per_byte(model, old, texts):.3f} with the old vocabulary")

    new_ids = {old_id: new_id for new_id, old_id in enumerate(kept_ids)}
    renumber(model.config, new_ids)
    if model.can_generate():
        renumber(model.generation_config, new_ids)
    move_rows(model, kept_ids, spellings)

    if corpus:
        print(f"{bits_per_byte(model, new, texts):.3f} with the new one")
    if corpus and spellings and steps:
        train_new_rows(model, train_ids, start_id(new), len(kept_ids), steps)
        print(f"{bits_per_byte(model, new, texts):.3f} after {steps:,} steps of training")
    save(model.to(stored_dtype), folder, old, out)
    print(f"Saved {out}, with {model.num_parameters():,} parameters. It had {parameters_before:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a hub name or a model's folder")
    parser.add_argument("folder", type=Path, help="what `harness trim` or `harness extend` wrote")
    parser.add_argument("out", type=Path, help="a new folder for the model")
    parser.add_argument("--corpus", action="append", help="measure on it, and train new tokens")
    parser.add_argument("--steps", type=int, default=150, help="of training; default 150")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.out.exists():
        sys.exit(f"{options.out} already exists. Name a new folder.")
    torch.manual_seed(options.seed)
    try:
        adapt(options.model, options.folder, options.out, options.corpus, options.steps)
    except (OSError, ValueError, harness.HarnessError) as error:
        sys.exit(f"Cannot fit {options.model} to {options.folder}: {error}")


if __name__ == "__main__":
    main()
