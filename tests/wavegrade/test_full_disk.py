"""A full disk is named in one line, and never changes a score."""

import errno
import shutil
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest
from nbconvert.writers import FilesWriter

from tests.support.sandbox import grade, needs_bubblewrap, needs_landlock
from tests.support.toy import files, grades, save, solved
from wavecheck.grading.containment import bubblewrap, choice
from wavecheck.grading.containment.choice import Containment
from wavecheck.grading.disk import DiskFull
from wavecheck.grading.limits import Limits
from wavegrade.cli import main
from wavegrade.running.isolation import isolate


def names_the_disk(said, folder):
    return len(said.splitlines()) == 1 and f"{folder} is too full" in said


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_a_notebook_that_is_cut_short_is_not_taken_for_a_broken_draft(course, lessons, monkeypatch, capsys, code):
    write = FilesWriter.write

    def cut_short(writer, output, resources, notebook_name):
        is_cut = notebook_name == "02-roots"
        write(writer, output[:100] if is_cut else output, resources, notebook_name)
        if is_cut:
            raise OSError(code, "No room")

    monkeypatch.setattr(FilesWriter, "write", cut_short)
    save(course.parent / "class/student-01/01-scale.ipynb", solved(lessons["01-scale"]))
    before = files(course.parent)
    for command in (lambda: grade(course), lambda: main(["release", "--course", str(course)])):
        assert command() == 1
        assert names_the_disk(capsys.readouterr().err, tempfile.gettempdir())
    assert files(course.parent) == before


@needs_landlock
def test_a_disk_that_fills_while_a_notebook_runs_stops_the_run(monkeypatch):
    monkeypatch.setattr(choice, "for_grading", lambda: Containment(landlock=True))
    sandbox = isolate([], False).sandbox(Limits())
    with pytest.raises(DiskFull, match="Free 128 MB"), sandbox.notebook([], {}):
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
    sandbox.close()


@pytest.mark.slow
@needs_bubblewrap
@needs_landlock
def test_on_a_small_disk_a_notebook_that_writes_a_file_gets_no_score_until_there_is_room(course, lessons, tmp_path):
    if not bubblewrap.can_limit_tmpfs():
        pytest.skip("this bubblewrap cannot make a small disk")
    draft = solved(lessons["01-scale"])
    draft.write("negate", "open('table', 'wb').write(bytes(3 << 20))\ndef negate(x):\n    return -x", earns=2)
    save(tmp_path / "class/student-01/01-scale.ipynb", draft)
    save(tmp_path / "bin/bwrap", "#!/bin/sh\nexit 1").chmod(0o755)
    (small := tmp_path / "small").mkdir()

    def with_room(kilobytes, *command):
        disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(kilobytes << 10), "--tmpfs", small]
        only_landlock = ["env", f"TMPDIR={small}", f"PATH={tmp_path / 'bin'}:/usr/bin:/bin"]
        whole = [*disk, *only_landlock, sys.executable, "-m", "wavegrade", *command, "--course", course]
        return subprocess.run(whole, cwd=tmp_path, capture_output=True, text=True)

    grading = ("grade", "class", "--out", "out", "--only", "01")
    for kilobytes, command in [(8, ["release"]), (8, grading), (2048, grading)]:
        done = with_room(kilobytes, *command)
        assert done.returncode == 1 and names_the_disk(done.stderr.strip().splitlines()[-1], small), done.stderr
        assert "Traceback" not in done.stderr and not (tmp_path / "out/grades.csv").exists()
    assert with_room(200 << 10, *grading).returncode == 0
    assert grades(tmp_path / "out")["student-01", "01-scale"]["score"] == "6"
