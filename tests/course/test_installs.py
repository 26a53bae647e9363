"""The course runs from an installed package, away from the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from tests.support.lessons import PAGES, ROOT, lesson

UV = os.environ.get("UV") or shutil.which("uv")
needs_uv = pytest.mark.skipif(not UV, reason="builds and installs with uv")


def run(*command, cwd):
    # Nothing of this checkout or of a system CUDA may leak into the installation under test.
    leaks = ("PYTHONPATH", "VIRTUAL_ENV", "CUDA_PATH", "CUDA_HOME", "LD_LIBRARY_PATH", "RAWSIM_FRONTEND")
    environment = {name: value for name, value in os.environ.items() if name not in leaks}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
@needs_uv
def test_the_wheel_has_the_student_notebooks_and_no_others(wheel):
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name: archive.read(name) for name in archive.namelist() if name.endswith((".ipynb", ".checks"))}
    released = [page.released.path for page in PAGES]
    released += [page.released.path.with_suffix(".checks") for page in PAGES if page.is_declared]
    assert shipped == {f"wavefront/notebooks/{path.parent.name}/{path.name}": path.read_bytes() for path in released}


@pytest.mark.slow
@needs_uv
def test_lesson_4_runs_from_the_installed_wheel(wheel, tmp_path):
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(UV, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(UV, "pip", "install", "--python", "venv", wheel, cwd=tmp_path)

    run(scripts / "wavefront", "lab", "--copy-only", cwd=tmp_path)
    mine = tmp_path / "my-wavefronts" / "wavefronts" / lesson(4).path.name
    assert mine.read_bytes() == lesson(4).released.path.read_bytes()

    shutil.copy(lesson(4).path, mine)
    shown = run(scripts / "jupyter-nbconvert", "--execute", "--to", "markdown", "--stdout", mine, cwd=tmp_path)
    assert "    best score 13 at row 6, column 7" in shown
    assert "HBB against HBD           1,151" in shown


@pytest.mark.slow
@needs_uv
@pytest.mark.skipif(sys.platform != "linux", reason="the paths are Linux's")
def test_the_gpu_check_and_the_ladder_need_nothing_of_the_project_and_work_with_nvrtc_13(tmp_path):
    """On a GPU machine, CuPy brings NVRTC."""
    run(UV, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    packages = "numpy", "llvmlite>=0.50,<0.51", "pytest", "nvidia-cuda-nvrtc>=13,<14"
    run(UV, "pip", "install", "--python", "venv", *packages, cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    report = run(python, "-m", "pytest", "tests/gpu", "-m", "slow or not slow", "-p", "no:cacheprovider", cwd=ROOT)
    assert "no GPU was checked: CuPy is not installed" in report
    assert "Every score is right" in run(python, "-m", "benchmarks.ladder", cwd=ROOT)


def project(folder):
    return tomllib.loads((ROOT / folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_the_installs_are_one_release():
    releases = {(each["name"], each["version"]) for each in map(project, (".", "packaging/host", "packaging/conda"))}
    assert len(releases) == 1


def test_the_light_install_takes_colabs_version_of_each_package():
    lines = (ROOT / ".ci/colab.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    wanted = map(Requirement, project("packaging/host")["dependencies"])
    on_colab = [each for each in wanted if not each.marker or each.marker.evaluate({"sys_platform": "linux"})]
    assert [each.name for each in on_colab if each.name not in pins] == ["biopython"]
    assert [each for each in on_colab if each.name in pins and pins[each.name] not in each.specifier] == []


@pytest.mark.slow
@needs_uv
def test_from_git_the_plain_install_has_every_file_of_the_wheel_and_so_has_the_light_one(wheel, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git repository")
    git = f"git+{ROOT.as_uri()}"
    for name, origin in {"light": f"{git}#subdirectory=packaging/host", "plain": git, "wheel": wheel}.items():
        run(UV, "pip", "install", "--python", sys.executable, "--no-deps", "--target", name, origin, cwd=tmp_path)
    light, plain, built = (
        {path.relative_to(folder).as_posix() for path in folder.rglob("*") if "__pycache__" not in path.parts}
        for folder in (tmp_path / "light", tmp_path / "plain", tmp_path / "wheel")
    )
    assert [name for name in plain ^ built if ".dist-info" not in name] == []
    for name in ("METADATA", "entry_points.txt"):
        one, other = (next(tmp_path.glob(f"{each}/*.dist-info/{name}")).read_bytes() for each in ("plain", "wheel"))
        assert one == other
    assert "wavefront/notebooks/wavefronts/00-welcome.ipynb" in light
    assert [name for name in plain - light if ".dist-info" not in name and not name.startswith("bin/")] == []


@pytest.mark.slow
@needs_uv
@pytest.mark.skipif(sys.platform != "linux", reason="the paths are Linux's")
def test_cupy_for_cuda_13_gets_its_own_compiler_and_not_the_courses(tmp_path):
    """Real CuPy, which loads its compiler with no GPU. The second NVRTC is laid out as a system's toolkit is."""
    run(UV, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(
        UV,
        "pip",
        "install",
        "--python",
        "venv",
        "cupy-cuda13x",
        "nvidia-cuda-nvrtc-cu12",
        "llvmlite<0.51",
        cwd=tmp_path,
    )
    run(UV, "pip", "install", "--python", "venv", "--target", "toolkit", "nvidia-cuda-nvrtc>=13,<14", cwd=tmp_path)
    python = "env", f"CUDA_PATH={tmp_path}/toolkit/nvidia/cu13", f"PYTHONPATH={ROOT}/helpers", "venv/bin/python", "-c"
    for first in ("import rawsim; rawsim.compiler_version()", "from wavefront import cp"):
        said = run(*python, f"{first}; import cupy; print(cupy.cuda.nvrtc.getVersion())", cwd=tmp_path)
        assert said.startswith("(13, "), first
