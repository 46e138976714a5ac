# Generated from the declared options by `make stub`. Do not edit it.

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Any, Literal

from harness import errors as errors
from harness import protocol as protocol
from harness import testing as testing
from harness.commands.adapt.extend import Extension as Extension
from harness.commands.adapt.trim import Trimming as Trimming
from harness.commands.baseline import BaselineCheck as BaselineCheck
from harness.commands.bill.result import Bill as Bill
from harness.commands.bpb import BitsPerByte as BitsPerByte
from harness.commands.cache import CacheContents as CacheContents
from harness.commands.check.job import TraceCheck as TraceCheck
from harness.commands.count.prefix import truncate as truncate
from harness.commands.count.requests import count_request as count_request
from harness.commands.count.requests import fit_request as fit_request
from harness.commands.count.result import Count as Count
from harness.commands.count.strings import count_tokens as count_tokens
from harness.commands.diff.result import Difference as Difference
from harness.commands.encode.job import EncodedCorpus as EncodedCorpus
from harness.commands.explain.result import Explanation as Explanation
from harness.commands.inspect.result import Inspection as Inspection
from harness.commands.models import Models as Models
from harness.commands.probe import Probe as Probe
from harness.commands.single import load as load
from harness.commands.single import train as train
from harness.commands.sweep.result import Sweep as Sweep
from harness.commands.trace import Traced as Traced
from harness.commands.train.job import Training as Training
from harness.errors import HarnessError as HarnessError
from harness.output.result import Result as Result
from harness.protocol import Adapter as Adapter
from harness.protocol import BaseTokenizer as BaseTokenizer
from harness.protocol import Spec as Spec
from harness.protocol import TokenCounter as TokenCounter
from harness.protocol import Tokenizer as Tokenizer
from harness.report.result import Report as Report
from harness.study.tokenizers import TokenizerObject

__version__: str

