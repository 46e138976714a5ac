"""Compare tokenizers honestly: tokens, loss and cost per language.

    import harness
    print(harness.compare("zh_wiki"))

Each command is a function here, and returns a frozen result that prints, saves and converts to
JSON. Names are imported on first use, so that commands start fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.base.version import VERSION

if TYPE_CHECKING:
    from harness.commands.baseline import check_baseline as check_baseline
    from harness.commands.baseline_check import BaselineCheck as BaselineCheck
    from harness.commands.bill.job import bill as bill
    from harness.commands.bill.result import Bill as Bill
    from harness.commands.bpb import BitsPerByte as BitsPerByte
    from harness.commands.bpb import bpb as bpb
    from harness.commands.cache_contents import CacheContents as CacheContents
    from harness.commands.cache_contents import cache as cache
    from harness.commands.check.job import TraceCheck as TraceCheck
    from harness.commands.check.job import check as check
    from harness.commands.compare import compare as compare
    from harness.commands.cost import cost as cost
    from harness.commands.diff.job import diff as diff
    from harness.commands.diff.result import Difference as Difference
    from harness.commands.encode.job import encode_to as encode_to
    from harness.commands.encode.result import EncodedCorpus as EncodedCorpus
    from harness.commands.explain import Explanation as Explanation
    from harness.commands.explain import explain as explain
    from harness.commands.extend.job import extend as extend
    from harness.commands.extend.result import Extension as Extension
    from harness.commands.model_listing import Models as Models
    from harness.commands.model_listing import models as models
    from harness.commands.probe import Probe as Probe
    from harness.commands.probe import probe as probe
    from harness.commands.report.result import Report as Report
    from harness.commands.single import load as load
    from harness.commands.single import train as train
    from harness.commands.sweep.job import sweep as sweep
    from harness.commands.sweep.result import Sweep as Sweep
    from harness.commands.trace.job import Traced as Traced
    from harness.commands.trace.job import trace as trace
    from harness.commands.train import Training as Training
    from harness.commands.train import train_to as train_to
    from harness.errors import HarnessError as HarnessError
    from harness.output.result import Result as Result
    from harness.protocol import Adapter as Adapter
    from harness.protocol import Spec as Spec
    from harness.protocol import Tokenizer as Tokenizer

__version__ = VERSION

_EXPORTS = {
    "commands.baseline": "check_baseline",
    "commands.baseline_check": "BaselineCheck",
    "commands.bill.job": "bill",
    "commands.bill.result": "Bill",
    "commands.bpb": "BitsPerByte bpb",
    "commands.cache_contents": "CacheContents cache",
    "commands.check.job": "TraceCheck check",
    "commands.compare": "compare",
    "commands.cost": "cost",
    "commands.diff.job": "diff",
    "commands.diff.result": "Difference",
    "commands.encode.job": "encode_to",
    "commands.encode.result": "EncodedCorpus",
    "commands.explain": "Explanation explain",
    "commands.model_listing": "Models models",
    "commands.extend.job": "extend",
    "commands.extend.result": "Extension",
    "commands.probe": "Probe probe",
    "commands.report.result": "Report",
    "commands.single": "load train",
    "commands.sweep.job": "sweep",
    "commands.sweep.result": "Sweep",
    "commands.trace.job": "Traced trace",
    "commands.train": "Training train_to",
    "errors": "HarnessError",
    "output.result": "Result",
    "protocol": "Adapter Spec Tokenizer",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
