"""The choice of backend and `doctor`, with a stand-in for CuPy: no test here needs or proves a GPU."""

import subprocess
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

import rawsim
import wavefront
from wavecheck.student.commands import main
from wavecheck.student.commands.doctor import Facts, advice
from wavefront.device import backend, machine
from wavefront.device.kernels import simulated_kernel
from wavefront.device.simulation import simulated_cp

NO_DRIVER = "cudaErrorInsufficientDriver: CUDA driver version is insufficient for CUDA runtime version"
ADD = 'extern "C" __global__ void add(int* x) { x[threadIdx.x] += STEP; }'


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch):
    monkeypatch.delenv("WAVEFRONT_BACKEND", raising=False)
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(machine, "driver_version", lambda: None)
    monkeypatch.setattr(machine, "installed_versions", lambda *_: {})
    backend.chosen_backend.cache_clear()
    yield
    backend.chosen_backend.cache_clear()


@pytest.fixture
def cupy(monkeypatch):
    module = ModuleType("cupy")
    module.__spec__, module.__version__ = ModuleSpec("cupy", None), "14.0"
    module.zeros, module.int32, module.RawKernel = rawsim.zeros, rawsim.int32, rawsim.RawKernel
    module.cuda = SimpleNamespace(
        driver=SimpleNamespace(get_build_version=lambda: 12090), nvrtc=SimpleNamespace(getVersion=lambda: (12, 9))
    )
    monkeypatch.setitem(sys.modules, "cupy", module)
    monkeypatch.setattr(
        machine, "installed_versions", lambda *names: {"cupy-cuda12x": "14.0"} if "cupy" in names else {}
    )
    return module


def no_driver(*_, **__):
    warnings.warn("CUDA path could not be detected", stacklevel=1)
    raise RuntimeError(NO_DRIVER)


def announcement(capsys):
    wavefront.announce()
    out, err = capsys.readouterr()
    assert out.count("\n") == 1 and not err
    return out


def test_with_no_cupy_the_simulator_runs(capsys):
    assert wavefront.cp is rawsim and not wavefront.on_gpu()
    assert "simulator" in announcement(capsys)


@pytest.mark.parametrize(
    ("driver", "fix"), [((12, 4), "--extra cuda12"), ((13, 0), "--extra cuda13"), ((11, 8), "update the NVIDIA driver")]
)
def test_with_a_driver_the_line_says_how_to_get_cupy(capsys, monkeypatch, driver, fix):
    monkeypatch.setattr(machine, "driver_version", lambda: driver)
    assert fix in announcement(capsys)


def test_a_cupy_that_runs_a_kernel_is_used_unwrapped(cupy, capsys):
    assert wavefront.cp is cupy and wavefront.on_gpu()
    assert "on the GPU" in announcement(capsys)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", [no_driver, lambda *_: lambda *_: None], ids=["raises", "writes nothing"])
def test_a_cupy_that_cannot_run_a_kernel_is_passed_over(cupy, capsys, monkeypatch, kernel):
    cupy.RawKernel = kernel
    monkeypatch.setattr(machine, "driver_version", lambda: (12, 4))
    assert wavefront.cp is rawsim
    assert "wavefront doctor" in announcement(capsys)
    assert "UserWarning" not in backend.cupy_failure()


def test_the_simulator_can_be_forced(cupy, monkeypatch):
    monkeypatch.setenv("WAVEFRONT_BACKEND", "sim")
    assert wavefront.cp is rawsim


@pytest.mark.parametrize(("value", "message"), [("gpu", "CuPy is not installed"), ("cuda", "gpu or sim")])
def test_a_backend_that_cannot_be_had_is_an_error(monkeypatch, value, message):
    monkeypatch.setenv("WAVEFRONT_BACKEND", value)
    with pytest.raises(RuntimeError, match=message):
        from wavefront import cp  # noqa: F401


