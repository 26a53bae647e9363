"""What each backend compiles, and what is refused by name."""

import math

import pytest

import rawsim as cp

WITH_HEADERS = """#include <stdio.h>
    #include <cfloat>
    #include "cuda_runtime.h"
    #include <cstdint>
    #include <cmath>
    extern "C" __global__ void k(double* out) {
        std::uint8_t byte = 255;
        out[0] = INT_MAX, out[1] = M_PI, out[2] = -INFINITY, out[3] = FLT_EPSILON, out[4] = std::sqrt(byte + 1.0);
    }"""


@pytest.mark.parametrize(
    "options",
    [
        ("-O3", "-DN=5"),
        ("-D", "N=5", "-gencode", "arch=compute_80,code=sm_80", "--use_fast_math"),
        ("-Xptxas", "-O3", "-DN=5", "-Xcompiler=-fPIC", "--expt-relaxed-constexpr", "-std", "c++17", "-lineinfo"),
    ],
)
def test_options_for_nvccs_other_stages_are_dropped(options):
    kernel, x = (
        cp.RawKernel('extern "C" __global__ void k(int* x) { *x = N; }', "k", options, "nvcc"),
        cp.zeros(1, "i4"),
    )
    kernel((1,), (1,), (x,))
    assert (x.item(), kernel.options, kernel.backend) == (5, options, "nvcc")


def test_only_nvcc_has_the_c_headers():
    out = cp.zeros(5)
    cp.RawModule(code=WITH_HEADERS, backend="nvcc").get_function("k")((1,), (1,), (out,))
    assert out.tolist() == [2**31 - 1, math.pi, -math.inf, 2**-23, 16]
    with pytest.raises(cp.KernelError, match="no C library headers"):
        cp.RawKernel(WITH_HEADERS, "k").compile()


def test_an_error_inside_a_headers_template_is_put_on_the_line_that_used_it():
    code = """#include <cooperative_groups.h>
        extern "C" __global__ void k() {
            cooperative_groups::tiled_partition<24>(cooperative_groups::this_thread_block());
        }"""
    with pytest.raises(cp.KernelError, match="must be a power of 2") as raised:
        cp.RawKernel(code, "k").compile()
    assert raised.value.line == 3


def test_a_fault_keeps_its_line():
    with pytest.raises(cp.KernelError, match="Out of bounds") as raised:
        cp.RawKernel(WITH_HEADERS, "k", backend="nvcc")((1,), (1,), (cp.zeros(4),))
    assert raised.value.line == 8


@pytest.mark.parametrize(
    ("code", "feature"),
    [
        (
            "#include <cooperative_groups.h>\nKERNEL { cooperative_groups::sync(cooperative_groups::this_grid()); }",
            "grid",
        ),
        ("#include <cooperative_groups/memcpy_async.h>", "asynchronous copies"),
        ("#include <cuda_bf16.h>", "bfloat16"),
    ],
)
def test_what_is_left_out_of_cuda_is_refused_by_name(code, feature):
    with pytest.raises(cp.KernelError, match=f"does not support .*{feature}"):
        cp.RawKernel(code.replace("KERNEL", 'extern "C" __global__ void k()'), "k").compile()


@pytest.mark.parametrize("shared", ["extern __shared__ int row[];", "__shared__ int row[1];"])
def test_names_in_a_namespace_are_given_plainly(shared):
    code = f"namespace outer::in2 {{ template <int N> __global__ void fill() {{ {shared} row[0] = threadIdx.x; }} }}"
    fill = cp.RawModule(code=code, name_expressions=["outer::in2::fill<3>"]).get_function("outer::in2::fill<3>")
    with pytest.raises(cp.KernelError, match=r"two threads of fill wrote row\[0\]"):
        fill((1,), (2,), (), shared_mem=4)


@pytest.mark.parametrize(
    ("before", "call", "options"),
    [
        ("#define SIMD(name) __##v##name", "SIMD(add2)(3, 4)", ()),
        ("", "__sh\\\nfl_sync(1, 7, 0)", ()),
        ("", "WHOLE(6.5f)", ("-DWHOLE=__float2int_ru",)),
    ],
)
def test_an_intrinsic_is_found_however_its_name_is_come_by(before, call, options):
    """clang is spared the parts of its prelude that a kernel cannot be using."""
    x = cp.zeros(1, cp.int32)
    cp.RawKernel(f'{before}\nextern "C" __global__ void k(int* x) {{ x[0] = {call}; }}', "k", options)((1,), (1,), (x,))
    assert x[0] == 7


def test_a_variable_that_an_option_makes_shared_keeps_its_value():
    code = """extern "C" __global__ void k(int* x) {
        for (int i = 0; i < 2; i++) {
            KEPT int first;
            if (i == 0) first = 5;
            x[i] = first;
        }
    }"""
    x = cp.zeros(2, cp.int32)
    cp.RawKernel(code, "k", options=("-DKEPT=__shared__",))((1,), (1,), (x,))
    assert x.get().tolist() == [5, 5]


def test_a_loop_over_a_list_in_braces():
    if not cp.compiler_version().startswith("NVRTC"):
        pytest.skip("only NVRTC has std::initializer_list built in")
    x = cp.zeros(1, cp.int32)
    cp.RawKernel('extern "C" __global__ void k(int* x) { for (int d : {5, 6, 7}) *x += d; }', "k")((1,), (1,), (x,))
    assert x.get().tolist() == [18]


def test_a_product_that_looks_like_a_pointers_declaration_declares_nothing():
    body = "int mask = 7, bit = 1; mask * bit; *out = bit;"
    out = cp.zeros(1, cp.int32)
    cp.RawKernel(f'extern "C" __global__ void k(int* out) {{ {body} }}', "k")((1,), (1,), (out,))
    assert out.get()[0] == 1
