"""16-bit floats."""

import numpy as np
from numpy import float16, float32, int32

from tests.kernels.case import Out, correct, reals

A, B = reals(64, -9, 9, float16), reals(64, 0.1, 9, float16, seed=1)
X = reals(64, -300, 300)
FUSED = (A.astype(float) * B + A).astype(float16)

CASES = [
    correct(
        """
        #include <cuda_fp16.h>
        extern "C" __global__ void half_arithmetic(const half* x, const __half* y, half scale, half* out) {
            int t = threadIdx.x;
            half a = x[t], b = y[t];
            out[t] = a + b;
            out[64 + t] = __hsub(a, b);
            out[128 + t] = -a * scale;
            out[192 + t] = __hfma(a, b, a);
            out[256 + t] = a < b ? __habs(a) : __hmin(b, 2);
            out[320 + t] = __hadd_sat(a, b);
            a *= b;
            out[384 + t] = a;
            out[448 + t] = ++b;  // a GPU would fuse ++a with the product, and round only once
        }""",
        block=64, x=A, y=B, scale=float16(0.3),
        out=Out([
            A + B, A - B, -A * float16(0.3), FUSED, np.where(A < B, abs(A), np.minimum(B, 2)), (A + B).clip(0, 1),
            A * B, B + 1,
        ]),
    ),
    correct(
        """
        #include <cuda_fp16.h>
        extern "C" __global__ void pairs_of_halves(const half2* x, const half2* y, half2* out, float2* wide) {
            int t = threadIdx.x;
            half2 a = x[t], b = __ldg(y + t);
            out[t] = a * b - b;
            out[32 + t] = __hfma2(a, b, a);
            out[64 + t] = __hgt2(a, b);
            out[96 + t] = __lowhigh2highlow(__hadd2(a, __floats2half2_rn(1, 2)));
            out[128 + t] = __shfl_xor_sync(~0u, a, 1);
            wide[t] = __half22float2(a);
        }""",
        block=32, x=A, y=B,
        out=Out([
            A * B - B, FUSED, A > B, (A.reshape(32, 2) + float16([1, 2]))[:, ::-1].ravel(), A[np.arange(64) ^ 2],
        ], float16, tolerance=2e-2),
        wide=Out(A, float32),
    ),
    correct(
        """
        #include <cuda_fp16.h>
        extern "C" __global__ void half_conversions_and_math(const float* x, const half* y, half* out, int* whole) {
            int t = threadIdx.x;
            out[t] = x[t];
            out[64 + t] = t * 99;
            out[128 + t] = hsqrt(y[t]) / y[t];
            out[192 + t] = hlog(hexp(y[t]));
            whole[t] = y[t];
            whole[64 + t] = __half2int_ru(y[t]);
        }""",
        block=64, x=X, y=B, out=Out([X, np.arange(64) * 99, B**-0.5, B], float16, tolerance=2e-3),
        whole=Out([np.trunc(B), np.ceil(B)], int32),
    ),
    correct(
        """
        #include <cuda_fp16.h>
        extern "C" __global__ void half_tile_and_atomics(const half* x, half* total, half2* counts) {
            __shared__ half tile[64];
            int t = threadIdx.x;
            tile[t] = hrint(x[t]);
            __syncthreads();
            atomicAdd(total, tile[63 - t]);
            atomicAdd(counts, __floats2half2_rn(1, 0.5f));
        }""",
        block=64, x=A, total=Out(A.round().sum(), start=0), counts=Out([64, 32], float16, start=0),
    ),
]  # fmt: skip
