"""Compare tokenizers honestly: tokens, loss and cost per language.

    import harness
    print(harness.compare("zh_wiki"))

The commands that measure or make something are functions here. Each returns a frozen result that
prints, saves and converts to JSON. Names are imported on first use, so that commands start fast.
"""

from importlib import import_module

from harness.base.version import VERSION

__version__ = VERSION

# `make stub` writes __init__.pyi from this table, for type checkers and editors.
_EXPORTS = {
    "commands.adapt.extend": "Extension extend",
    "commands.adapt.trim": "Trimming trim",
    "commands.baseline": "BaselineCheck check_baseline",
    "commands.bill.job": "bill",
    "commands.bill.result": "Bill",
    "commands.bpb": "BitsPerByte bpb",
    "commands.cache": "CacheContents cache",
    "commands.check.job": "TraceCheck check",
    "commands.compare": "compare",
    "commands.cost": "cost",
    "commands.count.job": "count",
    "commands.count.prefix": "truncate",
    "commands.count.requests": "count_request fit_request",
    "commands.count.result": "Count",
    "commands.count.strings": "count_tokens",
    "commands.diff.job": "diff",
    "commands.diff.result": "Difference",
    "commands.encode.job": "EncodedCorpus encode_to",
    "commands.explain.job": "explain",
    "commands.explain.result": "Explanation",
    "commands.inspect.job": "inspect",
    "commands.inspect.result": "Inspection",
    "commands.models": "Models models",
    "commands.probe": "Probe probe",
    "commands.single": "load train",
    "commands.sweep.job": "sweep",
    "commands.sweep.result": "Sweep",
    "commands.trace": "Traced",
    "commands.trace_job": "trace",
    "commands.train.job": "Training train_to",
    "errors": "HarnessError",
    "output.result": "Result",
    "protocol": "Adapter BaseTokenizer Spec TokenCounter Tokenizer",
    "report.result": "Report",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
_MODULES = ("errors", "protocol", "testing")


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f"harness.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
