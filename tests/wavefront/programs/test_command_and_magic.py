"""`wavefront run` and `%%cuda`, as their users meet them. No GPU or nvcc is used: both have stand-ins."""

import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from rawsim.frontend import clang
from wavecheck.student.commands import main
from wavefront.device import machine
from wavefront.errors import InputError, SetupError
from wavefront.programs.magic import ProgramFailed, run_cell

ECHO = r"""#include <stdio.h>
__global__ void spread(int* x) { x[32 * threadIdx.x] = VALUE; }
int main(int argc, char** argv) {
    int *x, typed = 0;
    cudaMallocManaged(&x, 4096);
    spread<<<1, 32>>>(x);
    cudaDeviceSynchronize();
    scanf("%d", &typed);
    printf("%d %d %s\n", x[32], typed, argv[argc - 1]);
    return argc - 2;
}
"""
WRONG = "int main() {\n    int* x;\n    cudaMalloc(&x, 4);\n    return *x;\n}\n"
# It writes a script in place of the program, which prints what nvcc and then the program were given.
NVCC = """#!/bin/sh
for last; do :; done
case "$*" in *-DBROKEN*) echo "echo.cu(2): error: broken"; exit 2;; esac
printf '#!/bin/sh\\necho "%s; $*"; exit 3' "$*" >"$last"
case "$*" in *-DCRASH*) printf '#!/bin/sh\\nkill -SEGV $$' >"$last";; esac
chmod +x "$last"
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WAVEFRONT_BACKEND", raising=False)
    monkeypatch.setattr(machine, "has_gpu", lambda: False)
    (tmp_path / "echo.cu").write_text(ECHO)
    return tmp_path


@pytest.fixture
def beside_a_gpu(folder, monkeypatch):
    (folder / "nvcc").write_text(NVCC)
    (folder / "nvcc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(machine, "has_gpu", lambda: True)


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setattr(clang, "zig_path", lambda: None)


@pytest.mark.slow
def test_the_command_passes_on_arguments_input_and_the_exit_status(folder):
    command = [sys.executable, "-m", "wavefront", "run", "-D", "VALUE=7", "echo.cu", "--profile", "--", "a", "b", "-h"]
    done = subprocess.run(command, input="12", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "7 12 -h\n")
    assert "An estimated" in done.stderr
    (row,) = [line.split() for line in done.stderr.splitlines() if "echo.cu 2 |" in line]
    assert row[1:3] == ["1", "32"]  # one request, of 32 sectors


@pytest.mark.slow
def test_a_notebook_runs_programs_and_outlives_them(folder):
    (folder / "typed").write_text("5")
    sources = [
        "import wavefront as wf",
        f"%%cuda -DVALUE=1 --input typed --profile --simulator -- 'two words'\n{ECHO}",
        f"%%cuda --simulator\n{WRONG}",
        f"%%cuda --examine\n{WRONG}",
        "%%cuda --simulator\nint main() { return *(volatile int*)0; }",
        "%%cuda --simulator\nint main() { return 4; }",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    NotebookClient(notebook, allow_errors=True, timeout=300).execute()
    _, right, wrong, examined, crashed, failed = (
        [output for output in cell.outputs if output.get("name") != "stderr"] for cell in notebook.cells
    )
    assert "".join(output.get("text", "") for output in right) == "1 5 two words\n"
    page = right[-1].data["text/html"]
    assert "spread" in page and "scanf" not in page
    assert wrong[0].traceback[0].startswith("Device pointer on the host: the host read the device memory from line 4.")
    assert "   5 |     return *x;" in wrong[0].traceback
    assert "".join(output.text for output in examined).strip().splitlines() == wrong[0].traceback
    assert "crashed on line 2" in crashed[0].evalue
    assert failed[0].traceback == ["The program ended with exit status 4."]


def test_beside_a_gpu_nvcc_compiles_it(beside_a_gpu, no_compiler, capfd):
    assert main(["run", "echo.cu", "-Iinc", "-O2", "-lcublas", "-DVALUE=1", "--", "-x"]) == 3
    shown = capfd.readouterr()
    assert shown.out.startswith("-Iinc -DVALUE=1 -arch=native -lcublas -O2 echo.cu -o ") and shown.out.endswith(
        "; -x\n"
    )
    assert "ran on the GPU" in shown.err
    assert main(["run", "echo.cu", "-DBROKEN"]) == 1
    assert "echo.cu(2): error: broken" in capfd.readouterr().err
    assert main(["run", "echo.cu", "-DCRASH"]) == 139
    assert "The program crashed: it used memory that is not its own" in capfd.readouterr().err
    with pytest.raises(ProgramFailed, match="exit status 3"):
        run_cell("", WRONG)
    assert "cell.cu" in capfd.readouterr().out


@pytest.mark.parametrize("flag", ["--simulator", "--profile", "--examine", "--checks bounds"])
def test_a_flag_asks_for_the_simulator_beside_a_gpu(beside_a_gpu, no_compiler, flag):
    with pytest.raises(SetupError, match="need a C"):
        run_cell(flag, WRONG)


@pytest.mark.parametrize(("under_uv", "command"), [(True, "uv run --extra programs"), (False, 'pip install "ziglang')])
def test_without_the_compiler_the_message_has_the_one_command(
    folder, no_compiler, monkeypatch, capsys, under_uv, command
):
    monkeypatch.setenv("UV", "uv")
    if not under_uv:
        monkeypatch.delenv("UV")
    assert main(["run", "echo.cu"]) == 1
    assert command in capsys.readouterr().err


def test_a_gpu_that_is_asked_for_is_never_replaced_in_silence(folder, monkeypatch):
    monkeypatch.setenv("WAVEFRONT_BACKEND", "gpu")
    with pytest.raises(SetupError, match="needs both a GPU and nvcc"):
        run_cell("", WRONG)


@pytest.mark.parametrize(
    ("line", "said"),
    [("--fast", "unrecognized arguments: --fast"), ("gone.cu", "no file named gone.cu"), ("'a", "never closed")],
)
def test_a_bad_option_is_named(folder, line, said):
    with pytest.raises(InputError, match=said):
        run_cell(line, WRONG)
