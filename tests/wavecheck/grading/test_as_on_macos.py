"""What macOS does differently, imitated on Linux. None of this shows what a real Mac does."""

import contextlib
import os
import shutil
import socket
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.sandbox import run
from wavecheck.grading.containment import choice, landlock, seatbelt
from wavecheck.grading.hidden_test_parser import award_in
from wavecheck.grading.limits import Limits
from wavecheck.grading.sandbox import Sandbox
from wavegrade.errors import Refusal
from wavegrade.running.isolation import isolate

WALK = award_in('from wavecheck.hidden import award\naward("walk", walk, 1)')
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these imitate macOS on Linux")


def bare(**limits):
    return contextlib.closing(Sandbox(Limits(**limits), containment=choice.Containment()))


@pytest.mark.parametrize(
    "source",
    ["time.sleep(30)", "for _ in range(600): time.sleep(0.05)", "while True: pass"],
    ids=["sleeps", "polls", "computes"],
)
def test_a_cell_is_stopped_though_every_process_is_called_running(source, monkeypatch):
    monkeypatch.setattr(psutil.Process, "status", lambda process: psutil.STATUS_RUNNING)
    with bare(seconds=0.5) as sandbox:
        assert run(sandbox, f"import time\n{source}").events == {"time"}


@pytest.mark.parametrize("blocks", [False, True], ids=["needs root", "blocks"])
def test_the_memory_of_several_processes_is_limited_without_their_full_figures(blocks, monkeypatch):
    def full_figures(process):
        raise AssertionError("this would block") if blocks else psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "memory_full_info", full_figures)
    monkeypatch.setattr(psutil, "MACOS", blocks)
    hoard = "import sys; x = b'x' * (120 << 20); print(flush=True); sys.stdin.read()"
    source = (
        "import sys; from subprocess import PIPE, Popen\n"
        f"kept = [Popen([sys.executable, '-S', '-c', {hoard!r}], stdin=PIPE, stdout=PIPE) for _ in range(3)]\n"
        "[each.stdout.readline() for each in kept]"
    )
    with bare(memory_mb=300) as sandbox:
        assert run(sandbox, source).events == {"memory"}


def test_no_socket_is_closed_while_it_is_on_its_way(monkeypatch):
    """macOS flushes such a socket. Here each one is on its way until its sender waits for something."""
    on_their_way, flushed, send_fds, select = [], [], socket.send_fds, sys.modules["select"].select

    def send(channel, data, descriptors):
        on_their_way.append((descriptors[0], os.fstat(descriptors[0]).st_ino, os.dup(descriptors[0])))
        return send_fds(channel, data, descriptors)

    def wait(*given):
        while on_their_way:
            descriptor, inode, copy = on_their_way.pop()
            with socket.socket(fileno=copy) as sent:
                link = Path(f"/proc/self/fd/{descriptor}")
                flushed.append(not link.exists() or link.stat().st_ino != inode)
                if flushed[-1]:
                    sent.shutdown(socket.SHUT_RDWR)
        return select(*given)

    monkeypatch.setattr(socket, "send_fds", send)
    monkeypatch.setattr("select.select", wait)
    with bare() as sandbox, sandbox.notebook([], {}):
        sandbox.run("walk = 42", {})
        assert "int" in sandbox.judge(WALK, {}).reports[0][0]
    assert flushed == [False] * 4


@pytest.fixture
def mac(tmp_path, monkeypatch):
    """The runner loads a stand-in for macOS's library, whose source this returns."""
    if not landlock.version():
        pytest.skip("the stand-in for Seatbelt needs Landlock")
    (library := tmp_path / "course/venv/site-packages").mkdir(parents=True)
    monkeypatch.syspath_prepend(library)
    monkeypatch.setattr(psutil, "MACOS", True)
    return Path(shutil.copy(Path(__file__).with_name("stand_in_seatbelt.py"), library / "sitecustomize.py"))


def test_the_profile_passes_the_probe_and_parts_each_notebook_from_the_next(mac, tmp_path):
    (settings := tmp_path / 'course/"odd" (name).toml').write_text("seed")
    (results := mac.parent / 'results ")').mkdir()
    (results / "grades.csv").write_text("grades")
    isolation = isolate([tmp_path / "course", results], False)
    assert isolation.holds and "Seatbelt" in isolation.description
    with contextlib.closing(isolation.sandbox(Limits())) as sandbox:
        for path in (settings, results / "grades.csv"):
            assert run(sandbox, f"open({str(path)!r})").error[0] == "PermissionError"
        assert run(sandbox, "open('../beside', 'w')").error[0] == "PermissionError"
        where = "import os, tempfile; tempfile.TemporaryFile().close(); print(os.getcwd(), open('a').read())"
        first, second = (run(sandbox, where, {"a": b"7"}).printed.split() for _ in range(2))
        assert first[0] != second[0] and first[1] == second[1] == "7"


@pytest.mark.slow
def test_under_the_profile_clang_compiles_and_a_judged_notebook_has_no_models(mac, monkeypatch):
    monkeypatch.setenv("RAWSIM_FRONTEND", "clang")
    sandbox = isolate([], False).sandbox(Limits())
    with contextlib.closing(sandbox), sandbox.notebook(["from wavecheck import check"], {}, judged=True):
        assert sandbox.run("import wavecheck.answers.models.recurrence", {}).error
        sandbox.run("def walk(*given): pass", {})
        assert sandbox.judge(WALK, {}).reports


@pytest.mark.parametrize(
    ("fault", "said"),
    [("ENFORCES = False", "read a private file"), ("ERROR = b'unbound variable'", "Seatbelt: unbound variable")],
)
def test_a_seatbelt_that_fails_stops_grading_and_not_a_students_own_run(mac, fault, said):
    mac.write_text(f"{mac.read_text()}\n{fault}\n")
    with pytest.raises(Refusal, match=said):
        isolate([], False)
    for sandbox in (Sandbox(Limits()), isolate([], True).sandbox(Limits())):
        with contextlib.closing(sandbox):
            assert run(sandbox, "6 * 7").value == 42


def test_a_folder_inside_a_secret_is_allowed_after_it_and_a_secret_inside_that_is_denied_last():
    rules = seatbelt.read_rules([Path("/c/venv")], [Path("/c/venv/models"), Path("/c")])
    assert [rule for rule in rules if rule[0].startswith("/c")] == [
        ("/c", False),
        ("/c/venv", True),
        ("/c/venv/models", False),
    ]
