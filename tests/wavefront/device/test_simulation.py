"""A driver on the simulator does what it does when it is called, wherever its arrays and kernels are.

With a GPU these tests use real CuPy, and otherwise a stand-in.
"""

import sys
from types import ModuleType

import numpy as np
import pytest

import rawsim
import wavefront as wf
from rawsim.runtime import image
from tests.support import stand_in_cupy
from wavefront.device import backend
from wavefront.device.simulation import simulated_cp

NOTEBOOK = '''
from functools import partial
import numpy as np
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

module = cp.RawModule(name_expressions=["scale<int>"], enable_cooperative_groups=True, code="""
    __constant__ int factor[2];
    __device__ int launches;
    template <class T> __global__ void scale(T* x) { x[0] = factor[1]; x[1] = ++launches; }""")
scale = module.get_function("scale<int>")
factor, launches = (cp.ndarray((n,), "i4", module.get_global(name)) for n, name in ((2, "factor"), (1, "launches")))
factor.set(np.int32([0, 5]))
launches.set(np.int32([10]))

def scaled(kernel):
    x = cp.zeros(2, "i4")
    kernel((1,), (1,), (x,))
    return x.get().tolist()

def filled_before(kernel): return scaled(module.get_function("scale<int>"))
def given_the_module(kernel, given): return scaled(given.get_function("scale<int>"))

def filling_by_name(kernel):
    cp.ndarray((2,), "i4", module.get_global("factor")).set(np.int32([0, 7]))
    return scaled(scale)

def filling_a_view(kernel):
    factor[1:].set(np.int32([7]))
    return scaled(kernel)
'''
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
with_variables = pytest.mark.parametrize(
    ("call", "factor"),
    [
        ("scaled, scale", 5),
        ("filled_before, add", 5),
        ("given_the_module, add, module", 5),
        ("filling_by_name, add", 7),
        ("filling_a_view, scale", 7),
    ],
)


@pytest.fixture(params=["simulator", "beside a GPU"])
def notebook(request, monkeypatch):
    on_gpu = request.param != "simulator"
    cp = rawsim if not on_gpu else stand_in_cupy.install(monkeypatch) if backend.cupy_failure() else sys.modules["cupy"]
    monkeypatch.setitem(sys.modules, "cupy", cp)  # the grader puts the simulator there
    monkeypatch.setattr(backend, "chosen_backend", lambda: backend.Backend(cp, on_gpu, ""))
    names = {"cp": cp}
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


@with_variables
def test_a_profile_sees_a_modules_variables_and_leaves_them_as_they_were(notebook, call, factor):
    assert wf.profile(*eval(call, notebook)).result == [factor, 11]
    assert (notebook["factor"].tolist(), notebook["launches"].tolist()) == ([0, 5], [10])


@with_variables
def test_a_bill_sees_a_modules_variables_and_changes_them(notebook, call, factor):
    assert wf.bill(*eval(call, notebook)).result == [factor, 11]
    assert (notebook["factor"].tolist(), notebook["launches"].tolist()) == ([0, factor], [11])


@pytest.mark.parametrize("recorded", [False, True])
def test_one_launch_of_a_template_kernel_sees_its_variables(notebook, recorded):
    image._image.cache_clear()  # as after many other kernels
    kernel = wf.record(notebook["scale"]) if recorded else notebook["scale"]
    notebook["factor"].set(np.int32([0, 6]))
    examined = wf.examine(kernel, (1,), (1,), (np.zeros(2, "i4"),))
    assert not examined.findings and examined.arrays["x"].tolist() == [6, 11]
    wf.profile(kernel, (1,), (1,), (np.zeros(2, "i4"),))
    assert notebook["launches"].tolist() == [10]


def test_a_check_is_not_charged_for_moving_an_array(notebook):
    with rawsim.tally() as bill, simulated_cp(notebook["through_a_helper"]):
        assert notebook["through_a_helper"](None) == ADDED
    assert (bill.copies_to_device, bill.copies_to_host) == (0, 1)


def test_a_driver_may_import_cupy_itself(notebook):
    assert wf.bill(notebook["importing"], notebook["add"]).launches == 1


@pytest.mark.parametrize("call", ["helper()", "mine.helper()", "mine.cp.asarray(mine.START)"])
def test_a_driver_may_use_the_students_own_module(notebook, call):
    mine = ModuleType("mine")
    mine.__file__, mine.cp = "/lessons/mine.py", notebook["cp"]
    exec("START = cp.zeros(4, 'i4')\ndef helper(): return cp.asarray(START)", vars(mine))
    names = {"mine": mine, "helper": mine.helper}
    exec(f"def driver(kernel):\n    kernel((1,), (4,), (x := {call},))\n    return x.tolist()", names)
    assert wf.profile(names["driver"], notebook["add"]).result == [1] * 4 and mine.START.tolist() == [0] * 4
    assert wf.bill(names["driver"], notebook["add"]).result == mine.START.tolist() == [1] * 4
    assert mine.cp is notebook["cp"]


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
    code = f"{notebook['add'].code} // in CuPy, kernels of the same code share their limit"
    raised = (rawsim if maker == "rawsim" else notebook["cp"]).RawKernel(code, "add")
    raised.max_dynamic_shared_size_bytes = 60_000
    launch = (1,), (4,), (notebook["H"],)
    assert wf.profile(raised, *launch, shared_mem=60_000).sectors == 2
    assert not wf.examine(wf.record(raised), *launch, shared_mem=60_000).findings
    assert wf.examine(notebook["add"], *launch, shared_mem=60_000).findings[0].kind == "launch"


def test_a_kernel_that_cupy_cannot_compile_gets_the_simulators_finding(notebook):
    assert wf.examine(notebook["cp"].RawKernel("no CUDA", "k"), (1,), (1,), ()).findings[0].kind == "compile"
