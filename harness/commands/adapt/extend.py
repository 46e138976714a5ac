"""Add tokens for a new language to a model's vocabulary."""

from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

from harness.base.job import job
from harness.base.option import Bounds, amount, option
from harness.bpe.methods.grouped_text import grouped
from harness.bpe.methods.scripts import main_scripts, script_codes
from harness.commands.adapt.shared import Adaptation, AdaptOptions, adapted, study_of_base
from harness.commands.train.folder import save_tokenizer


@dataclass(frozen=True, kw_only=True)
class Extension(Adaptation):
    """The result of `extend`."""

    added: int
    first_new_id: int
    parameters_added: int | None


@dataclass(frozen=True, kw_only=True)
class ExtendOptions(AdaptOptions):
    """The options of `extend`."""

    command = "extend"

    add: int = option(2000, "How many tokens to add.", "N", parse=amount, bounds=Bounds(least=1))


@job(ExtendOptions)
def extend(options: ExtendOptions) -> Extension:
    """Add tokens to a BPE or a Unigram model, so that the corpus's language takes fewer of them.

    Every old id, the special tokens and the chat template stay, and no text gets more tokens than
    before, unless it had an unk. The folder opens with `AutoTokenizer`, and its new_tokens.json
    gives the old ids that spell each new token.

        harness.extend("gemma-ko/", "gemma-3", "ko_wiki", add=2000)

    Returns:
        An `Extension`, with each language's held-out tokens before and after.
    """
    extended = resolve_name("harness.adapters.adapting.extension:extended")
    with study_of_base(options) as study:
        texts = study.trainer.texts
        scripts = script_codes(options.script) or main_scripts(texts)
        groups = grouped(zip(texts, texts.languages, texts.groups, strict=True)).languages[0]
        edit = partial(extended, groups, scripts, options.add)
        files, new_ids, fields = adapted(study, options, scripts, edit)
    added = len(new_ids)
    if added < options.add:
        fields["notes"] += (
            f"Only {added:,} of the {options.add:,} tokens asked for could be added: no pair is "
            "left in these scripts. More text would give more.",
        )
    result = Extension(
        **fields,
        vocab_size=fields["base_size"] + added,
        added=added,
        first_new_id=new_ids[0],
        parameters_added=options.parameters_of(added),
    )
    return save_tokenizer(result, files, options, ["hf"])
