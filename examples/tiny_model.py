"""Train a tiny language model on the harness's shards, and print its held-out bits per byte.

    harness train -t local --corpus ko_wiki --vocab-size 4096 --eos '<|end|>' --out tok/
    harness encode -t tok/ --corpus ko_wiki --out shards/
    python examples/tiny_model.py shards/

It needs PyTorch 2.9 or newer, and uses a GPU if there is one. Lower is better, and figures compare
only between lossless tokenizers on the same corpus and split. A model this small shows a gross
mismatch between a vocabulary and a text. It cannot rank two that are within about 2%.
"""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import harness

LAYERS, WIDTH, HEAD_WIDTH = 2, 96, 32
# Windows are measured in bytes, so that every tokenizer sees the same text at each step.
WINDOW_BYTES, WINDOWS_A_BATCH = 256, 16
WARM_UP, DECAY = 0.05, 0.6
"""The shares of the steps over which the learning rate rises, and falls."""
IGNORED = -100


def norm(x: Tensor) -> Tensor:
    return functional.layer_norm(x, (WIDTH,))


def rotated(x: Tensor) -> Tensor:
    """Apply rotary position embeddings (RoPE)."""
    speeds = 10_000 ** -(torch.arange(0, HEAD_WIDTH, 2, device=x.device) / HEAD_WIDTH)
    angles = torch.arange(x.shape[-2], device=x.device)[:, None] * speeds
    cos, sin, (a, b) = angles.cos(), angles.sin(), x.chunk(2, dim=-1)
    return torch.cat((a * cos - b * sin, a * sin + b * cos), dim=-1)


class Block(nn.Module):
    """Causal attention, then an MLP. Both start by adding nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(norm(x)).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(rotated(q), rotated(k), v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.down(functional.silu(self.up(norm(x))))


class Model(nn.Module):
    """A transformer that starts by predicting each token as often as the train text has it."""

    def __init__(self, counts: np.ndarray) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(counts), WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)))
        self.head = nn.Linear(WIDTH, len(counts))
        nn.init.zeros_(self.head.weight)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.head.bias.data = torch.tensor((counts + 1) / (counts + 1).sum()).log().float()

    def forward(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Return the loss of each target that counts, in nats."""
        counted = targets != IGNORED
        states = norm(self.blocks(self.embedding(inputs)))[counted]
        return functional.cross_entropy(self.head(states), targets[counted], reduction="none")


def read_part(folder: Path, record: dict, part: str) -> np.ndarray:
    """Read one part of the shards. An end token goes first, for the first token to follow."""
    dtype = np.dtype(record["dtype"]).newbyteorder("<")
    paths = [folder / file["path"] for file in record["files"] if file["part"] == part]
    if not paths or record["eos_id"] is None:
        sys.exit(f"{folder} lacks a {part} part or an end token. Leave out --split and --eos none.")
    return np.concatenate([[record["eos_id"]], *(np.fromfile(path, dtype) for path in paths)])


def windows_of(ids: np.ndarray, token_sizes: np.ndarray) -> list[Tensor]:
    """Cut ids at the tokens nearest to every WINDOW_BYTES. Neighbours share one token."""
    ends = token_sizes[ids].cumsum()
    cuts = np.searchsorted(ends, np.arange(0, ends[-1], WINDOW_BYTES))
    cuts = np.unique([*cuts, len(ids) - 1])
    return [torch.from_numpy(ids[start : end + 1]) for start, end in pairwise(cuts)]


def batches(windows: list[Tensor], device: str) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield inputs and targets, padded to the longest window of each batch."""
    for start in range(0, len(windows), WINDOWS_A_BATCH):
        chosen = windows[start : start + WINDOWS_A_BATCH]
        padded = nn.utils.rnn.pad_sequence(chosen, True, IGNORED).to(device)
        yield padded[:, :-1].clamp(min=0), padded[:, 1:]


def train(model: Model, windows: list[Tensor], device: str) -> None:
    """Take one step for each batch: Muon for the blocks' matrices, and Adam for the rest."""
    rest = [*model.embedding.parameters(), *model.head.parameters()]
    optimizers = (
        torch.optim.Muon(model.blocks.parameters(), lr=0.02, weight_decay=0),
        torch.optim.Adam(rest, lr=0.01, betas=(0.9, 0.95)),
    )
    steps = math.ceil(len(windows) / WINDOWS_A_BATCH)

    def rate(step: int) -> float:
        return min((step + 1) / (WARM_UP * steps), 1, (steps - step) / (DECAY * steps))

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, rate) for optimizer in optimizers]
    for inputs, targets in batches(windows, device):
        model.zero_grad()
        model(inputs, targets).mean().backward()
        for stepper in (*optimizers, *schedules):
            stepper.step()


@torch.no_grad()
def bits_per_byte(model: Model, ids: np.ndarray, token_sizes: np.ndarray, device: str) -> float:
    """Add up the loss of the tokens that stand for text, and divide it by the text's bytes."""
    nats, is_text = 0.0, torch.tensor(token_sizes > 0, device=device)
    for inputs, targets in batches(windows_of(ids, token_sizes), device):
        counted = targets.where(is_text[targets.clamp(min=0)], IGNORED)
        nats += model(inputs, counted).sum().item()
    return nats / math.log(2) / token_sizes[ids].sum()


def token_sizes_of(spec: str, record: dict) -> np.ndarray:
    """Give the bytes of text that each id stands for. A special token stands for none."""
    tokenizer = harness.load(spec)
    if tokenizer.vocab_size != record["vocab_size"]:
        sys.exit(f"{spec} did not write these shards. Name the one that did with --tokenizer.")
    sizes = np.zeros(max(tokenizer.token_ids()) + 1, np.int64)
    for id in set(tokenizer.token_ids()) - set(tokenizer.special_tokens.values()):
        sizes[id] = len(tokenizer.token_bytes(id))
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shards", type=Path, help="a folder that `harness encode --corpus` wrote")
    parser.add_argument("-t", "--tokenizer", help="default: the one that shards.json names")
    parser.add_argument("--passes", type=int, default=1, help="over the train part; default 1")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = parser.parse_args()
    try:
        record = json.loads((options.shards / "shards.json").read_bytes())
        sizes = token_sizes_of(options.tokenizer or record["spec"], record)
        train_ids, val_ids = (read_part(options.shards, record, part) for part in ("train", "val"))
    except (OSError, harness.HarnessError) as error:
        sys.exit(f"Cannot read the shards, or their --tokenizer: {error}")
    for note in record["notes"]:  # They say if the tokenizer lost text.
        print(f"note: {note}", file=sys.stderr)

    torch.manual_seed(options.seed)
    windows = windows_of(train_ids, sizes)
    order = [at for _ in range(options.passes) for at in torch.randperm(len(windows)).tolist()]
    model = Model(np.bincount(train_ids, minlength=len(sizes))).to(options.device)
    train(model, [windows[at] for at in order], options.device)
    figure = bits_per_byte(model, val_ids, sizes, options.device)
    print(f"{figure:.3f} bits per byte on val ({sizes[val_ids].sum():,} bytes)")


if __name__ == "__main__":
    main()
