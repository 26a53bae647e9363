"""`wavefront doctor`: which backend runs and why, with the fix for whatever is missing."""

import os
import platform
import sys
import textwrap
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from wavefront.device import backend, machine

NVRTC_WHEELS = {12: "nvidia-cuda-nvrtc-cu12", 13: "nvidia-cuda-nvrtc"}
Version = tuple[int, int]


@dataclass(frozen=True)
class Facts:
    """What stands between this Python and a GPU. A version is None when it could not be had."""

    failure: str | None
    driver: Version | None = None
    cupy: dict[str, str] = field(default_factory=dict)
    built_for: Version | None = None
    nvrtc: Version | None = None
    nvrtc_wheels: dict[str, str] = field(default_factory=dict)
    conda_inactive: bool = False


def run(options: Namespace) -> int:
    """Print what runs kernels here, with fixes. Return 1 if the lessons cannot run."""
    facts = gather()
    simulator_works, simulator = _simulator()
    rows = {
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}, in {sys.prefix}",
        "Simulator": simulator,
        "NVIDIA driver": f"supports CUDA up to {_dotted(facts.driver)}" if facts.driver else "none found",
        "CuPy": _describe_cupy(facts),
    }
    if facts.cupy:
        rows["Test kernel"] = "ran on the GPU" if facts.failure is None else facts.failure.splitlines()[0]
    for name, value in rows.items():
        print(f"{name + ':':<15}{value}")
    for paragraph in advice(facts):
        print("\n" + "\n".join(_wrap(line) for line in paragraph.splitlines()))
    if not simulator_works:
        print("\nThe checks need the simulator, even beside a GPU. If that message gives no fix, reinstall the course.")
        return 1
    if facts.failure and backend.requested_backend() == "gpu":
        print(
            f"\n{backend.VARIABLE}=gpu asks for a GPU, and no kernel can run on one here.\n"
            f"Fix: unset {backend.VARIABLE}, and every lesson runs on the simulator."
        )
        return 1
    print(f"\n{backend.chosen_backend().summary}")
    return 0


def gather() -> Facts:
    """Find out the driver, CuPy and NVRTC of this machine."""
    failure = backend.cupy_failure()
    built_for = nvrtc = None
    # Each of these fails in its own way on a broken installation, and `failure` has the reason already.
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        cuda = import_module("cupy").cuda
        built_for = machine.cuda_version(cuda.driver.get_build_version())
        nvrtc = cuda.nvrtc.getVersion()
    return Facts(
        failure,
        machine.driver_version(),
        machine.installed_versions(*machine.CUPY_PACKAGES),
        built_for,
        nvrtc,
        machine.installed_versions(*NVRTC_WHEELS.values()),
        conda_inactive=Path(sys.prefix, "conda-meta").is_dir() and "CONDA_PREFIX" not in os.environ,
    )


def advice(facts: Facts) -> list[str]:
    """Return a paragraph for each thing in the way, with its fix."""
    if not facts.cupy:
        if facts.driver and facts.failure:
            return [f"There is an NVIDIA driver but no CuPy.\nFix: {machine.how_to_get_cupy(facts.driver)}."]
        return []
    found = [*_installation(facts), *_driver(facts)]
    if facts.failure and not found:
        return [
            f"CuPy could not run a kernel, and said: {facts.failure}\n"
            "Fix: if `nvidia-smi` fails too, reinstall the driver and restart; if not, reinstall CuPy."
        ]
    return found


