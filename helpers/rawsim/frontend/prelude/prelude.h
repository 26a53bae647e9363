// What NVRTC knows with no #include, written for clang. It declares no more than NVRTC does, so that a kernel which
// compiles here also compiles on a GPU.

#define __CUDACC_RTC__ 1

#define NULL 0
typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef long clock_t;

#include "builtins.h"

#define assert(condition) ((condition) ? (void)0 : __assertfail(#condition, __FILE__, __LINE__, __func__, 1))

__INLINE void* operator new(size_t size) { return malloc(size); }
__INLINE void* operator new[](size_t size) { return malloc(size); }
__INLINE void* operator new(size_t, void* place) noexcept { return place; }
__INLINE void operator delete(void* memory) noexcept { free(memory); }
__INLINE void operator delete[](void* memory) noexcept { free(memory); }

// As under CuPy, a function with no qualifier runs on the device.
#pragma clang force_cuda_host_device begin
