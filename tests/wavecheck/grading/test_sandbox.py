"""What student code can reach. Every file and server here is one that the test has just made."""

import errno
import os
import platform
import socket
import subprocess
from dataclasses import replace

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.sandbox import run
from wavecheck.grading.containment import bubblewrap, choice, landlock, seccomp
from wavecheck.grading.containment.choice import Containment
from wavecheck.grading.limits import Limits
from wavecheck.grading.sandbox import Sandbox
from wavecheck.grading.schedule import trusted_imports
from wavegrade.running.isolation import isolate

LIMITS = Limits(seconds=60, memory_mb=400, processes=8, file_mb=2)
WALLS = {"bubblewrap": Containment(bubblewrap=True), "landlock": Containment(landlock=True)}


def started(containment, secrets=()):
    if containment.bubblewrap and bubblewrap.why_unavailable():
        pytest.skip(bubblewrap.why_unavailable())
    if containment.landlock and not landlock.version():
        pytest.skip("this kernel has no Landlock")
    sandbox = Sandbox(LIMITS, secrets, containment=containment)
    try:
        yield sandbox
    finally:
        sandbox.close()


@pytest.fixture(scope="module", params=WALLS)
def sandbox(request):
    yield from started(WALLS[request.param])


@pytest.fixture
def bare():
    """As on a machine with no sandbox at all."""
    yield from started(Containment())


def test_files_and_servers_that_plain_python_reaches_are_out_of_reach(sandbox, tmp_path):
    (gradebook := tmp_path / "gradebook.db").write_text("grades")
    with socket.create_server(("127.0.0.1", 0)) as server, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        for attempt in (
            f"open({str(gradebook)!r}).close()",
            f"open({str(tmp_path / 'new')!r}, 'w').close()",
            f"import os; os.truncate({str(gradebook)!r}, 6)",
            f"import socket; socket.create_connection({server.getsockname()}, 0.5).close()",
            f"open('/proc/{other.pid}/environ').close()",
            f"import resource; resource.prlimit({other.pid}, resource.RLIMIT_CORE, (0, 0))",
        ):
            refusals = ("FileNotFoundError", "ConnectionRefusedError", "PermissionError", "ProcessLookupError")
            assert run(sandbox, attempt).error[0] in refusals
            exec(attempt, {})
    run(sandbox, f"import os; os.chmod({str(gradebook)!r}, 0)")
    assert gradebook.stat().st_mode & 0o400


def test_processes_are_counted_though_a_thread_started_them_or_their_parent_has_ended(sandbox):
    half = int(LIMITS.processes) // 2
    source = (
        "import subprocess, threading, time\n"
        f"subprocess.run('sleep 30 & ' * {half}, shell=True)\n"
        f"def start(): [subprocess.Popen(['sleep', '30']) for _ in range({half + 1})]; time.sleep(30)\n"
        "threading.Thread(target=start).start(); time.sleep(30)"
    )
    assert "processes" in run(sandbox, source).events


def test_ordinary_work_with_files_goes_on(sandbox):
    source = (
        "import os, shutil, subprocess, tempfile\n"
        "os.mkdir('d'); shutil.copy2('a', 'd/b'); os.rename('d/b', 'c'); tempfile.TemporaryFile().close()\n"
        "int(subprocess.run(['cat', 'c'], capture_output=True).stdout)"
    )
    assert run(sandbox, source, {"a": b"7"}).value == 7


def test_a_process_that_is_left_behind_does_not_outlive_its_notebook(sandbox):
    mark = f"600.{os.getpid()}"
    source = f"import subprocess; subprocess.run('setsid sleep {mark} &', shell=True).returncode"
    assert run(sandbox, source).value == 0
    assert not [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", mark]]


@pytest.mark.parametrize("walls", WALLS)
def test_a_library_is_read_only_and_a_secret_inside_one_is_covered(walls, tmp_path, monkeypatch):
    library = tmp_path / "site-packages"
    (library / "results").mkdir(parents=True)
    (library / "module.py").write_text("x = 1")
    (library / "results/grades.csv").write_text("grades")
    monkeypatch.syspath_prepend(library)
    for sandbox in started(WALLS[walls], [library / "results"]):
        assert run(sandbox, "import module; module.x").value == 1
        assert run(sandbox, f"open({str(library / 'module.py')!r}, 'w')").error[0] in ("OSError", "PermissionError")
        assert run(sandbox, f"open({str(library / 'results/grades.csv')!r})").error


@pytest.mark.skipif(not landlock.version(), reason="this kernel has no Landlock")
@pytest.mark.parametrize(("ubuntu_forbids", "fix"), [("1", "/etc/apparmor.d/bwrap"), ("0", "--security-opt")])
def test_where_bubblewrap_cannot_start_the_fix_is_given_and_landlock_serves(tmp_path, monkeypatch, ubuntu_forbids, fix):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "setting").write_text(ubuntu_forbids)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(bubblewrap, "UBUNTU_FORBIDS", tmp_path / "setting")
    for module, name in ((bubblewrap, "why_unavailable"), (bubblewrap, "can_limit_tmpfs"), (choice, "strongest")):
        monkeypatch.setattr(module, name, getattr(module, name).__wrapped__)
    said = isolate([], False).description
    assert said.startswith("Student code runs in a Landlock sandbox") and "uid map" in said and fix in said


