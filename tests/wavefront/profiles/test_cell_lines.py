"""Every line number that a student reads is the one in the cell, however the kernel's source was put together."""

import linecache
import re

import numpy as np
import pytest

import rawsim as cp
import wavefront as wf
from tests.support.declared import judge
from wavegrade.exercise import Exercise, Launch, times

HELPER = """# A helper.
FETCH = r'''
__device__ int fetch(const int* x, int k) {
    // It has a few lines,
    // which the compiler counts.
    return x[k];
}
'''"""
BODY = """
extern "C" __global__ void scatter(const int* x, int* out) {
    int t = threadIdx.x;
    int value = fetch(x, t);
    out[t * STEP] = value;
}
"""
LINE = 7  # of the store, under the cell's two lines of comment
WAYS = {
    "joined": lambda body: f"FETCH + r'''{body.replace('STEP', '32')}'''",
    "replaced": lambda body: f"FETCH + '''{body}'''.replace('STEP', '32')",
    "formatted": lambda body: "FETCH + f'''" + re.sub("([{}])", r"\1\1", body).replace("STEP", "{8 * 4}") + "'''",
    "percent": lambda body: f"'#define A 1\\n' + FETCH + '''{body.replace('STEP', '%d')}''' % 32",
}


@pytest.fixture(params=WAYS)
def typed(request, monkeypatch):
    """Gives a function that runs a cell with that body, and returns its kernel."""
    monkeypatch.setattr(linecache, "cache", {})

    def run(body):
        names = {"cp": cp}
        for cell in (HELPER, f"# One,\n# two.\nkernel = cp.RawKernel({WAYS[request.param](body)}, 'scatter')"):
            file = f"<cell {len(linecache.cache)}>"
            linecache.cache[file] = len(cell), None, cell.splitlines(keepends=True), file
            exec(cell, names)
        return names["kernel"]

    return run


def arrays(size=32 * 1024):
    return np.arange(1024, dtype=np.int32), np.zeros(size, np.int32)


def test_a_profile(typed):
    view = wf.profile(typed(BODY), (1,), (1024,), arrays())
    assert re.search(rf">{LINE}</td><td[^>]*><code[^>]*> *out\[", view._repr_html_())
    assert view.lines[LINE].sectors == 1024 and view.lines["FETCH 6"].sectors == 128
    assert view.show_line(LINE).alt.startswith(f"Line {LINE}: ") and "reads x" in view.show_line("FETCH 6").alt
    assert f"on line {LINE} " in wf.profiles.advice.for_kernel(view.costliest, "T4", "L2").bound


def test_a_finding_and_a_compile_error(typed):
    for body, size in ((BODY, 5), (BODY.replace("= value", "= valve"), 32 * 1024)):
        with pytest.raises(cp.KernelError, match=rf"\n +{LINE} \| +out\["):
            typed(body)((1,), (32,), tuple(map(cp.asarray, arrays(size))))


def test_a_missed_budget(typed):
    x, out = arrays(1024)
    exercise = Exercise(
        typed(BODY.replace("t * STEP] = value", "t] = 0 * STEP")), lambda *_: Launch(1, 32, x=x, out=out)
    )
    exercise.budget("is side by side", [1], sectors=times(1))
    report = judge(exercise.key("scatter", None), typed(BODY.replace("= value", "= 0")))
    assert f" {LINE} | out[t * " in report.evidence.what
