// CUDA's qualifiers and built-in functions, for a RawKernel's prelude and for a whole program's cuda_runtime.h.
// size_t and clock_t must be declared first. `long` has 32 bits in a program on Windows, so nothing here relies on 64.

#define __NVCC__ 1
#define __CUDACC__ 1

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

// With no debug information of its own, a built-in function is blamed on the line that calls it.
#define __INLINE __attribute__((device, always_inline, nodebug)) inline
#define __BUILTIN static __INLINE
// The vector types serve the host too.
#define __ANYWHERE __attribute__((host)) __INLINE

#include "vectors.h"
#include "threads.h"
#include "atomics.h"
#include "integers.h"
#ifndef __RAWSIM_NO_SIMD
#include "simd.h"
#endif
#include "floats.h"

extern "C" __device__ int printf(const char*, ...) __attribute__((format(printf, 1, 2)));
extern "C" __device__ void __assertfail(const char* text, const char* file, unsigned line, const char* function, size_t);
extern "C" __device__ void* malloc(size_t);
extern "C" __device__ void free(void*);

__BUILTIN void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
__BUILTIN void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
template <class T> __BUILTIN T __ldg(const T* from) { return *from; }
template <class T> __BUILTIN T __ldca(const T* from) { return *from; }
template <class T> __BUILTIN T __ldcg(const T* from) { return *from; }
template <class T> __BUILTIN T __ldcs(const T* from) { return *from; }
template <class T> __BUILTIN T __ldlu(const T* from) { return *from; }
template <class T> __BUILTIN T __ldcv(const T* from) { return *from; }
#define __STORE(name) template <class T, class V> __BUILTIN void name(T* to, V value) { *to = value; }
__STORE(__stwb) __STORE(__stcg) __STORE(__stcs) __STORE(__stwt)
#undef __STORE

extern "C" __device__ inline void __cxa_pure_virtual() { __trap(); }
