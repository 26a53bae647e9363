// The simulator's 16-bit floats, with their conversions and their sums and products on the host too.
#pragma once
#include <rawsim/inline.h>

#ifndef __CUDA_ARCH__
// Each does what the PTX instruction that it is given would do.
inline double __host_value(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline unsigned short __host_bits(const char* instruction, double value) {
    if (strstr(instruction, ".sat")) value = fmin(fmax(value, 0.0), 1.0);
    unsigned short bits = __builtin_bit_cast(unsigned short, (_Float16)value);
    bool inwards = strstr(instruction, ".rz") || strstr(instruction, value < 0 ? ".rp" : ".rm");
    bool outwards = strstr(instruction, value < 0 ? ".rm" : ".rp");
    double size = fabs(__host_value(bits));
    return bits - (inwards && size > fabs(value)) + (outwards && size < fabs(value));
}
inline double __host_rounded(const char* instruction, double value) {
    if (strstr(instruction, ".rni")) return rint(value);
    return strstr(instruction, ".rmi") ? floor(value) : strstr(instruction, ".rpi") ? ceil(value) : value;
}
inline double __host_result(char operation, double a, double b) {
    return operation == 'a' ? a + b : operation == 's' ? a - b : a * b;
}
#define __BITS_FROM(instruction, bits, kind, value) bits = __host_bits(instruction, value)
#define __VALUE_FROM(instruction, kind, value, bits) value = __host_rounded(instruction, __host_value(bits))
#define __BITS_FROM_TWO(instruction, bits, a, b) \
    bits = __host_bits(instruction, __host_result(*instruction, __host_value(a), __host_value(b)))
#endif

#pragma push_macro("__RAWSIM_INLINE")
#undef __RAWSIM_INLINE
#define __RAWSIM_INLINE __ANYWHERE
#include "../../frontend/include/cuda_fp16.h"
#pragma pop_macro("__RAWSIM_INLINE")