def bill(
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    models: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    price: float | Sequence[float] | None = None,
    price_date: str | None = None,
    context: int | Sequence[int] | None = None,
    seed: int | None = 42,
    engine: Literal["auto", "library"] | None = "auto",
    since: str | date | None = None,
    until: str | date | None = None,
    by: str | Iterable[str] | None = None,
    per_month: int | None = None,
    prompt_cache: bool | None = False,
    batch: bool | None = False,
    keep_turns: int | None = None,
    reasoning_tokens: int | None = 0,
    system: str | PathLike[str] | None = None,
    output_tokens: int | None = 0,
    once: bool | None = False,
    last_only: bool | None = False,
    per_request: str | PathLike[str] | None = None,
    conversations: Iterable[Any] | None = None,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Bill:
    """Say what a log's calls cost, or price its conversations as a provider would bill them.

    A call to an API is one request, and so is each assistant message of a conversation. Its input
    is the tools and every message before it, in the model's chat format. Any other document is one
    user message. What the usage shows and the text does not is carried over, so the model that was
    used costs what was paid.

        result = harness.bill("chats.jsonl", models=["gpt-5", "deepseek-v4-pro"], per_month=50_000)
        print(result.tokenizers[0].month.dollars)

    Returns:
        A `Bill` with one row for each model and tokenizer. One that fails is a row with an `error`,
        not an exception. Where the log has usage, `logged` says what was paid. Unless a what-if is
        asked for, there are then no rows.

    Args:
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        models: A hosted model, ID or HOST/ID, which brings its tokenizer, price and window. In
            bill, cost and count, all or a pattern such as 'openai/*' ranks the models by price.
        price: Dollars for a million tokens of input, in every row without a price= of its own.
        price_date: The day of the models' prices, and any time of day after it. Default: today.
        context: The context window in tokens, in every row without a context= of its own.
        seed: Decides the split, the samples and the intervals.
        engine: With library, large text too is counted by each tokenizer's own library, more
            slowly.
        since: Count only the calls from this day on, in UTC unless a zone follows it.
        until: Count only the calls up to the end of this day.
        by: Group what was paid by day, month, model or a field of the record, such as
            metadata.user.
        per_month: Scale the mean conversation, or the mean call in a log of calls, to this many a
            month.
        prompt_cache: Bill with the provider's prompt cache, in which nothing expires.
        batch: Bill at the provider's rate for batches.
        keep_turns: Send only this many earlier turns with each request, after the system prompt.
        reasoning_tokens: For a model that reasons, the reasoning in each reply that has none.
            Default: 0.
        system: A file with the system prompt for each conversation that has none.
        output_tokens: The length of each reply that the log does not have. Default: 0.
        once: Count each conversation whole and once, as fine-tuning does.
        last_only: Count only the last request of each conversation that has no usage.
        per_request: Also write a CSV file with each request's tokens and dollars, and what was
            paid.
        conversations: Conversations in memory, in place of a corpus: lists of messages, or records
            that hold them.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def bpb(
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    losses: float | Iterable[float] | None = None,
    perplexities: float | Iterable[float] | None = None,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> BitsPerByte:
    """Convert models' losses per token to bits per byte, which compares across tokenizers.

    Each loss must have been measured on this same corpus.

        harness.bpb("val.txt", ["small/", "large/"], losses=[2.3, 2.9])

    Returns:
        A `BitsPerByte` with one row for each tokenizer.

    Args:
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        losses: A loss in nats a token. Give one for each tokenizer, in the same order.
        perplexities: A perplexity, in place of a loss.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def cache(
    clear: bool | None = False,
) -> CacheContents:
    """Show where the cache is and what it holds.

    Args:
        clear: Delete its files. All of them can be made or downloaded again.
    """

def check(
    path: str | PathLike[str] | Mapping[str, Any] | None = None,
) -> TraceCheck:
    """Run expected traces against the local BPE. With no path, run the built-in ones.

    The textbook version and the fast engine train each case, and tiktoken and Hugging Face's
    library encode with its merges. docs/learn-bpe.md gives the file's format.

        harness.check({"text": "banana", "merges": [{"pair": ["a", "n"], "count": 2}]}).passed

    A dict stands for a file: that file's content, one case, or a trace's `to_dict()`.

    Returns:
        A `TraceCheck`. Its `passed` is the answer, and its `outcomes` give each first difference.

    Args:
        path: Your own expected traces. Default: the built-in ones.
    """

def check_baseline(
    path: str | PathLike[str] | None = None,
    tolerance: float | None = 0.0,
    *,
    jobs: int | None = None,
) -> BaselineCheck:
    """Repeat a recorded `compare`, `cost` or `bill`, and say what moved and why.

    The check fails if tokens rise by more than the tolerance, a tokenizer loses more text than it
    did or no longer runs, or a file can no longer be read. Relative paths in the report are taken
    from the current folder.

    Returns:
        A `BaselineCheck`, whose `passed` is the answer.

    Args:
        path: The JSON of a compare, cost or bill to repeat.
        tolerance: How far tokens may rise: 0.01 allows 1%. Default: 0.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
    """

def compare(
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    seed: int | None = 42,
    parallel: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    reference: str | None = "en",
    max_train_bytes: int | None = 100000000,
    mix: Mapping[str, float] | str | Iterable[str] | None = None,
    special: Iterable[str] | None = None,
    vocab_size: int | None = None,
    models: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    price: float | Sequence[float] | None = None,
    price_date: str | None = None,
    context: int | Sequence[int] | None = None,
    on: Literal["val", "test"] | None = "val",
    engine: Literal["auto", "library"] | None = "auto",
    excerpts: bool | None = False,
    speed: bool | None = False,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Report:
    """Train or load tokenizers on one split of a corpus, and compare them on held-out text.

    A spec without a source, such as `hf`, is trained on the train part. One with a source, such
    as `tiktoken:o200k_base`, is loaded, and so is a model's. With neither tokenizers nor models,
    every trainer and four production tokenizers are compared. A tokenizer that loses text never
    wins, however few its tokens.

        report = harness.compare("zh_wiki", ["local", "sentencepiece"], vocab_size=16_000)
        print(report.cheapest_lossless, report.tokenizers[0].total.tokens_per_char)

    Returns:
        A `Report` with one row for each tokenizer. One that is not available or fails is a row with
        an `error`, not an exception.

    Args:
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        seed: Decides the split, the samples and the intervals.
        parallel: Aligned text, for the premium and balance=parity: a name, LANG=PATH for each
            language, or none.
        reference: The language that premiums are measured against.
        max_train_bytes: Train on a seeded sample of at most this many bytes.
        mix: Each language's share of the training bytes, as weights: ko=2,en=1.
        special: A special token.
        vocab_size: The whole vocabulary, special and byte tokens included. Default: suits the
            corpus.
        models: A hosted model, ID or HOST/ID, which brings its tokenizer, price and window. In
            bill, cost and count, all or a pattern such as 'openai/*' ranks the models by price.
        price: Dollars for a million tokens of input, in every row without a price= of its own.
        price_date: The day of the models' prices, and any time of day after it. Default: today.
        context: The context window in tokens, in every row without a context= of its own.
        on: The held-out part to measure.
        engine: With library, large text too is counted by each tokenizer's own library, more
            slowly.
        excerpts: Show short excerpts of your text, tokenized. A saved report then holds them.
        speed: Also time training and encoding.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def cost(
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    seed: int | None = 42,
    parallel: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    reference: str | None = "en",
    models: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    price: float | Sequence[float] | None = None,
    price_date: str | None = None,
    context: int | Sequence[int] | None = None,
    engine: Literal["auto", "library"] | None = "auto",
    allow_special: bool | None = False,
    excerpts: bool | None = False,
    per_document: str | PathLike[str] | None = None,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Report:
    """Count what all of a corpus costs under tokenizers that already exist.

    It gives tokens, dollars, the documents that overflow the context window, and any text that a
    tokenizer loses. Nothing is trained and nothing is held out. Text is priced as input.
    With neither tokenizers nor models, four production tokenizers are measured. They and those of
    `production` are each priced as an example model.

        report = harness.cost("docs/", models="gpt-4o")
        print(report.tokenizers[0].price.total)

    Returns:
        A `Report` with one row for each model and tokenizer. One that fails is a row with
        an `error`, not an exception.

    Args:
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        seed: Decides the split, the samples and the intervals.
        parallel: Aligned text, for the premium and balance=parity: a name, LANG=PATH for each
            language, or none.
        reference: The language that premiums are measured against.
        models: A hosted model, ID or HOST/ID, which brings its tokenizer, price and window. In
            bill, cost and count, all or a pattern such as 'openai/*' ranks the models by price.
        price: Dollars for a million tokens of input, in every row without a price= of its own.
        price_date: The day of the models' prices, and any time of day after it. Default: today.
        context: The context window in tokens, in every row without a context= of its own.
        engine: With library, large text too is counted by each tokenizer's own library, more
            slowly.
        allow_special: Count the text of a special token as that one token, and not as characters.
        excerpts: Show short excerpts of your text, tokenized. A saved report then holds them.
        per_document: Also write a CSV file with one line for each document, and its tokens under
            each row.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def count(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]] | None = ".",
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    jobs: int | None = None,
    models: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    price: float | Sequence[float] | None = None,
    price_date: str | None = None,
    context: int | Sequence[int] | None = None,
    max: int | str | None = None,
    max_each: int | None = None,
    top: int | None = 5,
    ignore: bool | None = True,
    allow_special: bool | None = False,
    engine: Literal["auto", "library"] | None = "auto",
    cache: bool | None = True,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
) -> Count:
    """Count the tokens of files and folders, each file as the text that a model would be sent.

    Folders follow their `.gitignore` files. Hidden and binary files are left out, and listed. For
    strings, use `count_tokens`. The default tokenizer is `tiktoken:o200k_base`.

        project = harness.count("src/", models="gpt-5", max="window")
        print(project.tokenizers[0].tokens, project.over)

    Returns:
        A `Count`. A tokenizer that fails is a row with an `error`, unless all do.

    Args:
        paths: A file, folder or glob, a named corpus, or - for standard input. Default: standard
            input, and in Python the current folder.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        models: A hosted model, ID or HOST/ID, which brings its tokenizer, price and window. In
            bill, cost and count, all or a pattern such as 'openai/*' ranks the models by price.
        price: Dollars for a million tokens of input, in every row without a price= of its own.
        price_date: The day of the models' prices, and any time of day after it. Default: today.
        context: The context window in tokens, in every row without a context= of its own.
        max: The budget for all the files together: tokens, or each model's window.
        max_each: The budget for each file, in tokens.
        top: How many of the largest folders and files to show.
        ignore: Follow .gitignore files.
        allow_special: Count the text of a special token as that one token, and not as characters.
        engine: With library, large text too is counted by each tokenizer's own library, more
            slowly.
        cache: Use the cache of finished work.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
    """

