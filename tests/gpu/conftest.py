"""The GPU check: each test here runs once on real CuPy and once on the simulator."""

import functools
from importlib import import_module

import pytest

from wavefront.device import backend

_failure = functools.cache(backend.cupy_failure)


@pytest.fixture(params=["gpu", "sim"])
def cp(request, monkeypatch):
    """Meanwhile `from wavefront import cp` gives the same module."""
    if request.param == "gpu" and _failure():
        pytest.skip(f"no GPU was checked: {_failure()}")
    monkeypatch.setenv(backend.VARIABLE, request.param)
    backend.chosen.cache_clear()
    yield import_module("cupy" if request.param == "gpu" else "rawsim")
    backend.chosen.cache_clear()
