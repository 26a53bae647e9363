"""What must hold among Colab's packages, beyond the lessons running. `.ci/colab` runs this there."""

import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from wavegrade.authoring.starters import to_solution
from wavegrade.site.repository import Repository

ROOT, LESSON = Path(__file__).parents[1], "wavefronts/03-which-cell-am-i.ipynb"
WIDGET = "application/vnd.jupyter.widget-view+json"


def run(folder, *cells):
    """The outputs of the last of these cells, in Colab's version of the kernel."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, coalesce_streams=True).execute(cwd=folder)
    return notebook.cells[-1].outputs


def test_the_install_is_light_and_is_what_runs():
    assert not find_spec("nbgrader")
    assert not find_spec("jupyterlab")
    assert find_spec("wavefront").origin.startswith(sys.prefix)


@pytest.mark.parametrize("order", ["numba_works(); simulator_works()", "simulator_works(); numba_works()"])
def test_numba_and_the_simulator_share_llvmlite(order):
    script = """
def numba_works():
    import numba, numpy
    assert numba.njit(lambda x: x.sum())(numpy.arange(5)) == 10

def simulator_works():
    import rawsim, wavefront.device.backend
    wavefront.device.backend.run_probe(rawsim)
"""
    subprocess.run([sys.executable, "-c", script + order], check=True)


def test_lab_copies_the_lessons_and_says_where_to_open_them(tmp_path):
    lab = subprocess.run([sys.executable, "-m", "wavefront", "lab", tmp_path], capture_output=True, text=True)
    assert (tmp_path / "wavefronts/00-welcome.ipynb").is_file()
    assert "your own Jupyter" in lab.stderr


def test_cupy_keeps_its_compiler():
    doctor = subprocess.run([sys.executable, "-m", "wavefront", "doctor"], check=True, capture_output=True, text=True)
    assert "works, with NVRTC 12.8" in doctor.stdout
    assert "compiling with NVRTC 12.8" in doctor.stdout


def test_the_slider_is_a_widget_with_a_still_picture(tmp_path):
    (shown,) = run(tmp_path, "import wavefront as wf", "wf.animate(*wf.LESSON_PAIR)")
    assert WIDGET in shown.data
    assert "<img" in shown.data["text/html"]


def test_the_debugger_is_a_widget_with_a_threads_story(tmp_path):
    kernel = """wf.cp.RawKernel('extern "C" __global__ void k(int* x) { x[threadIdx.x] = 7; }', "k")"""
    (shown,) = run(tmp_path, "import wavefront as wf", f"wf.debug({kernel}, (1,), (2,), (wf.cp.zeros(2, 'i'),))")
    assert WIDGET in shown.data
    assert "wrote x[1] = 7" in shown.data["text/html"]


def solved_lesson_3():
    notebook = nbformat.read(ROOT / "notebooks" / LESSON, 4)
    (solution,) = (cell.source for cell in nbformat.read(ROOT / "source" / LESSON, 4).cells if cell.id == "diagonal")
    answers = {"diagonal": to_solution(solution), "question": "A thread for each cell of work."}
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    return notebook


def handed_in(path):
    with zipfile.ZipFile(path) as archive:
        notebook = nbformat.reads(archive.read(LESSON).decode(), 4)
    return [cell.source for cell in notebook.cells]


def test_on_a_hub_a_cell_shows_the_status_and_writes_the_zip(tmp_path):
    subprocess.run([sys.executable, "-m", "wavefront", "lab", "--copy-only", tmp_path], check=True)
    nbformat.write(notebook := solved_lesson_3(), tmp_path / LESSON)
    (said,) = run(tmp_path / "wavefronts", "import wavefront as wf", "wf.status(3, 4); wf.submit(3)")
    assert "2 of 5 answers done" in said.text
    assert "All 2 answers are done." in said.text
    assert handed_in(tmp_path / "wavefronts-submission.zip") == [cell.source for cell in notebook.cells]


# Colab's own module needs its page in a browser. This stands in for the two calls that the course makes.
STAND_IN = """
import json, pathlib, sys, types
reply = {"ipynb": json.loads(pathlib.Path("open.json").read_text())}
sys.modules["google.colab"] = types.SimpleNamespace()
sys.modules["google.colab._message"] = types.SimpleNamespace(blocking_request=lambda *_, **__: reply)
sys.modules["google.colab.files"] = types.SimpleNamespace(download=lambda name: print("downloading", name))
"""


def test_on_colab_a_cell_hands_in_the_open_notebook(tmp_path):
    notebook = solved_lesson_3()
    notebook.cells.insert(0, nbformat.v4.new_code_cell(Repository("https://github.com/some-school/course").install))
    notebook.cells.append(nbformat.v4.new_code_cell("wf.submit()"))
    nbformat.write(notebook, tmp_path / "open.json")
    (said,) = run(tmp_path, STAND_IN, "import wavefront as wf", "wf.status(); wf.submit()")
    assert "2 of 2 answers done" in said.text
    assert "All 2 answers are done." in said.text
    assert handed_in(tmp_path / said.text.split("downloading ")[1].strip()) == [cell.source for cell in notebook.cells]
