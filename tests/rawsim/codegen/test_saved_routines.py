"""The routines that all kernels share are compiled by one process, and serve the later ones."""

import subprocess
import sys

import pytest

from rawsim.codegen import jit

PROGRAM = """
import sys
import rawsim as cp
from rawsim.codegen import jit

sys.dont_write_bytecode = False
jit.cache_from_source = lambda _: sys.argv[1]
kernel = cp.RawKernel('extern "C" __global__ void k(int* x, int step) { x[step * threadIdx.x] = threadIdx.x; }', "k")
with cp.profile() as report:
    kernel((1,), (32,), (cp.zeros(64, cp.int32), cp.int32(2)))
try:
    kernel((1,), (32,), (cp.zeros(64, cp.int32), cp.int32(0)))
except cp.KernelError as error:
    print(report.sectors, error.kind)
"""
TEXT = "define i64 @seven() { ret i64 7 }"


@pytest.mark.slow
def test_a_second_process_saves_nothing_and_finds_the_same(tmp_path):
    saved = []
    for _ in range(2):
        assert subprocess.check_output([sys.executable, "-c", PROGRAM, tmp_path / "jit.pyc"], text=True) == "8 race\n"
        saved.append({path: path.stat().st_mtime_ns for path in tmp_path.iterdir()})
    assert len(saved[0]) == 2 and saved[1] == saved[0]


@pytest.mark.parametrize("kept", [0, 100])
def test_a_file_that_was_cut_short_is_made_again(tmp_path, monkeypatch, kept):
    monkeypatch.setattr(jit, "cache_from_source", lambda _: tmp_path / "jit.pyc")
    image = jit._saved_object_code(TEXT)
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:kept])
    assert jit._saved_object_code(TEXT) == image and path.read_bytes() == whole


def test_code_for_another_processor_is_not_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "cache_from_source", lambda _: tmp_path / "jit.pyc")
    jit._saved_object_code(TEXT)
    monkeypatch.setattr(jit, "_processor", lambda: ("another", ""))
    jit._saved_object_code(TEXT)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "cache_from_source", lambda _: tmp_path / "missing/jit.pyc")
    assert jit._saved_object_code(TEXT) == jit._object_code(TEXT, optimised=True, thorough=True)
