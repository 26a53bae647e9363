import nbformat
import pytest
from nbformat.v4 import new_notebook

from tests.wavecheck.student.course import LESSON, lesson
from wavecheck.student import workspace
from wavecheck.student.commands import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, capsys):
    released = {
        "wavefronts/00-welcome.ipynb": new_notebook(),
        "wavefronts/00-primer.ipynb": new_notebook(),
        LESSON: lesson("double"),
        "beyond/01-tiles.ipynb": lesson("tile"),
        "wavefronts/.ipynb_checkpoints/00-welcome-checkpoint.ipynb": new_notebook(),
    }
    for name, notebook in released.items():
        (tmp_path / "notebooks" / name).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, tmp_path / "notebooks" / name)
    monkeypatch.setattr(workspace, "PACKAGE", tmp_path / "helpers" / "wavefront")
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "--copy-only"]) == 0
    assert "4 copied" in capsys.readouterr().out
    return tmp_path / "my-wavefronts"


@pytest.fixture
def run(capsys):
    def run_command(*arguments, status=0):
        assert main(list(arguments)) == status
        return "".join(capsys.readouterr())

    return run_command
