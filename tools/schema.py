"""Write docs/report.schema.json from the result classes; with --check, only compare."""

import json
import sys
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from harness.jobs.bpb import BitsPerByte
from harness.jobs.probe import Probe
from harness.jobs.report import Report
from harness.jobs.results import SCHEMA_VERSION
from harness.jobs.sweep_results import Sweep

PATH = Path(__file__).parents[1] / "docs" / "report.schema.json"
KINDS = {
    "Report": ["compare", "cost"],
    "Sweep": ["sweep"],
    "Probe": ["probe"],
    "BitsPerByte": ["bpb"],
}


def schema_text() -> str:
    config = ConfigDict(json_schema_serialization_defaults_required=True)
    results = TypeAdapter(Report | Sweep | Probe | BitsPerByte, config=config)
    schema = results.json_schema(mode="serialization")
    for definition in schema["$defs"].values():
        definition["required"] = [name for name in definition["properties"] if name != "timings"]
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
