"""What the simulator has of CuPy behaves as CuPy does, and what CuPy refuses, it refuses."""

import numpy as np
import pytest

ADD = 'extern "C" __global__ void add(int* x, int amount) { x[blockIdx.x * blockDim.x + threadIdx.x] += amount; }'
HOST = np.arange(12, dtype=np.int32).reshape(3, 4)


@pytest.mark.parametrize(
    "expression",
    [
        "xp.zeros(3)", "xp.ones((2, 2), xp.int8)", "xp.full(3, 7)", "xp.arange(2, 9, 3)", "xp.zeros_like(x)",
        "xp.full_like(x, 5)", "xp.array([[1.5, 2]])", "xp.eye(2)", "xp.linspace(0, 1, 5)", "xp.ascontiguousarray(x.T)",
        "x[1]", "x[:, ::-2]", "x[x > 4]", "x[[2, 0]]", "x.T", "x.reshape(2, -1)", "x.ravel()", "x.astype(xp.float32)",
        "x.view(xp.uint8)", "x + 1", "2 * x - x", "x / 2", "x // 5", "x % 5", "-x", "x << 1", "x == 3", "~(x > 2)",
        "x.sum()", "x.sum(axis=0)", "x.max(axis=1)", "x.argmax()", "x.mean()", "x.cumsum()", "xp.maximum(x, 5)",
        "xp.where(x > 5, x, 0)", "xp.concatenate([x, x])", "xp.sort(-x.ravel())", "x @ x.T",
        "xp.asfortranarray(x)", "xp.linalg.norm(x[0, :2] * 1.0)", "xp.isclose(x, x.tolist())",
        "x[:x[0, 2]]", "x[x[0, 1]:, ::x[0, 2]]", "xp.stack(divmod(x, 5))",
    ],
)  # fmt: skip
def test_an_expression_gives_a_device_array_with_numpys_values(cp, expression):
    result = eval(expression, {"xp": cp, "x": cp.asarray(HOST)})
    assert isinstance(result, cp.ndarray)
    np.testing.assert_array_equal(result.get(), eval(expression, {"xp": np, "x": HOST}), strict=True)


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("np.asarray(x)", TypeError),
        ("x + HOST", TypeError),
        ("cp.concatenate([[0], x[0]])", TypeError),
        ("cp.where(x > 1, [1, 2, 3, 4], 0)", TypeError),
        ("range(x.max())", TypeError),
        ("'ACGT'[x[0, 1]]", TypeError),
        ("x[0] = [1, 2, 3, 4]", (TypeError, ValueError)),  # the first up to CuPy 14.0, the second since
        ("x[...] = HOST", ValueError),
        ("x.set(HOST.astype(np.int64))", TypeError),
        ("x.set(HOST[:2])", ValueError),
        ("cp.asarray(['A', 'C'])", ValueError),
        ("cp.cuda.Stream.null.begin_capture()", RuntimeError),
    ],
)
def test_what_cupy_refuses_is_refused(cp, statement, error):
    with pytest.raises(error):
        exec(statement, {"cp": cp, "np": np, "HOST": HOST, "x": cp.asarray(HOST)})


@pytest.mark.parametrize("statement", ["x[x > 9] = HOST[0, :2]", "x[[2, 0]] = HOST[:2]", "x[0, [1, 3]] = [7, 8]"])
def test_an_index_by_arrays_takes_values_from_the_host(cp, statement):
    x, wanted = cp.asarray(HOST), HOST.copy()
    for each in (x, wanted):
        exec(statement, {"HOST": HOST, "x": each})
    assert x.tolist() == wanted.tolist() != HOST.tolist()


def test_a_launchs_sizes_may_not_be_on_the_device(cp):
    with pytest.raises(getattr(cp, "KernelError", TypeError), match=r"whole numbers|as an integer"):
        cp.RawKernel(ADD, "add")((cp.asarray(HOST)[0, 2],), (2,), (cp.zeros(8, cp.int32), 1))


def test_allclose_and_the_assertions_take_a_host_array_beside_a_device_array(cp):
    x = cp.asarray(HOST)
    assert np.allclose(HOST, x) and cp.allclose(x, HOST + 1e-9) and not cp.allclose(HOST + 1, x)
    cp.testing.assert_array_equal(x, HOST)
    cp.testing.assert_allclose(HOST + 0.01, desired=x, atol=0.1)
    cp.testing.assert_array_list_equal([x, x[0]], [HOST, HOST[0]])
    for name in ("assert_array_equal", "assert_allclose", "assert_array_almost_equal", "assert_array_less"):
        with pytest.raises(AssertionError):
            getattr(cp.testing, name)(x + 1, x)


