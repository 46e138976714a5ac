"""Compare tokenizers honestly. Everything is imported on first use, so that commands start fast."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.version import VERSION

if TYPE_CHECKING:
    from harness.api import load as load
    from harness.api import train as train
    from harness.errors import HarnessError as HarnessError
    from harness.jobs.baseline import check_baseline as check_baseline
    from harness.jobs.bpb import bpb as bpb
    from harness.jobs.check import check as check
    from harness.jobs.compare import compare as compare
    from harness.jobs.cost import cost as cost
    from harness.jobs.explain import explain as explain
    from harness.jobs.probe import probe as probe
    from harness.jobs.sweep import sweep as sweep
    from harness.jobs.trace import trace as trace
    from harness.jobs.train import train_to as train_to
    from harness.protocol import Adapter as Adapter
    from harness.protocol import Tokenizer as Tokenizer
    from harness.spec import Spec as Spec

__version__ = VERSION

_HOMES = {
    "Adapter": "protocol",
    "HarnessError": "errors",
    "Spec": "spec",
    "Tokenizer": "protocol",
    "bpb": "jobs.bpb",
    "check": "jobs.check",
    "check_baseline": "jobs.baseline",
    "compare": "jobs.compare",
    "cost": "jobs.cost",
    "explain": "jobs.explain",
    "load": "api",
    "probe": "jobs.probe",
    "sweep": "jobs.sweep",
    "trace": "jobs.trace",
    "train": "api",
    "train_to": "jobs.train",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
