"""In a notebook, a message gives the line of the cell in which the code was typed."""

import pytest
from IPython.core.interactiveshell import InteractiveShell

import rawsim

HELPER = "# Given.\nPICK = r'''\n__device__ int pick(const int* x, int k) {\n    return x[k];\n}\n'''"
KERNEL = """own = cp.RawKernel(PICK + r'''
extern "C" __global__ void own(int* x) {
    x[0] = BODY;
}
''', "own")"""


@pytest.fixture
def fault():
    shell = InteractiveShell.instance()
    shell.user_ns.update(cp=rawsim)

    def run(*cells):
        for cell in cells:
            shell.run_cell(cell, store_history=True).raise_error()
        with pytest.raises(rawsim.KernelError) as raised:
            shell.user_ns["own"]((1,), (1,), (rawsim.zeros(2, rawsim.int32),))
        return raised.value

    yield run
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(("above", "line"), [("", 3), ("\n\n", 5), ("# Mine.\nimport math\n\n", 6)])
@pytest.mark.parametrize("body", ["x[7]", "undeclared"])
def test_a_fault_and_a_compile_error_give_the_cells_line(fault, above, line, body):
    error = fault(HELPER, above + KERNEL.replace("BODY", body))
    assert f"{line:4} |     x[0] = {body};\n" in str(error)
    assert error.line == 7, "the attribute still counts in the kernel's source"


def test_a_line_of_another_cell_says_whose_it_is(fault):
    text = str(fault(HELPER, KERNEL.replace("BODY", "pick(x, 7)")))
    assert "   4 |     return x[k];    (in PICK)\n   3 |     x[0] = pick(x, 7);\n" in text
    assert "Line 4 of PICK was reached from line 3." in text


def test_the_cell_that_was_run_last_counts(fault):
    cell = KERNEL.replace("BODY", "x[9]")
    fault(HELPER, cell)
    assert "   4 |" in str(fault("# Moved down.\n" + cell))
