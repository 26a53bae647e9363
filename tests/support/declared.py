"""Judge an answer against a key."""

import functools

from wavecheck.engine import judging
from wavecheck.engine.declared.check import check_of
from wavecheck.engine.recorded import storage
from wavecheck.grading import handout


def judge(key, work):
    return judging.judge(check_of(key), work)


def passes(key, work):
    check = check_of(key)
    return judging.passes(check, check.trial(work))


@functools.cache
def released_key(page, answer):
    return storage.loads(handout.read(page.released.path.with_suffix(handout.SUFFIX)).keys[answer])
