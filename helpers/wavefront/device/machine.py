"""What this machine has: a CUDA driver, and CuPy with its compiler."""

import ctypes
import sys
from importlib import metadata

CUPY_PACKAGES = ("cupy", "cupy-cuda11x", "cupy-cuda12x", "cupy-cuda13x")


def driver_version() -> tuple[int, int] | None:
    """Return the newest CUDA version that the NVIDIA driver supports, or None with no driver."""
    driver, version = _load_driver(), ctypes.c_int()
    if driver is None or driver.cuDriverGetVersion(ctypes.byref(version)) != 0 or version.value == 0:
        return None
    return cuda_version(version.value)


def has_gpu() -> bool:
    """Return True if the NVIDIA driver offers a GPU. It refuses to start with none."""
    driver = _load_driver()
    return driver is not None and driver.cuInit(0) == 0


def _load_driver() -> ctypes.CDLL | None:
    """Load the NVIDIA driver's library, or return None if it is not installed."""
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None


def cuda_version(number: int) -> tuple[int, int]:
    """Split a CUDA version number into major and minor: 12090 gives (12, 9)."""
    return number // 1000, number % 1000 // 10


def installed_versions(*packages: str) -> dict[str, str]:
    """Return the version of each of these packages that is installed."""
    versions = {}
    for package in packages:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return versions


def how_to_get_cupy(driver: tuple[int, int]) -> str:
    """Return the advice for installing the CuPy that suits this driver's CUDA version."""
    if driver[0] < 12:
        return "update the NVIDIA driver to one for CUDA 12 or later, then run `wavefront doctor`"
    cuda = min(driver[0], 13)
    return f'start with `uv run --extra cuda{cuda} wavefront lab`, or `pip install "cupy-cuda{cuda}x[ctk]"`'
