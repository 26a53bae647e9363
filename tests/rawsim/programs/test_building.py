"""Files, headers and the cache; and what is said of a program that cannot be built."""

import re
from pathlib import Path

import pytest

import rawsim as cp
from rawsim.programs import toolchain
from rawsim.programs.build import Program, build
from rawsim.programs.calls import Code
from rawsim.programs.runtime import run_program
from tests.support.programs import run_text

slow = pytest.mark.slow

SEVERAL = {
    "main.cpp": """#include <iostream>
        #include <numeric>
        #include <vector>
        #include <cuda_runtime.h>
        #include <twice.h>
        extern "C" int from_c(void);
        int main(int argc, char**) {
            std::vector<float> values(COUNT);
            std::iota(values.begin(), values.end(), from_c());
            float* device;
            cudaMalloc(&device, COUNT * sizeof(float));
            cudaMemcpy(device, values.data(), COUNT * sizeof(float), cudaMemcpyHostToDevice);
            twice(device, dim3(COUNT));
            cudaMemcpy(values.data(), device, COUNT * sizeof(float), cudaMemcpyDeviceToHost);
            std::cout << values.back() << std::endl;
            if (argc > 1) cudaMemcpy(std::vector<char>(COUNT).data(), device, 4 * COUNT, cudaMemcpyDeviceToHost);
            return std::accumulate(device, device + 1, 0);
        }""",
    "twice.cu": """#include <algorithm>
        #include <cuda_fp16.h>
        #include <twice.h>
        using namespace std;
        template <class F> __global__ void apply(float* x, F f) { x[threadIdx.x] = f(x[threadIdx.x]); }
        void twice(float* x, dim3 block) {
            float by = max(2, 1) * __half2float(__float2half(1.0f)) * (float)half(FACTOR);
            apply<<<1, block>>>(x, [=] __device__(float value) { return by * std::min(std::abs(value), 100.f); });
        }""",
    "plain.c": "int from_c(void) { int class = 1; return class; }",
    "my ü headers/twice.h": "#define FACTOR 1\r\n// caf\xe9\r\nvoid twice(float* x, dim3 block);\r\n",
}


@slow
def test_several_files_in_three_languages_and_a_changed_header(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my ü headers").mkdir()
    for name, text in SEVERAL.items():
        (tmp_path / name).write_bytes(text.encode("latin-1"))
    program = Program([Path(name) for name in list(SEVERAL)[:3]], ["-DCOUNT=8", "-Imy ü headers"])
    (error,) = run_program(build(program), [], terminal=False).errors
    assert capsys.readouterr().out == "16\n"
    assert "Device pointer on the host" in str(error) and "17 | " in str(error)  # read inside the C++ library
    (error,) = run_program(build(program), ["too small"], terminal=False).errors
    assert "write 32 bytes, and the host memory at that pointer has 8" in str(error)
    assert capsys.readouterr().out == "16\n"

    with monkeypatch.context() as patch:
        patch.setattr(toolchain, "link", None)
        build(program)
    header = tmp_path / "my ü headers/twice.h"
    header.write_bytes(header.read_bytes().replace(b"FACTOR 1", b"FACTOR 3"))
    run_program(build(program), [], terminal=False)
    assert capsys.readouterr().out == "48\n"


@slow
@pytest.mark.parametrize(
    ("text", "said", "line"),
    [
        ("\n#include <thrust/device_vector.h>", "does not support Thrust", 2),
        ('#include "cublas_v2.h"', "does not support cuBLAS", 1),
        ("int main() {\ncudaTextureObject_t t; }", "does not support textures", 2),
        ("int main() { CUdevice d; }", "does not support CUDA's driver API", 1),
        ('#include "mine.h"', "'mine.h' file not found.*-I", 1),
        ("int main() { int* p; cudaMaloc(&p, 4); }", r"cudaMaloc is not in it\. Did you mean cudaMalloc\?", 1),
        ("int main() {\nint x = 1\n}", "expected ';'", 2),
        ("__global__ void k() {}\nint main() { k(); }", "call to global function 'k' not configured", 2),
        ("int f();\n__global__ void k() {\nf(); }\nint main() {}", "no matching function.*call to __host__", 3),
        ("#ifdef __CUDA_ARCH__\nwrong;\n#endif\nint main() {}", "does not compile", 2),
        ("__global__ void k() {}", r"it has no main\(\)", None),
        ("void f(int);\nint main() { f(1); }", r"f\(int\) is declared, and none of its files defines it", None),
    ],
)
def test_what_cannot_be_built_is_named(text, said, line):
    with pytest.raises(cp.KernelError) as raised:
        run_text(text)
    assert re.search(said, str(raised.value), re.S), str(raised.value)
    assert raised.value.line == line


@slow
def test_an_error_in_a_header_names_that_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cuh").write_text("\n__global__ void k() { nothing = 1; }\n")
    with pytest.raises(cp.KernelError, match=r"   2 \| __global__ void k.*\(in k.cuh\)"):
        run_text('#include "k.cuh"\nint main() {}')


@slow
def test_the_compilers_headers_are_found_after_the_working_folder_changes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(Path(toolchain.zig()).parents[1])
    toolchain.host_flags.cache_clear()
    toolchain.host_flags("c++")
    monkeypatch.chdir(tmp_path)
    run_text('#include <stdio.h>\nint main() { puts("found"); }')
    assert capsys.readouterr().out == "found\n"


def test_a_file_in_utf_16_is_refused_with_the_fix(tmp_path):
    (tmp_path / "wide.cu").write_text("int main() {}", "utf-16")
    with pytest.raises(cp.KernelError, match="save it as UTF-8"):
        build(Program([tmp_path / "wide.cu"]))


def test_python_and_the_header_agree_on_each_error_code():
    header = (Path(toolchain.__file__).parent / "include/rawsim/runtime_types.h").read_text()
    assert {(code.name, str(code.value)) for code in Code} <= set(re.findall(r"X\((\w+), (\d+),", header))


@pytest.mark.parametrize(
    "code",
    [
        "#include <stdio.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }",
        'extern "C" __global__ void k() {}\n\nvoid f(int* p) { cudaMalloc(&p, 4); }',
    ],
)
def test_host_code_in_a_raw_kernel_is_told_of_the_magic(code):
    with pytest.raises(cp.KernelError, match=r"(?s)this is host code.*%%cuda") as raised:
        cp.RawKernel(code, "k").compile()
    assert raised.value.line == 3
