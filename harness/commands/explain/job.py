"""The options of `explain`, its text and its tokenizers."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial

from harness.base.files import file_name_notes
from harness.base.job import job
from harness.base.option import option
from harness.base.text import require_unicode
from harness.commands.explain.merges import with_merges
from harness.commands.explain.result import Explained, Explanation, explanation
from harness.commands.explain.row import Explainer, row_or_failure
from harness.corpus.document import ReadLog
from harness.errors import InputError
from harness.study.tokenizer_options import ModelOptions
from harness.study.tokenizers import DEFAULT_PRETRAINED, handles_of, remarks, require_loaded
from harness.workers.handle import Handle

_LONGEST_REPLAY = 20_000
_LONGEST_FILE = 2_000_000


def _text(given: str) -> str:
    require_unicode(given)
    return given


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(ModelOptions):
    positional = ("text", "tokenizers")
    arguments = ("text",)

    text: str | None = option(
        None, "The text. On the command line, - is standard input.", "TEXT", flags=(), convert=_text
    )
    file: str | None = option(None, "Explain the text of this file.", "PATH")
    encoding: str | None = option(None, "The file's encoding. Default: detected.", "NAME")
    show_merges: bool = option(False, "Also list the merges that a byte-level BPE applies.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.text is None) == (self.file is None):
            raise InputError(
                "Give a text, as in `harness explain 'hello world'`, or --file PATH, but not both."
            )


@job(ExplainOptions)
def explain(options: ExplainOptions) -> Explanation:
    """Show the tokens that each tokenizer makes of one text, and why it takes as many as it does.

    It also says what a tokenizer changes or loses, and what a lossless rewrite of the text would
    save. With neither tokenizers nor models, four production tokenizers are shown.

        print(harness.explain("회의실 예약", ["tiktoken:cl100k_base", "tiktoken:o200k_base"]))

    Returns:
        An `Explanation` with one row for each tokenizer.
    """
    text, text_notes = _text_of(options)
    if options.show_merges and len(text) > _LONGEST_REPLAY:
        raise InputError(f"--show-merges takes up to {_LONGEST_REPLAY:,} characters. Give fewer.")
    is_chosen = bool(options.models or options.tokenizers)
    by_name, assumed, model_notes = _of_models(options.models)
    for handle in handles_of(options.tokenizers if is_chosen else DEFAULT_PRETRAINED):
        by_name[handle.name] = handle
    handles = list(by_name.values())
    require_loaded(handles, "explain")
    rows = []
    for name, handle in by_name.items():
        estimate = name in assumed or _names_an_assumed_model(handle)
        work = partial(_explained, handle, text, options.show_merges)
        rows.append(row_or_failure(name, estimate, work))
    notes = [*text_notes, *model_notes, *remarks(handles)]
    return explanation(text, rows, notes, all_needed=is_chosen)


def _text_of(options: ExplainOptions) -> tuple[str, list[str]]:
    """Give the text, and the notes on it."""
    if options.text is None:
        return _read(str(options.file), options.encoding)
    return options.text, file_name_notes(options.text)


def _read(path: str, encoding: str | None) -> tuple[str, list[str]]:
    from harness.corpus.plan import stream_as_it_is  # The readers take a while to import.

    log = ReadLog()
    text = ""
    with closing(stream_as_it_is(path, encoding, log)) as chunks:
        for chunk in chunks:
            text += chunk
            if len(text) > _LONGEST_FILE:
                raise InputError(
                    f"{path} has more than {_LONGEST_FILE:,} characters, the most that explain "
                    "reads. Give a part of it, or use `harness count`."
                )
    return text, log.notes()


def _of_models(models: list[str]) -> tuple[dict[str, Handle], list[str], list[str]]:
    """Give each model's tokenizer, the models for which that is only assumed, and the notes."""
    if not models:
        return {}, [], []
    # The list of models takes a while to import.
    from harness.catalog.prices import today
    from harness.study.hosted import Handles, refuse_patterns, resolve_model

    refuse_patterns(models, "explain")
    shared: Handles = {}
    handles: dict[str, Handle] = {}
    assumed: list[str] = []
    notes: list[str] = []
    for typed in dict.fromkeys(models):
        model, handle = resolve_model(typed, today(), shared)
        handles[typed] = handle
        if model.spec:
            notes += model.notes_on_tokens
        if model.assumed:
            assumed.append(typed)
    return handles, assumed, notes


def _names_an_assumed_model(handle: Handle) -> bool:
    if not handle.spec.model:
        return False
    from harness.catalog.models import find_model

    model = find_model(handle.spec.model)
    return bool(model and model.assumed)


def _explained(handle: Handle, text: str, show_merges: bool) -> Explained:
    explainer = Explainer(handle)
    row = explainer.row(text)
    return with_merges(row, explainer.tokenizer, text) if show_merges else row
