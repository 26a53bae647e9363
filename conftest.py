"""How the tests are run. nbval and xdist may be absent, since the GPU check runs with pytest alone."""

import functools
import gc
import os
import signal
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest

collect_ignore_glob = ["tests/*.ipynb"]
# Grading needs fork, so on Windows it is done in WSL.
collect_ignore = ["tests/wavegrade"] if sys.platform == "win32" else []

MOST_WORKERS = 8
# nbval runs the other assignments only when a path names them. The site's tests run those, and check what they print.
SIX_LESSONS = "wavefronts"
LONGEST_FIRST = ("tests/browser", "tests/course", "tests/wavegrade", "source", "tests/wavecheck")

# The tests start hundreds of Pythons. With no bytecode, each would compile our packages again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The workers fill the cores already, and OpenBLAS's threads spin while they wait.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell starts its background jobs with this signal ignored, and the tests of Stop would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    """With no path given, use every core; `-n 0` turns that off. A run of chosen files, or on a GPU, stays as it is."""
    if config.pluginmanager.hasplugin("xdist") and not hasattr(config, "workerinput"):
        if config.option.numprocesses is None and config.args_source is not config.ArgsSource.ARGS:
            config.option.numprocesses = "auto"
            config.option.maxprocesses = config.option.maxprocesses or MOST_WORKERS
        if config.option.numprocesses and config.option.dist == "no":
            config.option.dist = "loadgroup"
            config.option.loadscopereorder = False
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    from wavefront.device import backend, machine  # only once the settings above are made

    # The tests expect the simulator, even beside a GPU. Those in tests/gpu choose for themselves.
    if machine.driver_version():
        os.environ.setdefault(backend.VARIABLE, "sim")
    if config.pluginmanager.hasplugin("nbval"):
        # Lax mode runs every cell, and compares the output of those tagged nbval-check-output.
        config.option.nbval_lax = True
        config.option.nbval_current_env = True
        if hasattr(config, "workerinput") and sys.platform != "win32":
            _connect_kernels_by_files(config)
    if hasattr(config, "workerinput"):
        config.option.loadgroup = True  # a worker reads only the command line


def _connect_kernels_by_files(config: pytest.Config) -> None:
    """A kernel's ports are chosen before it opens them. By then another worker may have one, and the kernel dies."""
    from nbval import kernel

    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    kernel.KernelManager = functools.partial(kernel.KernelManager, transport="ipc", ip=f"{folder.name}/kernel")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Leave the browser tests out of the quick run. All are slow, and need Playwright, which only CI installs."""
    if config.option.markexpr == "not slow" and collection_path == config.rootpath / "tests/browser":
        return True
    return None


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    """What is imported and collected lives to the end. The garbage collector leaves it out, and runs less often."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(10_000)
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    def place(item: pytest.Item) -> str:
        return item.path.relative_to(config.rootpath).as_posix()

    if config.args_source is not config.ArgsSource.ARGS:
        others = {item for item in items if item.path.suffix == ".ipynb" and item.path.parent.name != SIX_LESSONS}
        config.hook.pytest_deselected(items=list(others))
        items[:] = [item for item in items if item not in others]
    if hasattr(config, "workerinput"):
        for item in items:
            if group := _group(item, place(item)):
                item.add_marker(pytest.mark.xdist_group(group))
        # No core is left idle at the end while the other finishes a long test.
        items.sort(key=lambda item: [*map(place(item).startswith, LONGEST_FIRST), True].index(True))


def _group(item: pytest.Item, place: str) -> str | None:
    """Tests that share something costly go to one worker, one after another: a kernel, a fixture or a compilation."""
    if not isinstance(item, pytest.Function):
        return place if item.path.suffix == ".ipynb" else None
    scopes = {fixture.scope for overrides in item._fixtureinfo.name2fixturedefs.values() for fixture in overrides}
    if "package" in scopes:
        return place.rpartition("/")[0]
    if scopes & {"class", "module"}:
        return place
    case = item.callspec.params.get("case") if hasattr(item, "callspec") else None
    return f"kernel {case.name}" if hasattr(case, "code") else None