def test_what_the_gpu_check_imports_needs_no_notebook_libraries():
    program = """
import sys
sys.modules.update(dict.fromkeys(["Bio", "matplotlib", "ipywidgets", "IPython", "nbformat"]))
from wavefront import Scoring, align, announce, bill, bundled, cp, encode, shuffled, sweep
print(align(bundled("HBB"), bundled("HBD")).score)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "1151"


def test_every_public_name_loads():
    assert all(getattr(wavefront, name) is not None for name in wavefront.__all__)
    assert not hasattr(wavefront, "allign")


def test_a_bill_is_drawn_up_on_the_simulator_beside_a_gpu(cupy):
    notebook = {"cp": cupy}
    exec(
        "def twice(kernel, x):\n x = cp.asarray(x)\n for _ in 'ab': kernel((1,), (3,), (x,))\n return x.get()", notebook
    )
    kernel = SimpleNamespace(code=ADD, name="add", options=("-DSTEP=5",))
    bill = wavefront.bill(notebook["twice"], kernel, np.arange(3, dtype=np.int32))
    assert bill.result.tolist() == [10, 11, 12]
    assert (bill.launches, bill.threads, bill.copies_to_device, bill.bytes_to_host) == (2, 6, 1, 12)
    with pytest.raises(KeyError), simulated_cp(notebook["twice"]):
        raise KeyError
    assert notebook["cp"] is cupy


def test_a_simulated_kernel_can_take_other_options():
    x = rawsim.zeros(1, dtype=np.int32)
    simulated_kernel(rawsim.RawKernel(ADD, "add", options=("-DSTEP=5",)), ["-DSTEP=7"])((1,), (1,), (x,))
    assert x.get().tolist() == [7]


def test_doctor_on_a_plain_laptop(capsys):
    assert main(["doctor"]) == 0
    out = capsys.readouterr().out
    assert "Simulator:     works" in out and "Kernels run on the CPU simulator" in out and "Fix" not in out


def test_doctor_explains_a_cupy_with_no_driver_and_the_wrong_compiler(cupy, capsys):
    cupy.zeros = no_driver
    cupy.cuda.nvrtc.getVersion = lambda: (13, 1)
    assert main(["doctor"]) == 0
    out = capsys.readouterr().out
    assert "no NVIDIA driver" in out and "built for CUDA 12, but it loads NVRTC 13.1" in out


def test_doctor_does_not_send_you_to_itself_when_a_gpu_is_demanded(monkeypatch, capsys):
    monkeypatch.setenv("WAVEFRONT_BACKEND", "gpu")
    assert main(["doctor"]) == 1
    said = "".join(capsys.readouterr())
    assert "Fix: unset WAVEFRONT_BACKEND" in said and "doctor" not in said


def test_doctor_fails_when_the_simulator_does(monkeypatch, capsys):
    monkeypatch.setattr(rawsim, "RawKernel", no_driver)
    with pytest.warns(UserWarning):
        assert main(["doctor"]) == 1
    assert "does not work" in capsys.readouterr().out


HEALTHY = {"driver": (12, 8), "cupy": {"cupy-cuda12x": "14.0"}, "built_for": (12, 9), "nvrtc": (12, 9)}


@pytest.mark.parametrize(
    ("change", "fix"),
    [
        ({"cupy": {}, "built_for": None}, "uv run --extra cuda12"),
        ({"nvrtc": (13, 0), "nvrtc_wheels": {"nvidia-cuda-nvrtc": "13.0"}}, "`pip uninstall nvidia-cuda-nvrtc`"),
        ({"nvrtc": (13, 0)}, "CUDA_PATH"),
        (
            {"driver": (13, 0), "built_for": (13, 0), "nvrtc_wheels": {"nvidia-cuda-nvrtc-cu12": "12.9"}},
            '`pip install "cupy-cuda13x[ctk]"`',
        ),
        ({"nvrtc": None}, "cupy-cuda12x[ctk]"),
        ({"built_for": (13, 0), "nvrtc": (13, 0)}, "driver is too old"),
        ({"cupy": {"cupy": "14.0", "cupy-cuda12x": "14.0"}}, "pip uninstall cupy cupy-cuda12x"),
        ({"built_for": None, "conda_inactive": True}, "micromamba activate"),
        ({"failure": "cudaErrorNoDevice"}, "CUDA_VISIBLE_DEVICES"),
        ({"failure": "something new"}, "something new"),
    ],
)
def test_doctor_gives_one_fix_for_one_fault(change, fix):
    assert advice(Facts(None, **HEALTHY)) == []
    (paragraph,) = advice(Facts(**{"failure": "it failed", **HEALTHY, **change}))
    assert fix in paragraph
