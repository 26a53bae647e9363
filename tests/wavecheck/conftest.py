"""Mark the tests of Python-only answers `no_compiler`, which the run under clang leaves out."""

import os
from pathlib import Path

import pytest

from wavecheck import answers
from wavecheck.engine.running.kernel import Kernel

# A driver's stand-in is compiled too, so each solution still runs.
ALWAYS = "test_the_solution_earns_everything_and_the_starter_nothing"
FOLDERS = [Path(__file__).parent / name for name in ("answers", "engine")]


def _is_python_only(item):
    if item.path.parent not in FOLDERS or item.originalname == ALWAYS:
        return False
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names = [name for value in values if isinstance(name := getattr(value, "answer", value), str)]
    forms = [answers.load(name).runner for name in names if name in answers.names()]
    return forms and not any(isinstance(form, Kernel) for form in forms)


def pytest_configure(config):
    config.addinivalue_line("markers", "no_compiler: the same under any compiler, so left out under clang")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(config, items):
    for item in filter(_is_python_only, items):
        item.add_marker(pytest.mark.no_compiler)
    if os.environ.get("RAWSIM_FRONTEND") == "clang":
        left_out = {item for item in items if item.get_closest_marker("no_compiler")}
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]
