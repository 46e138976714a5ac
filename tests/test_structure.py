"""What import-linter's layers leave open: no circle of imports, and one name for one thing."""

import ast
import graphlib
import tomllib
from collections import Counter
from pathlib import Path

import grimp

import harness

ROOT = Path(__file__).parents[1]
SOURCE = [path for folder in ("harness", "adapters") for path in (ROOT / folder).rglob("*.py")]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_there_is_no_circle_of_imports():
    graph = grimp.build_graph("harness", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()


def test_no_two_modules_share_a_name():
    names = [path.parent.name if path.stem == "__init__" else path.stem for path in SOURCE]
    # The module study/study.py is what its folder is named after.
    assert set(repeated(names)) <= {"job", "result", "page", "study"}


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_bytes()) for path in SOURCE]
    names = [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    assert repeated(name.lstrip("_") for name in names) == []


def test_everything_public_has_a_docstring_of_its_own():
    for name in dir(harness):
        text = getattr(harness, name).__doc__
        # A dataclass without one is given its signature.
        assert text, name
        assert not text.startswith(f"{name}("), name


def test_the_wheel_lists_every_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = (path.parent.relative_to(ROOT) for path in SOURCE if path.stem == "__init__")
    packages = {".".join(folder.parts).removeprefix("harness.") for folder in folders}
    listed = {name.removeprefix("harness.") for name in settings["tool"]["setuptools"]["packages"]}
    assert packages <= listed
