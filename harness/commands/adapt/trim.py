"""Remove from a model's vocabulary the tokens that some languages do not need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pkgutil import resolve_name

from harness.base.job import job
from harness.base.option import Bounds, amount, option
from harness.bpe.methods.scripts import LATIN, main_scripts, script_codes
from harness.commands.adapt.shared import Adaptation, AdaptOptions, adapted, study_of_base
from harness.commands.train.folder import save_tokenizer
from harness.corpus.training_text import TrainingText


@dataclass(frozen=True, kw_only=True)
class Trimming(Adaptation):
    """The result of `trim`."""

    parameters_saved: int | None


@dataclass(frozen=True, kw_only=True)
class TrimOptions(AdaptOptions):
    """The options of `trim`."""

    command = "trim"

    vocab_size: int | None = option(
        None,
        "Keep this many tokens, the most useful first. Default: all of the scripts' tokens.",
        "N",
        parse=amount,
        bounds=Bounds(least=1),
    )


@job(TrimOptions)
def trim(options: TrimOptions) -> Trimming:
    """Shrink a BPE, Unigram or WordPiece vocabulary to the corpus's scripts and ASCII.

    The special tokens and the chat template stay, and text in any other script comes back as it
    did. The folder opens with `AutoTokenizer`, and its kept_ids.json gives each token's old id.

        harness.trim("qwen3-small/", "qwen3", ["ko_wiki", "en_wiki"], vocab_size=64_000)

    Returns:
        A `Trimming`, with each language's held-out tokens before and after.
    """
    trimmed = resolve_name("harness.adapters.adapting.trimming:trimmed")
    with study_of_base(options) as study:
        scripts, texts = _wanted(study.trainer.texts, script_codes(options.script))
        edit = partial(trimmed, texts, scripts, options.vocab_size)
        files, kept_ids, fields = adapted(study, options, scripts, edit)
    result = Trimming(
        **fields,
        vocab_size=len(kept_ids),
        parameters_saved=options.parameters_of(fields["base_size"] - len(kept_ids)),
    )
    return save_tokenizer(result, files, options, ["hf"])


def _wanted(train: TrainingText, named: Sequence[str]) -> tuple[list[str], list[str]]:
    """Give the scripts to keep, and the texts of the languages that are written in them.

    Each language has its own main scripts, so that a small one keeps its tokens too.
    """
    by_language = defaultdict(list)
    for text, language in zip(train, train.languages, strict=True):
        by_language[language].append(text)
    found = {language: main_scripts(texts) for language, texts in by_language.items()}
    scripts = list(named or dict.fromkeys(chain.from_iterable(found.values())))
    wanted: list[str] = []
    for language, texts in by_language.items():
        # ASCII is always kept, so English and code count under any scripts.
        if set(found[language][:1]) <= {*scripts, LATIN}:
            wanted += texts
    return scripts, wanted