def diff(
    a: str | PathLike[str] | TokenizerObject | None = None,
    b: str | PathLike[str] | TokenizerObject | None = None,
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    excerpts: bool | None = False,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Difference:
    """Say what differs between two tokenizers, and whether B is a safe extension of A.

        result = harness.diff("tiktoken:cl100k_base", "tiktoken:o200k_base", "ko_wiki")
        print(result.shared, result.safe_extension, result.cost.words[0].text)

    Returns:
        A `Difference`. Its `cost` is None unless a corpus was given.

    Args:
        a: The earlier tokenizer.
        b: The later one.
        corpus: Also find the documents and words of this corpus whose cost changed most.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        excerpts: Show short excerpts of your text, tokenized. A saved report then holds them.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def encode_to(
    out: str | PathLike[str] | None = None,
    tokenizer: str | PathLike[str] | TokenizerObject | None = None,
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    force: bool | None = False,
    seed: int | None = 42,
    engine: Literal["auto", "library"] | None = "auto",
    eos: str | None = None,
    bos: str | None = None,
    mix: Mapping[str, float] | str | Iterable[str] | None = None,
    shuffle: bool | None = False,
    split: Literal["train", "none"] | None = "train",
    allow_special: bool | None = False,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> EncodedCorpus:
    """Encode a corpus into flat files of ids, which `numpy.memmap` opens.

    The corpus is split as `compare` and `train` split it, and each part has its own files.
    shards.json lists them. It is written last, so a folder that has it is whole.

        result = harness.encode_to("shards/", "tok/", "wiki")
        ids = numpy.memmap("shards/train-00000.bin", result.dtype, "r")

    Returns:
        An `EncodedCorpus`, which lists the files written.

    Args:
        out: The folder to write to. Required.
        tokenizer: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        force: Write to a folder that already holds files.
        seed: Decides the split, the samples and the intervals.
        engine: With library, large text too is counted by each tokenizer's own library, more
            slowly.
        eos: The special token that ends each document, or none. Default: the tokenizer's own.
        bos: A special token to begin each document with.
        mix: Each language's share of the training bytes, as weights: ko=2,en=1.
        shuffle: Write each part's documents in a seeded random order.
        split: Keep train, val and test apart, or write all as train.
        allow_special: Read special tokens' text as those tokens.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def explain(
    text: str | None = None,
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    models: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    file: str | None = None,
    encoding: str | None = None,
    show_merges: bool | None = False,
) -> Explanation:
    """Show the tokens that each tokenizer makes of one text, and why it takes as many as it does.

    It also says what a tokenizer changes or loses, and what a lossless rewrite of the text would
    save. With neither tokenizers nor models, four production tokenizers are shown.

        print(harness.explain("회의실 예약", ["tiktoken:cl100k_base", "tiktoken:o200k_base"]))

    Returns:
        An `Explanation` with one row for each tokenizer.

    Args:
        text: The text. On the command line, - is standard input.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        models: A hosted model, ID or HOST/ID, which brings its tokenizer, price and window. In
            bill, cost and count, all or a pattern such as 'openai/*' ranks the models by price.
        file: Explain the text of this file.
        encoding: The file's encoding. Default: detected.
        show_merges: Also list the merges that a byte-level BPE applies.
    """

