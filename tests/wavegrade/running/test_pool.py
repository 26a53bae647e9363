"""How notebooks are shared among the workers."""

from wavegrade.running.pool import Shares


def test_a_worker_keeps_to_its_own_stretch_and_then_helps_from_the_far_end_of_the_longest():
    shares = Shares("abcdefgh", 3)
    assert [shares.take(worker) for worker in (0, 1, 0, 0, 0, 2, 1, 1, 2)] == [*"acbhefdg", None]
