"""The command line that starts the fork server with no network, and with no files but Python and the libraries."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from wavecheck.grading.containment.folders import readable_folders

SCRATCH = "/scratch"
UBUNTU_FORBIDS = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
FIX_ON_UBUNTU = (
    "Ubuntu allows it once it has an AppArmor profile: "
    "echo 'abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ userns, }}' "
    "| sudo tee /etc/apparmor.d/bwrap && sudo systemctl reload apparmor"
)
FIX_ELSEWHERE = (
    "It needs user namespaces. In Docker, start the container with --security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined --security-opt systempaths=unconfined"
)


@functools.cache
def why_unavailable() -> str | None:
    """Return what keeps bubblewrap from working here, and how to fix that. Return None if it works."""
    if sys.platform != "linux":
        return "bubblewrap needs Linux"
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed (on Debian and Ubuntu: sudo apt install bubblewrap)"
    trial = subprocess.run(
        [*command_prefix((), 1 << 20), sys.executable, "-S", "-c", ""], capture_output=True, text=True
    )
    if not trial.returncode:
        return None
    forbidden = UBUNTU_FORBIDS.exists() and UBUNTU_FORBIDS.read_text().strip() == "1" and os.geteuid() != 0
    fix = FIX_ON_UBUNTU.format(program) if forbidden else FIX_ELSEWHERE
    return f"bubblewrap is installed but cannot start ({trial.stderr.strip()}). {fix}"


def command_prefix(secrets: Iterable[Path], scratch_bytes: int, on_disk: Path | None = None) -> list[str]:
    """Return the `bwrap` command and options to put before the program that it should run.

    Only what is listed exists inside. A secret that lies within a listed folder is covered over.

    The working folder is `on_disk` if that is given, and otherwise in memory.
    """
    shown = {spelling for path in readable_folders() for spelling in (path.absolute(), path.resolve())}
    covered = {
        folder / secret.relative_to(folder.resolve())
        for secret in (path.resolve() for path in secrets if path.exists())
        for folder in shown
        if folder.resolve() in secret.parents
    }
    # Showing a folder again inside one that is shown already is needed only beneath a cover.
    shown = {
        path
        for path in shown
        if not shown.intersection(path.parents) or (covered.intersection(path.parents) and not path.is_symlink())
    }
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--as-pid-1", "--die-with-parent", "--new-session"]
    command += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    for path in sorted(shown | covered):
        if path in shown:
            command += ["--ro-bind", str(path), str(path)]
        else:
            command += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    if on_disk:
        command += ["--bind", str(on_disk), SCRATCH]
    else:
        command += ["--size", str(scratch_bytes), "--tmpfs", SCRATCH] if can_limit_tmpfs() else ["--tmpfs", SCRATCH]
    command += ["--chdir", SCRATCH]
    for folder in [*sorted(path for path in covered - shown if path.is_dir()), "/dev", "/proc", "/"]:
        command += ["--remount-ro", str(folder)]
    return command


@functools.cache
def can_limit_tmpfs() -> bool:
    """Return True if bubblewrap can limit the size of a folder in memory, as it can from 0.7 on."""
    return "--size" in subprocess.run(["bwrap", "--help"], capture_output=True, text=True).stdout
