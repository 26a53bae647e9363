"""A number arrives as it was passed, whether the arguments are packed all at once or one by one."""

import numpy as np
import pytest

import rawsim as cp

CODE = """extern "C" __global__ void k(double* out, signed char a, unsigned short b, int c, unsigned long long d,
                                       float e, double f, bool g) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g;
}"""
PLAIN = (-128, 65535, -(2**31), 2**63, np.float32(-0.1), 0.1, True)


def arrived(*numbers):
    out = cp.zeros(7)
    cp.RawKernel(CODE, "k")((1,), (1,), (out, *numbers))
    return out.tolist()


@pytest.mark.parametrize(
    "numbers",
    [
        PLAIN,
        (np.int8(-1), np.uint16(2), np.int32(-3), np.uint64(4), np.float32("inf"), np.float64(6), np.False_),
        (np.int64(-1), np.int32(2), np.uint64(3), np.int64(4), np.float32(5), 6.0, False),
        (*PLAIN[:4], np.array([5], np.float32), np.array(6.0), 1),
    ],
)
def test_each_number_arrives(numbers):
    assert arrived(*numbers) == [float(np.asarray(number).item()) for number in numbers]


def test_an_integer_of_the_same_width_is_taken_bit_for_bit():
    assert arrived(np.uint8(255), np.int16(-1), *PLAIN[2:])[:2] == [-1, 65535]


@pytest.mark.parametrize(
    ("index", "value", "said"),
    [
        (0, 128, "does not fit"),
        (1, -1, "does not fit"),
        (2, np.int64(2**31), "does not fit"),
        (2, np.int16(1), "converts nothing"),
        (3, 2**64, "does not fit"),
        (4, 0.5, "converts nothing"),
        (5, np.float32(1), "converts nothing"),
        (6, 2, "does not fit"),
    ],
)
def test_a_wrong_one_is_refused_after_a_launch_with_right_ones(index, value, said):
    arrived(*PLAIN)
    with pytest.raises(cp.KernelError, match=f"{'abcdefg'[index]}` was given (?s:.*){said}"):
        arrived(*PLAIN[:index], value, *PLAIN[index + 1 :])
