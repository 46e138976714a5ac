"""The example changes real models, whose weights and logits are then read with transformers."""

import json
import re
from pathlib import Path

import pytest

import harness
from tests.helpers import sample, write_lines
from tests.outside import hub_path, with_torch

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[1] / "examples" / "adapt_model.py"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"

LOAD_BOTH = """
import json, sys, torch, transformers
kind, *names = sys.argv[1:]
old, new = (getattr(transformers, kind).from_pretrained(name, dtype="float32") for name in names)
old_tokenizer, new_tokenizer = map(transformers.AutoTokenizer.from_pretrained, names)
"""
SAME_LOGITS = """
kept = json.load(open(f"{names[1]}/kept_ids.json"))["kept_ids"]
text = "The meeting is in the morning, because the weather was good."
old_ids, new_ids = old_tokenizer.encode(text), new_tokenizer.encode(text)
assert [kept[id] for id in new_ids] == old_ids
expected = old(torch.tensor([old_ids])).logits[..., kept]
torch.testing.assert_close(new(torch.tensor([new_ids])).logits, expected, atol=1e-4, rtol=0)
"""
REPLY = """
chat = [{"role": "user", "content": "What is the capital of France?"}]
prompt = new_tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
print(new_tokenizer.decode(new.generate(**prompt, max_new_tokens=20)[0]))
"""
ONLY_NEW_ROWS_CHANGE = """
before, after = old.state_dict(), new.state_dict()
assert all(after[name][: len(tensor)].equal(tensor) for name, tensor in before.items())
spellings = json.load(open(f"{names[1]}/new_tokens.json"))["new_tokens"]
rows = new.get_input_embeddings().weight
print(max((rows[int(id)] - rows[ids].mean(0)).abs().max().item() for id, ids in spellings.items()))
"""


def adapt(*arguments, expect=0):
    return with_torch(EXAMPLE, *arguments, expect=expect)


def check(kind, old, new, code):
    return with_torch("-c", LOAD_BOTH + code, kind, old, new).stdout


def test_a_trimmed_chat_model_has_the_same_logits_and_still_answers(tmp_path):
    hub_path(SMOL, "model.safetensors")
    harness.trim(tmp_path / "small", SMOL, "sample", vocab_size=20_000, parallel="none")
    printed = adapt(SMOL, tmp_path / "small", tmp_path / "model").stdout
    assert f"with {134_515_008 - (49_152 - 20_000) * 576:,} parameters" in printed
    reply = check("AutoModelForCausalLM", SMOL, tmp_path / "model", SAME_LOGITS + REPLY)
    assert reply.endswith("Paris.<|im_end|>\n")


def test_an_output_bias_is_cut_too(tmp_path):
    name = "distilbert/distilbert-base-uncased"
    hub_path(name, "model.safetensors")
    harness.trim(tmp_path / "small", name, "sample", vocab_size=8000, parallel="none")
    adapt(name, tmp_path / "small", tmp_path / "model")
    check("AutoModelForMaskedLM", name, tmp_path / "model", SAME_LOGITS)
    refused = adapt(SMOL, tmp_path / "small", tmp_path / "other", expect=1)
    assert "with this model as -t" in refused.stderr
    assert not (tmp_path / "other").exists()


def test_the_ids_in_the_configs_follow_their_tokens(tmp_path):
    name = "distilbert/distilgpt2"
    hub_path(name, "model.safetensors")
    harness.trim(tmp_path / "small", name, "sample", vocab_size=8000, parallel="none")
    adapt(name, tmp_path / "small", tmp_path / "model")
    for config in ("config.json", "generation_config.json"):
        found = json.loads((tmp_path / "model" / config).read_bytes())
        assert (found["bos_token_id"], found["eos_token_id"]) == (7999, 7999)


def test_new_rows_start_from_the_mean_and_training_changes_only_them(tmp_path):
    name, folder = "distilbert/distilgpt2", tmp_path / "korean"
    hub_path(name, "model.safetensors")
    corpus = write_lines(tmp_path / "ko.txt", sample("ko")[:100])
    harness.extend(folder, name, corpus, add=100, parallel="none")
    adapt(name, folder, tmp_path / "mean")
    printed = adapt(name, folder, tmp_path / "trained", "--corpus", corpus, "--steps", 10).stdout
    _, extended, trained = map(float, re.findall(r"(?m)^\d\.\d+", printed))
    assert trained < extended
    moved = [
        float(check("AutoModelForCausalLM", name, tmp_path / model, ONLY_NEW_ROWS_CHANGE))
        for model in ("mean", "trained")
    ]
    assert moved[0] < 1e-6 < 1e-3 < moved[1]