def _installation(facts: Facts) -> Iterator[str]:
    """Yield a paragraph for each fault in CuPy's installation."""
    if len(facts.cupy) > 1:
        yield (
            "Several CuPy packages are installed, and they overwrite each other's files.\n"
            f"Fix: `pip uninstall {' '.join(facts.cupy)}`, then install one of them."
        )
    if facts.conda_inactive and facts.built_for is None:
        yield (
            "This conda environment is not activated, and conda's CuPy cannot find its CUDA until it is.\n"
            "Fix: `micromamba activate wavefronts` (or `conda activate`), then try again."
        )
    if facts.built_for is None:
        return
    cuda = facts.built_for[0]
    if facts.nvrtc is None:
        install = "micromamba install cuda-nvrtc" if "cupy" in facts.cupy else f'pip install "cupy-cuda{cuda}x[ctk]"'
        yield f"CuPy cannot find NVRTC, the compiler that it needs.\nFix: `{install}`."
    elif facts.nvrtc[0] != cuda:
        wheel = NVRTC_WHEELS.get(facts.nvrtc[0])
        fix = f"point CUDA_PATH at a CUDA {cuda} toolkit."
        if wheel in facts.nvrtc_wheels and wheel == NVRTC_WHEELS[12] and "cupy" not in facts.cupy:
            # The course itself depends on that wheel, so removing it would not last.
            fix = f'`pip install "cupy-cuda{cuda}x[ctk]"`, which brings the right one.'
        elif wheel in facts.nvrtc_wheels:
            fix = (
                f"`pip uninstall {wheel}`, which CuPy loads ahead of the right one. "
                "If another package needs it, give the course an environment of its own."
            )
        yield (
            f"CuPy and its compiler do not match: it was built for CUDA {cuda}, "
            f"but it loads NVRTC {_dotted(facts.nvrtc)}.\nFix: {fix}"
        )


def _driver(facts: Facts) -> Iterator[str]:
    """Yield a paragraph for a driver that is missing, too old, or offers no GPU."""
    if facts.failure is None:
        return
    if facts.driver is None:
        yield (
            "CuPy is installed, but there is no NVIDIA driver for it to talk to. With no NVIDIA GPU that is as it "
            "should be: every lesson runs on the simulator.\n"
            "Fix, if there is a GPU: install NVIDIA's driver, until `nvidia-smi` lists the card. In Colab, choose a "
            "GPU under Runtime > Change runtime type. In Docker, add `--gpus all`."
        )
    elif facts.built_for and facts.driver[0] < facts.built_for[0]:
        yield (
            f"The driver is too old: this CuPy needs CUDA {facts.built_for[0]}, and the driver supports up to "
            f"{_dotted(facts.driver)}.\nFix: "
            + (f"update the driver, or remove {', '.join(facts.cupy)} and " if facts.driver[0] >= 12 else "")
            + f"{machine.how_to_get_cupy(facts.driver)}."
        )
    elif "NoDevice" in facts.failure or "NO_DEVICE" in facts.failure:
        yield (
            "The driver offers no GPU.\n"
            "Fix: see that `nvidia-smi` lists one and that CUDA_VISIBLE_DEVICES does not hide it. On a cluster, "
            "ask for a node with a GPU."
        )


def _simulator() -> tuple[bool, str]:
    """Try a kernel on the simulator. Return whether it worked, and a line that says so."""
    try:
        import rawsim

        backend.run_probe(rawsim)
        return True, f"works, with {rawsim.compiler_version()}"
    except Exception as error:  # Whatever it is, it is the diagnosis.
        return False, f"does not work: {error}"


def _describe_cupy(facts: Facts) -> str:
    """Return one line on the installed CuPy: its version, the CUDA that it was built for, and its NVRTC."""
    parts = [f"{name} {version}" for name, version in facts.cupy.items()] or ["not installed"]
    if facts.built_for:
        parts.append(f"built for CUDA {_dotted(facts.built_for)}")
    if facts.nvrtc:
        parts.append(f"compiling with NVRTC {_dotted(facts.nvrtc)}")
    return ", ".join(parts)


def _dotted(version: Version) -> str:
    """Return a version as "12.4"."""
    return f"{version[0]}.{version[1]}"


def _wrap(line: str) -> str:
    """Wrap a line at 100 columns, without breaking a command's words."""
    return textwrap.fill(line, 100, break_on_hyphens=False, break_long_words=False)
