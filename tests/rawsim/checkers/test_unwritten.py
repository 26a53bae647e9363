"""What cp.empty leaves stays unwritten through copies and other array operations."""

import numpy as np
import pytest

import rawsim as cp

READ = """extern "C" __global__ void read(const ITEM* x, int i, double* out) { *out = x[i]; }"""
TYPES = {"int32": "int", "int8": "char", "float64": "double", "float32": "float", "bool": "bool"}


def unwritten(y):
    """The elements that a kernel is blamed for reading."""
    kernel, y = cp.RawKernel(READ, "read", (f"-DITEM={TYPES[y.dtype.name]}",)), y.ravel()
    blamed = []
    for index in range(y.size):
        with cp.findings() as found:
            kernel((1,), (1,), (y, index, cp.zeros(1)))
        blamed += [index for each in found if each.kind == "uninitialized"]
    return blamed


def half_written():
    x = cp.empty(4, cp.int32)
    x[0], x[2] = 5, cp.poison(cp.int32)
    return x


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("y = x.copy()", [1, 3]),
        ("y = cp.array(x).copy().copy()", [1, 3]),
        ("y = cp.copy(x)", [1, 3]),
        ("y = x.astype(cp.float64)", [1, 3]),
        ("y = x.astype(cp.int8)", [1, 3]),
        ("y = x.astype(bool)", [1, 3]),
        ("y = cp.ascontiguousarray(x[::-1])", [0, 2]),
        ("y = x.reshape(2, 2).T.ravel()", [2, 3]),
        ("y = cp.asfortranarray(x.reshape(2, 2)).copy()", [1, 3]),
        ("y = x[[3, 0]]", [0]),
        ("y = x[1].copy()", [0]),
        ("y = cp.concatenate([y[:1], x])", [2, 4]),
        ("y = cp.array([x, y])", [1, 3]),
        ("y = cp.roll(x, 1)", [0, 2]),
        ("y[...] = x", [1, 3]),
        ("y[1:] = x[:3]", [2]),
        ("y[[0, 3]] = x[:2]", [3]),
        ("cp.copyto(y, x)", [1, 3]),
        ("x[1:] = x[:3]; y = x", [2]),
        ("y = cp.full(2, x[1])", [0, 1]),
        ("y = x + 1", [1, 3]),
        ("x += 1; y = x", [1, 3]),
        ("y = x.reshape(2, 2).sum(axis=0, dtype=cp.int32)", [1]),
        ("y = x[::2].copy()", []),
        ("y = x * 0", []),
        ("y = cp.where(cp.arange(4) == 1, 0, x)", [3]),
        ("y = x.copy(); y[1] = 1; x[3] = 1", [3]),
        ("x[...] = y; y = x", []),
        ("y = cp.zeros_like(x)", []),
        (
            "s = cp.cuda.Stream()\nwith s: s.begin_capture(); y = x.copy(); g = s.end_capture()\nx[1] = 1; g.launch()",
            [3],
        ),
    ],
)
def test_an_element_is_unwritten_if_it_came_from_one_that_is(script, wanted):
    names = {"cp": cp, "x": half_written(), "y": cp.zeros(4, cp.int32)}
    exec(script, names)
    assert unwritten(names["y"]) == wanted


@pytest.mark.parametrize(
    "reduction",
    [
        "cp.empty(2, cp.int32).sum()",
        "cp.empty(3).argmin()",
        "cp.linalg.norm(cp.empty(3))",
        "cp.ones(2) @ cp.empty(2)",
        "x.min()",
        "x.copy().mean()",
        "(x > 0).sum()",
        "x.reshape(2, 2).sum(axis=1)",
    ],
)
def test_a_reduction_of_unwritten_memory_is_found_at_once(reduction):
    with pytest.raises(cp.KernelError, match="read elements that nothing had written") as raised:
        eval(reduction, {"cp": cp, "x": half_written()})
    assert raised.value.kind == "uninitialized"


def test_a_reduction_that_leaves_the_unwritten_out_is_silent():
    x = half_written()
    assert x[:1].sum() == cp.where(cp.arange(4) == 0, x, 0).max() == 5 and cp.empty(0).sum() == 0
    with cp.checks("bounds"):
        assert x.max() == cp.poison(cp.int32)


def test_constant_memory_can_be_unwritten_too():
    module = cp.RawModule(code='__constant__ int c[4]; extern "C" __global__ void k(int* x) { *x = c[1]; }')
    cp.ndarray(4, cp.int32, module.get_global("c"))[...] = half_written()
    with pytest.raises(cp.KernelError, match=r"read c\[1\], which nothing had written"):
        module.get_function("k")((1,), (1,), (cp.zeros(1, cp.int32),))


def test_following_them_changes_no_value():
    x, y = half_written(), cp.ones(4, cp.int32)
    host = x.get()
    y += x
    x[1:] = x[:3]
    np.testing.assert_array_equal([y.get(), x.copy().get()], [host + 1, host[[0, 0, 1, 2]]])
