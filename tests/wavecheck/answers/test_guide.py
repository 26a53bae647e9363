"""The check in docs/lessons.md works as it is printed."""

import re

import pytest

import rawsim
from tests.support.lessons import ROOT
from wavecheck.engine.judging import judge


@pytest.mark.parametrize(
    ("body", "met", "mistake"),
    [
        ("if (t < count) out[t] = 2 * x[t];", 2, None),
        ("out[t] = 2 * x[t];", 1, "bounds"),
        ("if (t < count) out[t] = x[t];", 0, "not-doubled"),
        ("", 0, None),
    ],
)
def test_the_guides_check(body, met, mistake):
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/lessons.md").read_text("utf-8"), re.S)[1], names)
    head = 'extern "C" __global__ void scale(const int* x, int* out, int count)'
    kernel = rawsim.RawKernel(f"{head} {{ int t = blockIdx.x * blockDim.x + threadIdx.x; {body} }}", "scale")
    report = judge(names["CHECK"], kernel, "any", with_example=True)
    assert (report.met, report.mistake) == (met, mistake)
