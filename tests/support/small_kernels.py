"""Small kernels whose every access can be worked out on paper."""

import numpy as np

import rawsim


def kernel(parameters, body):
    code = f"""extern "C" __global__ void k({parameters}) {{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    {body}
}}"""
    return rawsim.RawKernel(code, "k")


def ints(*values):
    return np.array(values, np.int32)


def zeros(*shape):
    return np.zeros(shape, np.int32)


SHIFT = kernel("const int* src, int* out, int n", "if (x < n) out[x] = src[x + 1];")
RUNNING_TOTAL = kernel("int* total, int n", "if (x > 0 && x < n) total[x] += total[x - 1];")
TRANSPOSE = kernel("const int* src, int* out, int h, int w", "if (x < w && y < h) out[x * h + y] = src[y * w + x];")
BROKEN = kernel("int* out", "out[x] = 1")
