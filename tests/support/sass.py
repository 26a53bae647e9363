"""A kernel's SASS, the code that a GPU really runs. It takes NVRTC and NVIDIA's nvdisasm, and no GPU."""

import ctypes
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from rawsim.frontend import nvrtc

needs_nvdisasm = pytest.mark.skipif(
    not (shutil.which("nvdisasm") and nvrtc.version()), reason="no SASS was read: that takes NVRTC and nvdisasm"
)


def sass(code, architecture, options=()):
    """Return each kernel's instructions by its name, such as "@P0 RED.E.MAX.S32.STRONG.GPU [UR4], R7"."""
    library, program, size = nvrtc._library()[0], ctypes.c_void_p(), ctypes.c_size_t()
    flags = [flag.encode() for flag in (*nvrtc._OPTIONS, f"-arch=sm_{architecture}", *options)]
    library.nvrtcCreateProgram(ctypes.byref(program), code.encode(), b"kernel.cu", 0, None, None)
    assert not library.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags))
    library.nvrtcGetCUBINSize(program, ctypes.byref(size))
    cubin = ctypes.create_string_buffer(size.value)
    library.nvrtcGetCUBIN(program, cubin)
    library.nvrtcDestroyProgram(ctypes.byref(program))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.cubin")).write_bytes(cubin.raw)
        listing = subprocess.run(["nvdisasm", "-c", path], capture_output=True, text=True, check=True).stdout
    parts = re.split(r"^\.text\.(\w+):", listing, flags=re.M)[1:]
    return {
        name: re.findall(r"/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", text)
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def count(instructions, opcode):
    """Return how many of the instructions start with the regular expression `opcode`, after any predicate."""
    return sum(bool(re.match(rf"(@\S+ +)?({opcode})", each)) for each in instructions)
