"""A driver on the simulator does what it does when it is called, wherever its arrays and kernels are."""

import sys

import numpy as np
import pytest

import rawsim
import wavefront as wf
from tests.support import stand_in_cupy
from wavefront.device import backend
from wavefront.device.simulation import simulated_cp

NOTEBOOK = """
from functools import partial
add = cp.RawKernel('extern "C" __global__ void add(int* x) { x[threadIdx.x] += 1; }', "add")
H = cp.zeros((2, 4), "i4")
kept = {"kernel": add, "launch": [(1,), (4,), (H[1],)]}

def run(kernel, whole, row):
    kernel((1,), (4,), (row,))
    return whole.get().tolist()

def by_name(kernel): return run(kernel, H, H[1])
def through_a_helper(kernel): return (lambda: by_name(add))()
def by_default(kernel, whole=H, *, row=H[1]): return run(kernel, whole, row)
def half_by_name(kernel, row): return run(kernel, H, row)
def enclosing(whole): return lambda kernel: run(kernel, whole, whole[1])

def in_a_dict(kernel):
    kept["kernel"](*kept["launch"])
    return H.get().tolist()

def importing(kernel):
    import cupy
    kernel((1,), (4,), (cupy.zeros(4, "i4"),))
"""
CALLS = [
    "run, add, H, H[1]",
    "by_name, add",
    "through_a_helper, add",
    "by_default, add",
    "half_by_name, add, H[1]",
    "enclosing(H), add",
    "in_a_dict, add",
    "partial(run, whole=H, row=H[1]), add",
]
ADDED = [[0] * 4, [1] * 4]


@pytest.fixture(params=["simulator", "beside a GPU"])
def notebook(request, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", rawsim)  # as in the grader
    monkeypatch.setattr(backend, "chosen_backend", lambda: backend.Backend(rawsim, False, ""))
    names = {"cp": rawsim if request.param == "simulator" else stand_in_cupy.install(monkeypatch)}
    exec(NOTEBOOK, names)
    before = dict(names)
    yield names
    assert all(names[name] is value for name, value in before.items()) and sys.modules["cupy"] is names["cp"]


@pytest.mark.parametrize("call", CALLS)
def test_a_profile_runs_on_copies_that_share_memory_as_the_arrays_do(notebook, call):
    assert wf.profile(*eval(call, notebook)).result == ADDED
    assert not notebook["H"].get().any()


@pytest.mark.parametrize("call", CALLS)
def test_a_bill_changes_the_arrays_and_counts_only_the_drivers_copies(notebook, call):
    bill = wf.bill(*eval(call, notebook))
    assert bill.result == notebook["H"].tolist() == ADDED
    assert (bill.launches, bill.copies_to_device, bill.copies_to_host) == (1, 0, 1)


def test_a_check_is_not_charged_for_moving_an_array(notebook):
    with rawsim.tally() as bill, simulated_cp(notebook["through_a_helper"]):
        assert notebook["through_a_helper"](None) == ADDED
    assert (bill.copies_to_device, bill.copies_to_host) == (0, 1)


def test_a_driver_may_import_cupy_itself(notebook):
    assert wf.bill(notebook["importing"], notebook["add"]).launches == 1


def test_an_array_that_the_driver_does_not_name_stays_where_it_is(notebook):
    with simulated_cp(notebook["run"]):
        assert isinstance(notebook["H"], wf.cp.ndarray)


@pytest.mark.parametrize("key", [np.s_[:, 1], np.s_[::-1, ::-2], np.s_[1, 2], np.s_[:0]], ids=str)
def test_any_view_keeps_its_place_in_a_copy(notebook, key):
    def driver(view, row):
        row[...] = row[::-1]
        return view.get().tolist()

    expected = np.arange(8).reshape(2, 4)
    whole = notebook["cp"].asarray(expected)
    expected[1] = expected[1, ::-1]
    assert wf.profile(driver, whole[key], whole[1]).result == expected[key].tolist()


def test_a_copy_of_unwritten_memory_is_unwritten():
    names = {"cp": rawsim}
    exec(NOTEBOOK, names)
    whole = rawsim.empty((2, 4), "i4")
    with pytest.raises(rawsim.KernelError) as fault:
        wf.profile(names["run"], names["add"], whole, whole[1])
    assert fault.value.kind == "uninitialized"


@pytest.mark.parametrize("maker", ["cp", "rawsim"])
def test_a_raised_limit_on_shared_memory_goes_with_its_kernel(notebook, maker):
    raised = (rawsim if maker == "rawsim" else notebook["cp"]).RawKernel(notebook["add"].code, "add")
    raised.max_dynamic_shared_size_bytes = 60_000
    launch = (1,), (4,), (notebook["H"],)
    assert wf.profile(raised, *launch, shared_mem=60_000).sectors == 2
    assert not wf.examine(wf.record(raised), *launch, shared_mem=60_000).findings
    assert wf.examine(notebook["add"], *launch, shared_mem=60_000).findings[0].kind == "launch"


def test_a_kernel_that_cupy_cannot_compile_gets_the_simulators_finding(notebook):
    assert wf.examine(notebook["cp"].RawKernel("no CUDA", "k"), (1,), (1,), ()).findings[0].kind == "compile"
