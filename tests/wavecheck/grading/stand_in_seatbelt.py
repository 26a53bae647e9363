"""Stands in for macOS's sandbox library, as a sitecustomize.py. Linux enforces the paths of the profile."""

import ctypes
import os
import re
from pathlib import Path
from types import SimpleNamespace

ENFORCES, ERROR = True, None
load = ctypes.CDLL


def parsed(profile):
    stack = [[]]
    for token in re.findall(r'"[^"]*"|[()]|[^\s()]+', profile):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token.strip('"')
            stack[-1].append(item)
    (rules,) = stack
    return rules


def sandbox_init_with_parameters(profile, flags, parameters, error):
    from wavecheck.grading.containment import landlock, seccomp

    if ERROR:
        error.contents.value = ERROR
        return -1
    *texts, end = parameters
    values = dict(zip(map(os.fsdecode, texts[::2]), map(os.fsdecode, texts[1::2]), strict=True))
    version, default, *rules = parsed(profile.decode())
    assert (version, default, flags.value, end) == (["version", "1"], ["deny", "default"], 0, None)
    assert not any(str(word).startswith("network") for rule in rules for word in rule)

    def subpaths(action, operation):
        filters = (each for rule in rules if rule[0] == action and operation in rule for each in rule)
        return [Path(values[each[1][1]]) for each in filters if each[0] == "subpath"]

    if ENFORCES:
        (scratch,) = subpaths("allow", "file-write*")
        readable = filter(Path.exists, subpaths("allow", "file-read-data"))
        allowed = landlock.read_rules(readable, subpaths("deny", "file-read-data"))
        seccomp.restrict()
        landlock.restrict(allowed, scratch)
    return 0


def library(name, *given, **options):
    if "libsandbox" in str(name):
        return SimpleNamespace(sandbox_init_with_parameters=sandbox_init_with_parameters)
    return load(name, *given, **options)


ctypes.CDLL = type("CDLL", (load,), {"__new__": lambda kind, *given, **options: library(*given, **options)})
