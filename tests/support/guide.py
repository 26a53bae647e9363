"""The cells of the authoring guide, and ways to run them."""

import re

from tests.support.toy import ROOT

ADD, DECLARED, DRIVER, DRIVER_DECLARED = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/authoring.md").read_text("utf-8"), re.S
)
SETUP = "import numpy as np\nimport rawsim as cp\n"


def ran(*cells):
    names = {}
    for cell in (SETUP, *cells):
        exec(cell.replace("exercise.check()", ""), names)
    return names


def add_with(old, new):
    assert old in ADD
    return ran(ADD.replace(old, new))["add"]
