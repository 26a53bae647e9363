"""macOS's Seatbelt, with which a process gives up everything that a profile does not allow.

Each notebook enters a sandbox of its own, with a folder of its own. macOS cannot make a process that a notebook
abandons the fork server's child, so it may outlive its notebook, and must be unable to reach the next one.

No Mac has run this. The tests parse the profile and have Landlock enforce its paths, which cannot show that macOS
accepts it. So on a Mac the probe compiles a kernel too, and grading stops if any of it fails.
"""

import ctypes
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

LIBRARY = "/usr/lib/libsandbox.1.dylib"
# Not all of /System, since /System/Volumes/Data holds every user's files.
SYSTEM = (
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/private/var/db/timezone",
    "/private/var/select",
    "/opt/homebrew/Cellar",
    "/opt/local/lib",
)
# Another process's environment may hold the seed. It is read through process-info or sysctl, so both are narrowed.
PROFILE = """\
(version 1)
(deny default)
(deny process-info*)
(allow process-fork process-exec file-map-executable dynamic-code-generation ipc-posix-sem)
(allow process-info* (target same-sandbox))
(allow signal (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax") (sysctl-name "kern.hostname") (sysctl-name "kern.maxfilesperproc")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.version"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read-data (literal "/") (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random")
  (literal "/dev/urandom") (literal "/dev/fd"))
(allow file-write-data (literal "/dev/null"))
(allow file-read-xattr file-write* (subpath (param "SCRATCH")))
"""


def read_rules(folders: Iterable[Path], secrets: Iterable[Path]) -> list[tuple[str, bool]]:
    """Return paths, each with whether it may be read. The last match wins, so a folder precedes its parts."""
    rules = {path.resolve(): True for path in (*folders, *map(Path, SYSTEM))}
    rules |= {path.resolve(): False for path in secrets if path.resolve() not in rules}
    return [(str(path), readable) for path, readable in sorted(rules.items())]


def restrict(rules: Sequence[tuple[str, bool]]) -> None:
    """Move to a new folder inside the working one, and let this process and its children write only there."""
    scratch = os.path.realpath(tempfile.mkdtemp(dir="."))
    os.chdir(scratch)
    os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "PIP_TARGET"), scratch))
    tempfile.tempdir = scratch

    # Paths are given as parameters, so that none needs quoting.
    profile = PROFILE
    parameters = ["SCRATCH", scratch]
    for number, (path, readable) in enumerate([*rules, (scratch, True)]):
        profile += f'({"allow" if readable else "deny"} file-read-data (subpath (param "PATH_{number}")))\n'
        parameters += [f"PATH_{number}", path]
    array = (ctypes.c_char_p * (len(parameters) + 1))(*map(os.fsencode, parameters), None)
    error = ctypes.c_char_p()
    enter = ctypes.CDLL(LIBRARY).sandbox_init_with_parameters
    if enter(profile.encode(), ctypes.c_uint64(0), array, ctypes.pointer(error)):
        raise OSError(f"Seatbelt: {(error.value or b'').decode(errors='replace')}")
