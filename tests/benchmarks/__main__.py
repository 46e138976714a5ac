"""Every benchmark, or the parts named. Run it on a quiet machine."""

import argparse
import compileall

import harness
from harness.base.files import scratch_folder
from tests.benchmarks import (
    billing,
    commands,
    counting,
    engine,
    files,
    id_shards,
    paid,
    requests,
    serving,
)
from tests.benchmarks.timing import ROOT, table

PARTS = engine.PARTS | files.PARTS | counting.PARTS | requests.PARTS
PARTS |= commands.PARTS | billing.PARTS | paid.PARTS | id_shards.PARTS | serving.PARTS

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--repeats", type=int, default=3, help="1 gives one quick round")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no part {min(unknown)}; the parts are {', '.join(PARTS)}")

# An install compiles the source, as it did the peers'.
for package in ("harness", "adapters"):
    compileall.compile_dir(ROOT / package, quiet=1)
harness.train("local", ["compile first"], 260).encode("compile first")
for part in options.parts or PARTS:
    with scratch_folder() as folder:
        print(table(list(PARTS[part](folder, options.repeats))), end="\n\n", flush=True)