def test_a_slice_shares_memory_and_a_copy_to_or_from_the_host_does_not(cp):
    host = np.zeros(6, np.int32)
    x = cp.asarray(host)
    cp.RawKernel(ADD, "add")((1,), (2,), (x[3:], 5))
    x[:1].fill(9)
    x.get()[1] = 7
    assert (x.tolist(), host.any(), int(x[3]), x[3:].data.ptr - x.data.ptr) == ([9, 0, 0, 5, 5, 0], False, 5, 12)


@pytest.mark.parametrize("grid", [(0,), (-3,), (1, 0, 1)])
def test_an_empty_grid_runs_as_one_block(cp, grid):
    x = cp.zeros(2, cp.int32)
    cp.RawKernel(ADD, "add")(grid, (2,), (x, 1))
    assert x.tolist() == [1, 1]


def test_nothing_is_compiled_until_it_is_needed(cp):
    kernel = cp.RawKernel("not CUDA", "k", options=("-DX=1",))
    assert (kernel.code, kernel.name, kernel.options) == ("not CUDA", "k", ("-DX=1",))
    with pytest.raises(cp.cuda.compiler.CompileException):
        kernel.compile()


def test_a_graph_replays_its_launches_on_the_arrays_as_they_then_are(cp):
    add, stream = cp.RawKernel(ADD, "add"), cp.cuda.Stream()
    add.compile()
    with stream:
        x = cp.zeros(2, cp.int32)
        stream.begin_capture()
        for amount in (1, 10):
            add((1,), (2,), (x, amount))
        graph = stream.end_capture()
        assert x.tolist() == [0, 0]
        graph.launch(stream)
        x *= 2
        graph.launch(stream)
        assert x.tolist() == [33, 33]


def test_events_order_two_streams_and_time_them(cp):
    add, x = cp.RawKernel(ADD, "add"), cp.zeros(1, cp.int32)
    first, second, start, end = cp.cuda.Stream(), cp.cuda.Stream(), cp.cuda.Event(), cp.cuda.Event()
    start.record(first)
    add((1,), (1,), (x, 2), stream=first)
    second.wait_event(first.record())
    with second:
        assert cp.cuda.get_current_stream() == second
        x *= 5
        end.record()
    end.synchronize()
    assert end.done and cp.cuda.get_elapsed_time(start, end) > 0 and x.item() == 10


def test_the_event_that_a_stream_makes_has_a_time_and_one_made_without_timing_has_none(cp):
    stream = cp.cuda.Stream()
    start, untimed, end = stream.record(), stream.record(cp.cuda.Event(disable_timing=True)), stream.record()
    end.synchronize()
    assert cp.cuda.get_elapsed_time(start, end) >= 0
    with pytest.raises(RuntimeError):
        cp.cuda.get_elapsed_time(start, untimed)


def test_a_kernel_knows_what_it_takes(cp):
    kernel = cp.RawKernel(
        """__constant__ int table[8];
        extern "C" __global__ void __launch_bounds__(128) k(int* x) {
            __shared__ int row[128];
            row[threadIdx.x] = table[x[0]];
            __syncthreads();
            x[1 + threadIdx.x] = row[127 - threadIdx.x];
        }""",
        "k",
    )
    kernel.preferred_shared_memory_carveout = 50
    wanted = {"max_threads_per_block": 128, "shared_size_bytes": 512, "const_size_bytes": 32, "local_size_bytes": 0}
    assert kernel.attributes.items() >= (wanted | {"preferred_shared_memory_carveout": 50}).items()
    assert kernel.attributes == {name: getattr(kernel, name) for name in kernel.attributes}
    by_clang = cp.__name__ == "rawsim" and cp.compiler_version().startswith("clang")
    assert kernel.num_regs is None if by_clang else 4 <= kernel.num_regs <= 32


def test_the_device_describes_itself_alike_in_both_ways(cp):
    device = cp.cuda.Device(cp.cuda.runtime.getDevice())
    attributes, properties = device.attributes, cp.cuda.runtime.getDeviceProperties(device.id)
    assert cp.cuda.runtime.getDeviceCount() > device.id and cp.cuda.stream.Stream is cp.cuda.Stream
    assert device.compute_capability == f"{properties['major']}{properties['minor']}" and properties["name"].decode()
    assert attributes["MultiProcessorCount"] == properties["multiProcessorCount"] > 0
    assert (attributes["WarpSize"], attributes["MaxThreadsPerBlock"], attributes["MaxBlockDimZ"]) == (32, 1024, 64)
    assert attributes["MaxSharedMemoryPerBlock"] == properties["sharedMemPerBlock"] == 48 << 10
