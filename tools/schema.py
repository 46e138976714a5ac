"""Write docs/report.schema.json from the result classes; with --check, only compare."""

import json
import sys
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from harness.base.version import SCHEMA_VERSION
from harness.commands.bill.result import Bill
from harness.commands.bpb import BitsPerByte
from harness.commands.probe import Probe
from harness.commands.sweep.result import Sweep
from harness.report.result import Report

PATH = Path(__file__).parents[1] / "docs" / "report.schema.json"
KINDS = {
    "Report": ["compare", "cost"],
    "Sweep": ["sweep"],
    "Probe": ["probe"],
    "BitsPerByte": ["bpb"],
    "Bill": ["bill"],
}
# A stored report may lack these, since the first release of its version did not write them.
ADDED_LATER = {
    "Bill": "main_notes logged single_calls default_rows factors",
    "BillRow": "lossless loss cache_write_tokens reasoning_tokens floor accuracy what_if left_out "
    "rank own_requests prices_only_requests unlogged_input_tokens unlogged_output_tokens saving",
    "BitsPerByte": "tokenizer_credits",
    "Context": "input_limit",
    "CorpusSummary": "mix extractors",
    "LossReport": "equivalent",
    "Metrics": "prompt_break_rate renyi_efficiency_seen",
    "Paid": "complete repeats requests_without_time requests_at_own_charge summed_rows "
    "unaccounted terms drivers own_charges days groups",
    "Premium": "equivalent",
    "Price": "languages whose day output_per_million_tokens off_peak peak example",
    "Probe": "tokenizer_credits",
    "Report": "tokenizer_credits like_for_like effects corpus_chars",
    "Row": "excerpt recipe special_texts label estimate factor rank standing",
    "Series": "recipe",
    "Sweep": "tokenizer_credits",
}


def schema_text() -> str:
    config = ConfigDict(json_schema_serialization_defaults_required=True)
    results = TypeAdapter(Report | Sweep | Probe | BitsPerByte | Bill, config=config)
    schema = results.json_schema(mode="serialization")
    for title, definition in schema["$defs"].items():
        optional = ["timings", *ADDED_LATER.get(title, "").split()]
        definition["required"] = [name for name in definition["properties"] if name not in optional]
        for field in definition["properties"].values():
            field.pop("title", None)
            field.pop("default", None)
    for name, kinds in KINDS.items():
        schema["$defs"][name]["properties"] |= {
            "schema": {"const": SCHEMA_VERSION},
            "kind": {"enum": kinds},
        }
    header = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"tokenizer-harness report, version {SCHEMA_VERSION}",
    }
    return json.dumps(header | schema, indent=2) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PATH.write_text(schema_text())
    elif PATH.read_text() != schema_text():
        sys.exit(f"{PATH.name} is stale. Run `make reports`.")
