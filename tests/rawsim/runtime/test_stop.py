"""Pressing Stop during a launch shows the kernel's line, and no traceback through the simulator."""

import signal

import pytest

import rawsim as cp
from rawsim.runtime.plans import Plans
from rawsim.settings import optimised

CODE = r"""extern "C" __global__ void spin(int* x) {
    while (!x[0]) { printf("round\n"); x[1] = 1; }
}"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
def test_an_endless_kernel_with_a_printf(capsys, request):
    kernel, x = cp.RawKernel(CODE, "spin"), cp.zeros(2, cp.int32)
    seen = x.data._allocation.bytes.view("i4")

    def press_stop(*_):
        if seen[1]:  # The kernel is running.
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, press_stop)
    request.addfinalizer(lambda: signal.signal(signal.SIGALRM, previous))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    with optimised(), cp.step_budget(10**12), pytest.raises(KeyboardInterrupt) as raised:
        kernel((1,), (1,), (x,))
    shown = raised.value._render_traceback_()
    assert shown[0] == "Stopped: spin was still going round a loop, in thread 0 of block 0."
    assert shown[2].startswith("   2 |     while") and len(shown) == 5
    assert capsys.readouterr().out.count("round") == 20


def test_while_a_profile_counts(monkeypatch):
    def press_stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Plans, "run_unoptimised", press_stop)
    with cp.profile(), pytest.raises(KeyboardInterrupt) as raised:
        cp.RawKernel('extern "C" __global__ void idle() {}', "idle")((1,), (1,), ())
    assert raised.value._render_traceback_()[0].startswith("Stopped: idle had not finished")
