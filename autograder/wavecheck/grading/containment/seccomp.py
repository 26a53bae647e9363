"""Close the doors that Landlock and a change of user leave open: sockets, keys, and the attributes of files."""

import contextlib
import ctypes
import errno
import platform
import socket
import struct
from collections.abc import Mapping

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, FILTER = 22, 38, 2
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
ALLOW, RETURN_ERRNO = 0x7FFF0000, 0x00050000
X32 = 0x40000000
SOCKET_TYPE = 0xF

Step = tuple[int, int, int, int]
"""An operation, how many steps to skip if its test holds and if it does not, and a value."""
REFUSE, PERMIT, SKIP = ((RETURN, 0, 0, value) for value in (RETURN_ERRNO | errno.EACCES, ALLOW, RETURN_ERRNO))

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# Each call's number on those two machines.
KEYS = {"add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219)}
REFUSED = {
    "socket": (41, 198),
    "io_uring_setup": (425, 425),
    "truncate": (76, 45),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
    **KEYS,
}
# These do nothing and report success, since copying a file calls them.
SKIPPED = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
}
# With another process's id, this could starve the judge.
PRLIMIT = (302, 261)
# One of a pair of datagram sockets can send to any other socket that has a name.
SOCKETPAIR = (53, 199)


def restrict() -> None:
    """Filter the system calls of this process and its children, which also can never gain a privilege again."""
    machine = list(MACHINES).index(platform.machine())
    on_itself = [(LOAD, 0, 0, FIRST_ARGUMENT), (IF_EQUAL, 1, 0, 0), REFUSE, PERMIT]
    stream = [(LOAD, 0, 0, SECOND_ARGUMENT), (AND, 0, 0, SOCKET_TYPE), (IF_EQUAL, 1, 0, socket.SOCK_STREAM), REFUSE]
    steps = [*_rules_for(REFUSE, REFUSED, machine), *_rules_for(SKIP, SKIPPED, machine)]
    steps += [(IF_EQUAL, 0, len(on_itself), PRLIMIT[machine]), *on_itself]
    _install([*steps, (IF_EQUAL, 0, len(stream), SOCKETPAIR[machine]), *stream], machine)


def close_keyrings() -> None:
    """Refuse only the calls for the user's keys, which bubblewrap does not hide. Do nothing without seccomp."""
    with contextlib.suppress(ValueError, OSError):
        machine = list(MACHINES).index(platform.machine())
        _install(_rules_for(REFUSE, KEYS, machine), machine)


def _rules_for(ending: Step, calls: Mapping[str, tuple[int, int | None]], machine: int) -> list[Step]:
    """Return the filter's steps that end each of these system calls with `ending`."""
    numbers = (each[machine] for each in calls.values())
    return [step for number in numbers if number is not None for step in ((IF_EQUAL, 0, 1, number), ending)]


def _install(rules: list[Step], machine: int) -> None:
    """Install a filter that loads the call's number, follows `rules`, and permits whatever they do not settle."""
    steps = [(LOAD, 0, 0, ARCHITECTURE), (IF_EQUAL, 1, 0, list(MACHINES.values())[machine]), REFUSE]
    steps += [(LOAD, 0, 0, NUMBER), (IF_AT_LEAST, 0, 1, X32), REFUSE, *rules, PERMIT]
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    if libc.prctl(PR_SET_SECCOMP, FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0):
        raise OSError(ctypes.get_errno(), "seccomp filters are not available")
