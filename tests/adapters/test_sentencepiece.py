import pytest
import sentencepiece

import harness
from tests.helpers import sample
from tests.outside import hub_path


@pytest.mark.parametrize("spec", ["sentencepiece", "sentencepiece,preset=library"])
@pytest.mark.parametrize("document", ["quiz " * 2000, "quiz \u2585 " * 50], ids=["long", "U+2585"])
def test_no_document_is_dropped_from_training(spec, document):
    with pytest.warns(UserWarning, match="maximum"):
        tok = harness.train(spec, ["red fox", document], 1000)
    assert len(tok.encode(" quiz")) == 1


def test_a_model_that_never_saw_a_space_keeps_spaces_in_the_library_too(tmp_path):
    harness.train("sentencepiece", ["今天天气很好"], 266).save(tmp_path)
    library = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    assert library.decode(library.encode(" 今天  a ")) == " 今天  a "


def test_the_librarys_defaults_lose_text():
    tok = harness.train("sentencepiece,preset=library", sample("zh-Hans"), 2000)
    assert tok.decode(tok.encode("是，的\n了")) == "是,的 了"


def test_a_models_type_comes_from_its_content_not_its_name():
    path = hub_path("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model")
    tok = harness.load(path)
    assert tok.merges() is None
    assert tok.encode_batch(sample()[::50]) == sentencepiece.SentencePieceProcessor(path).encode(
        sample()[::50]
    )


def test_the_vocab_file_is_the_one_the_library_writes(tmp_path):
    settings = {"model_type": "bpe", "vocab_size": 300, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample("en")), model_prefix=str(tmp_path / "own"), **settings
    )
    harness.train("sentencepiece,preset=library", sample("en"), 300).save(tmp_path)
    assert (tmp_path / "tokenizer.vocab").read_bytes() == (tmp_path / "own.vocab").read_bytes()


def test_a_control_token_keeps_the_space_after_it():
    tok = harness.train("sentencepiece,preset=library", sample("en"), 300)
    assert tok.decode([*tok.encode("the cat"), 2, *tok.encode("the dog")]) == "the cat</s> the dog"
