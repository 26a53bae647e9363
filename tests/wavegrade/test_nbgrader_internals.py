"""One module knows nbgrader's internals, so that only it can break when nbgrader changes."""

import ast
from pathlib import Path

from nbgrader import api

import wavegrade
from wavegrade import plugins
from wavegrade.course import generating
from wavegrade.marking import handlers, saves, server

PACKAGE = Path(wavegrade.__file__).parent
DATABASE = ("sqlite3", "sqlalchemy", "alembic", "nbgrader.dbutil")


def reaches_inside(node):
    if isinstance(node, ast.Import):
        return any(alias.name.startswith(DATABASE) for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        return any(f"{node.module}.{alias.name}".startswith(DATABASE) for alias in node.names)
    private = {name for kind in (api.Notebook, api.Gradebook) for name in vars(kind) if name.startswith("_")}
    names = {"db", "engine", "__table__", *(name for name in private if not name.endswith("__"))}
    return isinstance(node, ast.Attribute) and node.attr in names


def test_only_one_module_reaches_into_the_gradebook():
    found = [path for path in PACKAGE.rglob("*.py") if any(map(reaches_inside, ast.walk(ast.parse(path.read_bytes()))))]
    assert found == [PACKAGE / "results/gradebook.py"]


def test_no_class_overrides_or_calls_a_private_method_of_nbgrader():
    checked = 0
    for module in (plugins, generating, handlers, saves, server):
        for node in ast.parse(Path(module.__file__).read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                bases = [base for base in getattr(module, node.name).__mro__ if base.__module__.startswith("nbgrader")]
                private = {name for base in bases for name in vars(base) if name[0] == "_" and name[-1] != "_"}
                used = {getattr(each, "attr", getattr(each, "name", "")) for each in ast.walk(node)}
                assert not used & private, node.name
                checked += bool(private)
    assert checked
