"""Every benchmark, or the parts named. Run it on a quiet machine."""

import argparse

import harness
from harness.files import scratch_folder
from tests.benchmarks import commands, engine
from tests.benchmarks.timing import table

PARTS = engine.PARTS | commands.PARTS

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no part {min(unknown)}; the parts are {', '.join(PARTS)}")

harness.train("local", ["compile first"], 260).encode("compile first")
for part in options.parts or PARTS:
    with scratch_folder() as folder:
        print(table(list(PARTS[part](folder, options.repeats))), end="\n\n", flush=True)