def extend(
    out: str | PathLike[str] | None = None,
    tokenizer: str | PathLike[str] | TokenizerObject | None = None,
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    seed: int | None = 42,
    parallel: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    reference: str | None = "en",
    max_train_bytes: int | None = 100000000,
    mix: Mapping[str, float] | str | Iterable[str] | None = None,
    force: bool | None = False,
    on: Literal["val", "test"] | None = "val",
    script: str | Iterable[str] | None = None,
    dim: int | None = None,
    untied: bool | None = False,
    add: int | None = 2000,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Extension:
    """Add tokens to a BPE or a Unigram model, so that the corpus's language takes fewer of them.

    Every old id, the special tokens and the chat template stay, and no text gets more tokens than
    before, unless it had an unk. The folder opens with `AutoTokenizer`, and its new_tokens.json
    gives the old ids that spell each new token.

        harness.extend("gemma-ko/", "gemma-3", "ko_wiki", add=2000)

    Returns:
        An `Extension`, with each language's held-out tokens before and after.

    Args:
        out: The folder to write to. Required.
        tokenizer: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        seed: Decides the split, the samples and the intervals.
        parallel: Aligned text, for the premium and balance=parity: a name, LANG=PATH for each
            language, or none.
        reference: The language that premiums are measured against.
        max_train_bytes: Train on a seeded sample of at most this many bytes.
        mix: Each language's share of the training bytes, as weights: ko=2,en=1.
        force: Write to a folder that already holds files.
        on: The held-out part to measure.
        script: The scripts that the vocabulary is for, such as Hangul. Default: the corpus's main
            ones.
        dim: The model's width, to count the embedding parameters.
        untied: The model has separate input and output embeddings.
        add: How many tokens to add.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def inspect(
    tokenizer: str | PathLike[str] | TokenizerObject | None = None,
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    find: str | None = None,
    strict: bool | None = False,
    engine: Literal["auto", "library"] | None = "auto",
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Inspection:
    """Say what is wrong with a tokenizer: lost text, unreachable tokens, faults in its configs.

    It also says how the tokenizer treats numbers, code, Korean and Chinese. It needs no corpus.

        for finding in harness.inspect("qwen3").findings:
            print(finding.severity, finding.check, finding.count, finding.examples)

    Returns:
        An `Inspection`, whose findings have the errors first.

    Args:
        tokenizer: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        corpus: Also find the tokens that this corpus never uses.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        find: List the tokens in which this regular expression matches.
        strict: Exit with 1 if there is an error.
        engine: With library, large text too is counted by each tokenizer's own library, more
            slowly.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def models(
    word: str | None = None,
) -> Models:
    """List the production tokenizers, and hosted models with their prices and limits.

    With no word, every tokenizer is listed, with one model that uses it. Nothing is downloaded.

        print(harness.models("qwen3"))

    Args:
        word: List whatever has this in its name, its maker or its tokenizer's name.
    """

def probe(
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    seed: int | None = 42,
    parallel: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    reference: str | None = "en",
    max_train_bytes: int | None = 100000000,
    mix: Mapping[str, float] | str | Iterable[str] | None = None,
    special: Iterable[str] | None = None,
    split: Literal["train", "none"] | None = "train",
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Probe:
    """Find the smallest and largest vocabulary that each trainer can make of a corpus.

    Each trainer runs until no pair is left to merge, so this takes longer than `compare`.

        harness.probe("ko_wiki").shared  # {"min": ..., "max": ...}

    Returns:
        A `Probe` with one range for each trainer.

    Args:
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        seed: Decides the split, the samples and the intervals.
        parallel: Aligned text, for the premium and balance=parity: a name, LANG=PATH for each
            language, or none.
        reference: The language that premiums are measured against.
        max_train_bytes: Train on a seeded sample of at most this many bytes.
        mix: Each language's share of the training bytes, as weights: ko=2,en=1.
        special: A special token.
        split: Use the train split, or all the text.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def sweep(
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    tokenizers: str
    | PathLike[str]
    | TokenizerObject
    | Iterable[str | PathLike[str] | TokenizerObject]
    | Mapping[str, str | PathLike[str] | TokenizerObject]
    | None = None,
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    seed: int | None = 42,
    parallel: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    reference: str | None = "en",
    max_train_bytes: int | None = 100000000,
    mix: Mapping[str, float] | str | Iterable[str] | None = None,
    special: Iterable[str] | None = None,
    vocab_sizes: int | str | Iterable[int | str] | None = None,
    dim: int | None = None,
    body_params: int | None = None,
    untied: bool | None = False,
    max_embedding_share: float | None = None,
    on: Literal["val", "test"] | None = "val",
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Sweep:
    """Measure each trainer at several vocabulary sizes, and recommend one.

    A larger vocabulary needs fewer tokens but more parameters. Given `dim` and `body_params`,
    the size with the least compute per character is recommended. That weighs cost, not quality.

        result = harness.sweep("ko_wiki", "local", dim=768, body_params=59_000_000)
        print(result.recommended.vocab_size)

    Returns:
        A `Sweep` with one series of points for each tokenizer.

    Args:
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        tokenizers: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        seed: Decides the split, the samples and the intervals.
        parallel: Aligned text, for the premium and balance=parity: a name, LANG=PATH for each
            language, or none.
        reference: The language that premiums are measured against.
        max_train_bytes: Train on a seeded sample of at most this many bytes.
        mix: Each language's share of the training bytes, as weights: ko=2,en=1.
        special: A special token.
        vocab_sizes: The sizes to try. Default: the usual ones that the trainers can reach, then
            more around the best.
        dim: The embedding's width.
        body_params: The model's other parameters, such as 59M.
        untied: The input and output embeddings are separate.
        max_embedding_share: Recommend only sizes whose embeddings are at most this share of the
            model.
        on: The held-out part to measure.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def trace(
    text: str | None = None,
    merges: int | None = 10,
    *,
    words: Mapping[str, int] | None = None,
    encode: str | Sequence[str] | None = None,
    tie_break: Literal["first", "last", "greatest", "hf"] | None = "first",
    pattern: str | None = "none",
    alphabet: Literal["bytes", "chars"] | None = None,
    min_frequency: int | None = 1,
    special: str | Sequence[str] | None = None,
    word_ends: bool | None = True,
) -> Traced:
    """Work a BPE round by round, as you would by hand.

        harness.trace("aaabdaaabac", merges=3).ids  # (258, 100, 258, 97, 99)

    Returns:
        A `Traced`. Its JSON can be given to `check` as an expected trace.

    Args:
        text: The text to learn from.
        merges: How many rounds to run.
        words: Words and their counts to learn from, in place of a text.
        encode: A text to encode afterwards, merge by merge.
        tie_break: Which of equally frequent pairs wins.
        pattern: How the text is split first: none, gpt2, cl100k or o200k.
        alphabet: What the first tokens are. Default: bytes, and chars for words.
        min_frequency: Stop when the best pair occurs less often than this.
        special: A special token. These take the first ids.
        word_ends: Whether the chars alphabet ends each word with </w>.
    """

def train_to(
    out: str | PathLike[str] | None = None,
    tokenizer: str | PathLike[str] | TokenizerObject | None = "local",
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    seed: int | None = 42,
    parallel: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    reference: str | None = "en",
    max_train_bytes: int | None = 100000000,
    mix: Mapping[str, float] | str | Iterable[str] | None = None,
    special: Iterable[str] | None = None,
    vocab_size: int | None = None,
    force: bool | None = False,
    split: Literal["train", "none"] | None = "train",
    token: Iterable[str] | None = None,
    eos: str | None = None,
    bos: str | None = None,
    pad: str | None = None,
    chat_template: str | PathLike[str] | None = None,
    export: str | Iterable[str] | None = None,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Training:
    """Train one tokenizer on a corpus, and save it in a folder in its library's own format.

    Each export is loaded by its real library and must give the same ids on held-out text, or
    nothing is saved. To train on strings in memory and save nothing, use `harness.train`.

        harness.train_to("ko/", "local", "ko_wiki", vocab_size=8000, export="tiktoken,hf")

    Returns:
        A `Training`, which lists the files written.

    Args:
        out: The folder to write to. Required.
        tokenizer: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        seed: Decides the split, the samples and the intervals.
        parallel: Aligned text, for the premium and balance=parity: a name, LANG=PATH for each
            language, or none.
        reference: The language that premiums are measured against.
        max_train_bytes: Train on a seeded sample of at most this many bytes.
        mix: Each language's share of the training bytes, as weights: ko=2,en=1.
        special: A special token.
        vocab_size: The whole vocabulary, special and byte tokens included. Default: suits the
            corpus.
        force: Write to a folder that already holds files.
        split: Use the train split, or all the text.
        token: An added token that is not special, such as <think>. Decoding always keeps it.
        eos: The special token that ends a text.
        bos: The special token that begins a text.
        pad: The special token that pads a batch.
        chat_template: chatml, a Jinja file, or a tokenizer_config.json that holds one.
        export: Also write the tokenizer in these libraries' formats.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """

def trim(
    out: str | PathLike[str] | None = None,
    tokenizer: str | PathLike[str] | TokenizerObject | None = None,
    corpus: str | PathLike[str] | Iterable[str | PathLike[str]] | None = "sample",
    *,
    jobs: int | None = None,
    texts: Iterable[str] | Mapping[Any, Iterable[str]] | None = None,
    languages: str | Iterable[str] | None = None,
    cache: bool | None = True,
    scheduler: str | None = None,
    seed: int | None = 42,
    parallel: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    reference: str | None = "en",
    max_train_bytes: int | None = 100000000,
    mix: Mapping[str, float] | str | Iterable[str] | None = None,
    force: bool | None = False,
    on: Literal["val", "test"] | None = "val",
    script: str | Iterable[str] | None = None,
    dim: int | None = None,
    untied: bool | None = False,
    vocab_size: int | None = None,
    encoding: str | None = None,
    normalize: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    keep_newlines: bool | None = False,
    html: Literal["markup", "text"] | None = None,
    skip_documents: bool | None = False,
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    unit: Literal["file", "paragraph", "line"] | None = "file",
    field: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    input_format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow"] | None = None,
    skip_bad: bool | None = False,
    delimiter: str | None = None,
    header: Literal["yes", "no"] | None = None,
    quoting: Literal["csv", "none"] | None = None,
) -> Trimming:
    """Shrink a BPE, Unigram or WordPiece vocabulary to the corpus's scripts and ASCII.

    The special tokens and the chat template stay, and text in any other script comes back as it
    did. The folder opens with `AutoTokenizer`, and its kept_ids.json gives each token's old id.

        harness.trim("qwen3-small/", "qwen3", ["ko_wiki", "en_wiki"], vocab_size=64_000)

    Returns:
        A `Trimming`, with each language's held-out tokens before and after.

    Args:
        out: The folder to write to. Required.
        tokenizer: KIND[:SOURCE][,option=value], a path, or a name such as llama-3 or gpt-5.
        corpus: A named corpus, a file, folder or glob, LANG=PATH, or - for standard input. The
            corpus named sample is built in and model-written.
        jobs: The most worker processes or threads. Default: one a core, up to 8.
        texts: Text in memory, in place of a corpus: any iterable of strings, or a dict of them by
            language. Each string is one document.
        languages: The languages to take from a named parallel corpus, or all. Default: en,zh-
            Hans,zh-Hant,ko.
        cache: Use the cache of finished work.
        scheduler: Read and measure on this Dask cluster.
        seed: Decides the split, the samples and the intervals.
        parallel: Aligned text, for the premium and balance=parity: a name, LANG=PATH for each
            language, or none.
        reference: The language that premiums are measured against.
        max_train_bytes: Train on a seeded sample of at most this many bytes.
        mix: Each language's share of the training bytes, as weights: ko=2,en=1.
        force: Write to a folder that already holds files.
        on: The held-out part to measure.
        script: The scripts that the vocabulary is for, such as Hangul. Default: the corpus's main
            ones.
        dim: The model's width, to count the embedding parameters.
        untied: The model has separate input and output embeddings.
        vocab_size: Keep this many tokens, the most useful first. Default: all of the scripts'
            tokens.
        encoding: The files' encoding. Default: detected.
        normalize: Bring the text to this form.
        keep_newlines: Keep CRLF line ends as they are.
        html: Count an HTML file's markup, or only the text that a reader sees. Default: markup.
        skip_documents: Leave out PDF, office and e-book files, and zips.
        exclude: Leave out what this would in a .gitignore file, as in '*.min.js' or 'build/'.
        unit: What one document of a text file is.
        field: The field or column that holds the text.
        input_format: The files' format, whatever their names and content suggest.
        skip_bad: Count the records that cannot be read, and go on.
        delimiter: What separates a table's cells: one character, tab, space or none. Default:
            detected.
        header: Whether a table has a row of names: yes or no. Default: detected.
        quoting: Whether double quotes enclose a table's cells, as in csv, or are text. Default:
            detected.
    """
