"""Judge an answer against a key."""

from wavecheck.engine import judging
from wavecheck.engine.declared.check import check_of


def judge(key, work):
    return judging.judge(check_of(key), work)


def passes(key, work):
    check = check_of(key)
    return judging.passes(check, check.trial(work))
