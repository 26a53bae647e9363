// What nvcc gives every .cu file: CUDA's built-in functions, part of the C library, and the runtime API.
#pragma once
#pragma clang system_header
#include <stddef.h>
#include <time.h>

#define CUDART_VERSION 12090
#define CUDA_VERSION CUDART_VERSION
#define CUDARTAPI
#define CUDART_CB
// NVIDIA's helper_cuda.h looks for these two.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__

#ifdef __CUDA__
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
// These come before the C library's headers, so that `using ::sqrt` in namespace std takes them along.
#include "../../frontend/prelude/builtins.h"

#ifndef __CUDA_ARCH__
// clang has no such qualifier for CUDA. instrument.py finds the annotation, and the simulator does the rest.
#undef __managed__
#define __managed__ __attribute__((device, annotate("managed")))
#else
// A mark may be in a macro that host code uses too.
#undef __device__
#define __device__ __attribute__((host, device))
#include <rawsim/marks.h>
#undef __device__
#define __device__ __attribute__((device))
#endif

// What `assert` calls, in the C library of each system.
#define __FAIL(text, file, line) { __assertfail(text, file, line, "", 1); }
__BUILTIN void __assert_fail(const char* text, const char* file, unsigned line, const char*) __FAIL(text, file, line)
__BUILTIN void __assert_rtn(const char*, const char* file, int line, const char* text) __FAIL(text, file, line)
__BUILTIN void _assert(const char* text, const char* file, unsigned line) __FAIL(text, file, line)
#undef __FAIL

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <cmath>
#include <cstdlib>
#include <new>

__INLINE void* operator new(size_t size) { return malloc(size); }
__INLINE void* operator new[](size_t size) { return malloc(size); }
__INLINE void* operator new(size_t, void* place) noexcept { return place; }
__INLINE void operator delete(void* memory) noexcept { free(memory); }
__INLINE void operator delete[](void* memory) noexcept { free(memory); }
__INLINE void operator delete(void* memory, size_t) noexcept { free(memory); }
__INLINE void operator delete[](void* memory, size_t) noexcept { free(memory); }

// nvcc gives the host these too.
#define __HOST_MIN_MAX(R, A, B) \
    static inline R min(A x, B y) { return (R)y < (R)x || x != x ? (R)y : (R)x; } \
    static inline R max(A x, B y) { return (R)y > (R)x || x != x ? (R)y : (R)x; }
#define __HOST_PAIR(Wide, Narrow) \
    __HOST_MIN_MAX(Narrow, Narrow, Narrow) __HOST_MIN_MAX(Wide, Wide, Wide) \
    __HOST_MIN_MAX(Wide, Narrow, Wide) __HOST_MIN_MAX(Wide, Wide, Narrow)
__HOST_PAIR(unsigned, int)
__HOST_PAIR(unsigned long, long)
__HOST_PAIR(unsigned long long, long long)
__HOST_PAIR(double, float)
extern "C" inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
extern "C" inline float rsqrtf(float x) noexcept { return 1 / sqrtf(x); }

#else  // a .cpp file, which may call the runtime and holds no kernel
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __ANYWHERE inline
#include "../../frontend/prelude/vectors.h"
#endif

#include <rawsim/runtime_types.h>
#include <rawsim/runtime_calls.h>