def test_of_the_graders_variables_only_the_choice_of_compiler_is_passed_on(monkeypatch):
    monkeypatch.setenv("RAWSIM_FRONTEND", "clang")
    monkeypatch.setenv("MADE_UP_BY_THIS_TEST", "1")
    for sandbox in started(choice.strongest()):
        assert run(sandbox, "import os; os.environ['MADE_UP_BY_THIS_TEST']").error[0] == "KeyError"
        assert run(sandbox, "import os; print(os.environ['RAWSIM_FRONTEND'])").printed == "clang\n"


def test_a_notebook_gets_its_files_and_leaves_nothing_to_the_next(sandbox):
    source = "import math, os; math.pi = 3; open('left', 'w').close(); int(open('data/n.txt').read())"
    assert run(sandbox, source, {"data/n.txt": b"7"}).value == 7
    assert run(sandbox, "import math, os; print(math.pi == 3, os.listdir())").printed == "False []\n"


def test_what_the_setup_cell_looks_up_is_loaded_beforehand_and_each_notebook_draws_its_own_numbers(sandbox):
    setup = "import numpy as np, wavefront as wf\nwf.Scoring(), np.random.rand()\ndef draw(): wf.plot_matrix()"
    book = new_notebook(cells=[new_code_cell(setup, metadata={"tags": ["setup"]}), new_code_cell("import wave")])
    loaded = "print(*(name in sys.modules for name in ('wavefront.bio.scoring', 'matplotlib', 'wave')))"
    runs = []
    for _ in range(2):
        with sandbox.notebook(trusted_imports(book), {}):
            runs.append(sandbox.run(f"import numpy, sys; {loaded}; numpy.random.rand()", {}))
    assert [each.printed for each in runs] == ["True False False\n"] * 2
    assert runs[0].value != runs[1].value


def test_a_file_cannot_grow_past_the_limit(sandbox):
    outcome = run(sandbox, "open('big', 'wb').write(bytes(3 << 20))")
    assert outcome.error[0] == "OSError"


def test_the_users_keys_are_out_of_reach(sandbox):
    """With these arguments the kernel itself would report another error."""
    for numbers in seccomp.KEYS.values():
        call = f"ctypes.CDLL(None, use_errno=True).syscall({numbers[platform.machine() != 'x86_64']}, 0, 0, 0, 0, 0)"
        assert run(sandbox, f"import ctypes; {call}; ctypes.get_errno()").value == errno.EACCES


def test_under_landlock_no_attribute_is_removed_and_only_stream_sockets_come_in_pairs():
    for sandbox in started(WALLS["landlock"]):
        for attempt in (
            "os.removexattr('a', 'user.mark')",
            "os.removexattr('a', 'user.mark', follow_symlinks=False)",
            "os.removexattr(os.open('a', os.O_RDONLY), 'user.mark')",
            "socket.socketpair(type=socket.SOCK_DGRAM)",
            "socket.socketpair(type=socket.SOCK_RAW)",
        ):
            assert run(sandbox, f"import os, socket; {attempt}", {"a": b""}).error[0] == "PermissionError"
        assert run(sandbox, "import socket; len(socket.socketpair())").value == 2


@pytest.mark.parametrize("walls", WALLS)
def test_the_sum_of_the_files_is_limited_under_landlock_and_an_old_bubblewrap(walls, monkeypatch):
    monkeypatch.setattr(bubblewrap, "can_limit_tmpfs", lambda: False)
    for sandbox in started(WALLS[walls]):
        source = "import os; os.mkdir('d'); [open(f'd/{{n}}', 'wb').write(bytes(600_000)) for n in range({})]"
        assert run(sandbox, source.format(5)).events == {"files"}
        outcome = run(sandbox, source.format(3))
        assert not outcome.events and not outcome.error


@pytest.mark.parametrize(
    ("source", "event"),
    [
        ("while True: pass", "time"),
        ("hoard = b'x' * (500 << 20)", "memory"),
        ("print('x' * 100_000)", "output"),
        ("import subprocess; [subprocess.Popen(['sleep', '30']) for _ in range(10)]", "processes"),
    ],
)
def test_the_limits_hold_with_no_sandbox(bare, source, event):
    if event == "time":
        bare.limits = replace(LIMITS, seconds=1)
    assert event in run(bare, source).events
