"""Folders are walked as git itself lists them."""

import os
import random
import shutil
import subprocess

import pytest

from harness.corpus.io.find import find_files
from harness.corpus.io.read_options import CorpusPath
from tests.outside import missing

NAMES = ["a", "b", "a.log", "build", "A", "a b", "[a]", "한글", "#a", "!a"]
PARTS = [*NAMES, "*", "**", "*.log", "?", "[ab]", "[!a]", r"\[a]", r"\#a", r"\!a", "a*", "a "]


def git(*arguments):
    if not shutil.which("git"):
        missing("git is not installed")
    return subprocess.check_output(["git", *arguments]).decode()


def unignored_by_git(folder):
    listed = git("ls-files", "-zo", "--exclude-per-directory=.gitignore", folder).split("\0")
    return sorted(path for path in listed if path and not path.endswith(".gitignore"))


def walked(folder, files):
    found = find_files([CorpusPath(folder)], files.scratch, gitignore=True)
    return sorted(file.name for file in found.files)


def rule(seeded):
    start, end = seeded.choice(["", "", "!", "/", "!/"]), seeded.choice(["", "", "/"])
    return start + "/".join(seeded.choices(PARTS, k=seeded.choice([1, 1, 2, 3]))) + end


@pytest.mark.parametrize("seed", range(40))
def test_random_rules_in_nested_files(files, seed):
    seeded = random.Random(seed)
    git("init", "-q", ".")
    paths = {"/".join(seeded.choices(NAMES, k=seeded.randint(1, 4))) for _ in range(60)}
    leaves = sorted(path for path in paths if not any(p.startswith(f"{path}/") for p in paths))
    for path in leaves:
        files.write(path, "text")
    for folder in ["", *seeded.sample([os.path.dirname(path) for path in leaves], 5)]:
        rules = seeded.choice(["\n", "\r\n"]).join(rule(seeded) for _ in range(4))
        files.write(os.path.join(folder, ".gitignore"), rules)
    assert walked(".", files) == unignored_by_git(".")


def test_rules_above_a_folder_hold_up_to_the_top_of_its_repository(files):
    for name in ("src/a.log", "src/a.py", "src/out/b.py", "src/lib/out/c.py"):
        files.write(name, "text")
    files.write(".gitignore", "\ufeff*.log\n/src/out\n")
    assert len(walked("src", files)) == 4
    git("init", "-q", ".")
    assert walked("src", files) == unignored_by_git("src") == ["src/a.py", "src/lib/out/c.py"]
    git("init", "-q", "src")
    assert len(walked("src", files)) == 4
