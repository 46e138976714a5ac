import io
import warnings

import pytest
import sentencepiece
import tokenizers
from harness.adapters.sentencepiece.adapter import LOSSLESS

import harness
from tests.helpers import run_json, sample, write_records


def size_from_hf(texts, size):
    backend = tokenizers.Tokenizer(tokenizers.models.BPE())
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(texts, trainer)
    return backend.get_vocab_size()


def size_from_sentencepiece(texts, size, **settings):
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=size,
            minloglevel=2,
            **settings,
        )
    except RuntimeError:
        return None
    return len(sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()))


def size_from_local(texts, size):
    with warnings.catch_warnings(action="ignore"):
        try:
            return harness.train("local", texts, size).vocab_size
        except harness.HarnessError:
            return None


TRAINERS = {
    "local": size_from_local,
    "hf": size_from_hf,
    "sentencepiece": lambda *given: size_from_sentencepiece(*given, model_type="bpe", **LOSSLESS),
    "sentencepiece,preset=library": lambda *given: size_from_sentencepiece(
        *given, model_type="bpe"
    ),
    "sentencepiece,model_type=unigram": lambda *given: size_from_sentencepiece(*given, **LOSSLESS),
}


def probe(tmp_path, texts, specs):
    return harness.probe(write_records(tmp_path / "a.jsonl", texts), specs, split="none")


def test_red_fox(tmp_path):
    (tmp_path / "fox.txt").write_text("red fox")
    result = run_json("probe", "--corpus", tmp_path / "fox.txt", "--split", "none")
    ranges = {row["spec"]: (row["min"], row["max"]) for row in result["tokenizers"]}
    assert ranges == dict.fromkeys(("local", "tiktoken", "hf"), (256, 261)) | {
        "sentencepiece": (266, 275)
    }
    # Five real merges, as for the others: re, red, and three for " fox".
    assert result["tokenizers"][3]["max_without_filler"] == 266 + 5
    assert result["shared"] is None


@pytest.mark.parametrize("spec", TRAINERS)
def test_both_ends_train_and_one_step_past_does_not(tmp_path, spec):
    texts = sample("ko")[:60] + sample("en")[:60]
    (found,) = probe(tmp_path, texts, spec).tokenizers
    for size in (found.min, found.max):
        assert TRAINERS[spec](texts, size) == size
    for size in (found.min - 1, found.max + 1):
        assert TRAINERS[spec](texts, size) != size


def test_the_minimum_is_taken_apart(tmp_path):
    text = "".join(chr(0x4E00 + n) for n in range(812))
    (found,) = probe(tmp_path, [text], "sentencepiece").tokenizers
    assert found.min == 1071
    assert found.min_explanation == "812 distinct characters + 256 bytes + 3 control tokens"
    (found,) = probe(tmp_path, [text + "\n"], "sentencepiece").tokenizers
    assert found.min == 1071
    assert "813 distinct characters + 256 bytes + 3 control tokens - 1" in found.min_explanation


@pytest.mark.parametrize("spec", ["local", "tiktoken", "hf", "sentencepiece"])
def test_the_size_at_which_every_token_is_used(tmp_path, spec):
    texts = sample("en")
    (found,) = probe(tmp_path, texts, spec).tokenizers

    def merged_tokens_used(size):
        tok = harness.train(spec, texts, size)
        used = {tok.token_bytes(id) for ids in tok.encode_batch(texts) for id in ids}
        return sum(len(token.decode() if spec == "sentencepiece" else token) > 1 for token in used)

    size = found.max_all_used
    assert merged_tokens_used(size) == size - found.min
    assert merged_tokens_used(size + 1) < size + 1 - found.min
