"""The GPU check: each test here runs once on real CuPy and once on the simulator."""

import functools
from importlib import import_module

import pytest

from wavefront.device import backend

_failure = functools.cache(backend.cupy_failure)


def pytest_collection_modifyitems(config, items):
    """With no GPU, leave out the tests that need one. If a path names them, they stay and say why they are skipped."""
    if config.args_source is config.ArgsSource.ARGS or not _failure():
        return
    on_gpu = {item for item in items if hasattr(item, "callspec") and item.callspec.params.get("cp") == "gpu"}
    config.hook.pytest_deselected(items=list(on_gpu))
    items[:] = [item for item in items if item not in on_gpu]


@pytest.fixture(params=["gpu", "sim"])
def cp(request, monkeypatch):
    """Meanwhile `from wavefront import cp` gives the same module."""
    if request.param == "gpu" and _failure():
        pytest.skip(f"no GPU was checked: {_failure()}")
    monkeypatch.setenv(backend.VARIABLE, request.param)
    backend.chosen_backend.cache_clear()
    yield import_module("cupy" if request.param == "gpu" else "rawsim")
    backend.chosen_backend.cache_clear()
