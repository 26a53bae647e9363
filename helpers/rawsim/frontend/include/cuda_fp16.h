// 16-bit floats: __half, and __half2, which holds two. Sums, products and conversions are PTX's own instructions.
// The rest is computed in float and rounded once, so its last bit may differ from a GPU's.
#pragma once
#include "rawsim/inline.h"

typedef unsigned short __half_bits;  // by this name the simulator knows that an array should be of float16
struct __align__(2) __half_raw { unsigned short x; };
struct __align__(4) __half2_raw { unsigned short x, y; };

// A whole program's host has forms of its own for these three.
#ifndef __BITS_FROM
#define __BITS_FROM(instruction, bits, kind, value) asm(instruction " %0, %1;" : "=h"(bits) : kind(value))
#define __VALUE_FROM(instruction, kind, value, bits) asm(instruction " %0, %1;" : "=" kind(value) : "h"(bits))
#define __BITS_FROM_TWO(instruction, bits, a, b) asm(instruction " %0, %1, %2;" : "=h"(bits) : "h"(a), "h"(b))
#endif

#define __HALF_INTEGERS(X) \
    X(short, short, "s16", "h") X(ushort, unsigned short, "u16", "h") X(int, int, "s32", "r") \
    X(uint, unsigned, "u32", "r") X(ll, long long, "s64", "l") X(ull, unsigned long long, "u64", "l")

struct __align__(2) __half {
    __half() = default;
    __RAWSIM_INLINE constexpr __half(const __half_raw& raw) : __x(raw.x) {}
    __RAWSIM_INLINE operator __half_raw() const { return {__x}; }
    __RAWSIM_INLINE operator __half_raw() const volatile { return {__x}; }
    __RAWSIM_INLINE __half& operator=(const __half_raw& raw) { return __x = raw.x, *this; }
    __RAWSIM_INLINE volatile __half& operator=(const __half_raw& raw) volatile { return __x = raw.x, *this; }
    __RAWSIM_INLINE volatile __half& operator=(const volatile __half_raw& raw) volatile { return __x = raw.x, *this; }
#ifndef __CUDA_NO_HALF_CONVERSIONS__
    __RAWSIM_INLINE __half(float value) { __BITS_FROM("cvt.rn.f16.f32", __x, "f", value); }
    __RAWSIM_INLINE __half(double value) { __BITS_FROM("cvt.rn.f16.f64", __x, "d", value); }
    __RAWSIM_INLINE operator float() const {
        float value;
        __VALUE_FROM("cvt.f32.f16", "f", value, __x);
        return value;
    }
#define __CONVERT(name, T, type, kind)                                                                \
    __RAWSIM_INLINE __half(T value) { __BITS_FROM("cvt.rn.f16." type, __x, kind, value); }            \
    __RAWSIM_INLINE operator T() const {                                                              \
        T value;                                                                                      \
        __VALUE_FROM("cvt.rzi." type ".f16", kind, value, __x);                                       \
        return value;                                                                                 \
    }
    __HALF_INTEGERS(__CONVERT)
#undef __CONVERT
    __RAWSIM_INLINE __half(long value) : __half((long long)value) {}
    __RAWSIM_INLINE __half(unsigned long value) : __half((unsigned long long)value) {}
    __RAWSIM_INLINE operator long() const { return (long long)*this; }
    __RAWSIM_INLINE operator unsigned long() const { return (unsigned long long)*this; }
    __RAWSIM_INLINE operator signed char() const { return min(max((int)*this, -128), 127); }
    __RAWSIM_INLINE operator char() const { return (signed char)*this; }
    __RAWSIM_INLINE operator unsigned char() const { return min((unsigned)*this, 255u); }
    __RAWSIM_INLINE constexpr operator bool() const { return __x & 0x7fff; }
#define __ASSIGN(name, T, ...) __RAWSIM_INLINE __half& operator=(T value) { return __x = __half(value).__x, *this; }
    __HALF_INTEGERS(__ASSIGN) __ASSIGN(, float, ) __ASSIGN(, double, )
#undef __ASSIGN
#endif
    __half_bits __x;
};

struct __align__(4) __half2 {
    __half x, y;
    __half2() = default;
    __RAWSIM_INLINE constexpr __half2(const __half& x, const __half& y) : x(x), y(y) {}
    __RAWSIM_INLINE __half2(const __half2_raw& raw) { x.__x = raw.x, y.__x = raw.y; }
    __RAWSIM_INLINE operator __half2_raw() const { return {x.__x, y.__x}; }
};

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

__RAWSIM_INLINE __half __ushort_as_half(unsigned short bits) {
    __half result;
    result.__x = bits;
    return result;
}
__RAWSIM_INLINE __half __short_as_half(short bits) { return __ushort_as_half(bits); }
__RAWSIM_INLINE unsigned short __half_as_ushort(__half a) { return a.__x; }
__RAWSIM_INLINE short __half_as_short(__half a) { return a.__x; }
__RAWSIM_INLINE unsigned __half2_as_word(const __half2& a) { return *(const unsigned*)&a; }
__RAWSIM_INLINE __half2 __word_as_half2(unsigned word) {
    __half2 result;
    *(unsigned*)&result = word;
    return result;
}

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

// Conversions.
#define __TO_HALF(name, T, instruction, kind)                      \
    __RAWSIM_INLINE __half name(T value) {                         \
        __half result;                                             \
        __BITS_FROM(instruction, result.__x, kind, value);         \
        return result;                                             \
    }
#define __FROM_HALF(name, T, instruction, kind)                    \
    __RAWSIM_INLINE T name(__half a) {                             \
        T result;                                                  \
        __VALUE_FROM(instruction, kind, result, a.__x);            \
        return result;                                             \
    }
#define __EACH_ROUNDING(X, ...) X(_rn, "rn", __VA_ARGS__) X(_rz, "rz", __VA_ARGS__) X(_rd, "rm", __VA_ARGS__) X(_ru, "rp", __VA_ARGS__)
#define __ROUNDED_TO_HALF(suffix, mode, name, T, type, kind) __TO_HALF(__##name##2half##suffix, T, "cvt." mode ".f16." type, kind)
#define __ROUNDED_FROM_HALF(suffix, mode, name, T, type, kind) __FROM_HALF(__half2##name##suffix, T, "cvt." mode "i." type ".f16", kind)
#define __BOTH_WAYS(...) __EACH_ROUNDING(__ROUNDED_TO_HALF, __VA_ARGS__) __EACH_ROUNDING(__ROUNDED_FROM_HALF, __VA_ARGS__)
__HALF_INTEGERS(__BOTH_WAYS)
__EACH_ROUNDING(__ROUNDED_TO_HALF, float, float, "f32", "f")
__TO_HALF(__float2half, float, "cvt.rn.f16.f32", "f")
__TO_HALF(__double2half, double, "cvt.rn.f16.f64", "d")
__FROM_HALF(__half2float, float, "cvt.f32.f16", "f")
__RAWSIM_INLINE signed char __half2char_rz(__half a) { return min(max(__half2int_rz(a), -128), 127); }
__RAWSIM_INLINE unsigned char __half2uchar_rz(__half a) { return min(__half2uint_rz(a), 255u); }

__RAWSIM_INLINE __half2 make_half2(__half x, __half y) { return __half2(x, y); }
__RAWSIM_INLINE __half2 __halves2half2(__half x, __half y) { return __half2(x, y); }
__RAWSIM_INLINE __half2 __half2half2(__half a) { return __half2(a, a); }
__RAWSIM_INLINE __half2 __floats2half2_rn(float x, float y) { return __half2(__float2half(x), __float2half(y)); }
__RAWSIM_INLINE __half2 __float2half2_rn(float a) { return __half2half2(__float2half(a)); }
__RAWSIM_INLINE __half2 __float22half2_rn(float2 a) { return __floats2half2_rn(a.x, a.y); }
__RAWSIM_INLINE float2 __half22float2(__half2 a) { return make_float2(__half2float(a.x), __half2float(a.y)); }
__RAWSIM_INLINE __half __low2half(__half2 a) { return a.x; }
__RAWSIM_INLINE __half __high2half(__half2 a) { return a.y; }
__RAWSIM_INLINE float __low2float(__half2 a) { return __half2float(a.x); }
__RAWSIM_INLINE float __high2float(__half2 a) { return __half2float(a.y); }
__RAWSIM_INLINE __half2 __low2half2(__half2 a) { return __half2(a.x, a.x); }
__RAWSIM_INLINE __half2 __high2half2(__half2 a) { return __half2(a.y, a.y); }
__RAWSIM_INLINE __half2 __lows2half2(__half2 a, __half2 b) { return __half2(a.x, b.x); }
__RAWSIM_INLINE __half2 __highs2half2(__half2 a, __half2 b) { return __half2(a.y, b.y); }
__RAWSIM_INLINE __half2 __lowhigh2highlow(__half2 a) { return __half2(a.y, a.x); }

// Arithmetic.
#define __ARITHMETIC(name, suffix, instruction)                                                            \
    __RAWSIM_INLINE __half __h##name##suffix(__half a, __half b) {                                         \
        __half result;                                                                                     \
        __BITS_FROM_TWO(instruction ".f16", result.__x, a.__x, b.__x);                                     \
        return result;                                                                                     \
    }                                                                                                      \
    __RAWSIM_INLINE __half2 __h##name##2##suffix(__half2 a, __half2 b) {                                   \
        unsigned word;                                                                                     \
        asm(instruction ".f16x2 %0, %1, %2;" : "=r"(word) : "r"(__half2_as_word(a)), "r"(__half2_as_word(b))); \
        return __word_as_half2(word);                                                                      \
    }
#define __EACH_KIND(name) \
    __ARITHMETIC(name, , #name) __ARITHMETIC(name, _rn, #name ".rn") __ARITHMETIC(name, _sat, #name ".sat")
__EACH_KIND(add)
__EACH_KIND(sub)
__EACH_KIND(mul)

#define __FUSED(suffix, instruction)                                                                       \
    __RAWSIM_INLINE __half __hfma##suffix(__half a, __half b, __half c) {                                  \
        __half result;                                                                                     \
        asm(instruction ".f16 %0, %1, %2, %3;" : "=h"(result.__x) : "h"(a.__x), "h"(b.__x), "h"(c.__x));   \
        return result;                                                                                     \
    }                                                                                                      \
    __RAWSIM_INLINE __half2 __hfma2##suffix(__half2 a, __half2 b, __half2 c) {                             \
        unsigned word;                                                                                     \
        asm(instruction ".f16x2 %0, %1, %2, %3;"                                                           \
            : "=r"(word) : "r"(__half2_as_word(a)), "r"(__half2_as_word(b)), "r"(__half2_as_word(c)));     \
        return __word_as_half2(word);                                                                      \
    }
__FUSED(, "fma.rn")
__FUSED(_sat, "fma.rn.sat")

// Each formula is in the floats x and y.
#define __IN_FLOAT1(name, name2, formula)                                                                  \
    __RAWSIM_INLINE __half name(__half a) {                                                                \
        float x = __half2float(a);                                                                         \
        return __float2half(formula);                                                                      \
    }                                                                                                      \
    __RAWSIM_INLINE __half2 name2(__half2 a) { return __half2(name(a.x), name(a.y)); }
#define __IN_FLOAT2(name, name2, formula)                                                                  \
    __RAWSIM_INLINE __half name(__half a, __half b) {                                                      \
        float x = __half2float(a), y = __half2float(b);                                                    \
        return __float2half(formula);                                                                      \
    }                                                                                                      \
    __RAWSIM_INLINE __half2 name2(__half2 a, __half2 b) { return __half2(name(a.x, b.x), name(a.y, b.y)); }
#define __MATH(name) __IN_FLOAT1(h##name, h2##name, name##f(x))
__MATH(ceil) __MATH(floor) __MATH(rint) __MATH(trunc) __MATH(sqrt) __MATH(rsqrt) __MATH(sin) __MATH(cos) __MATH(tanh)
__MATH(exp) __MATH(exp2) __MATH(exp10) __MATH(log) __MATH(log2) __MATH(log10)
__IN_FLOAT1(htanh_approx, h2tanh_approx, tanhf(x))
__IN_FLOAT1(hrcp, h2rcp, 1 / x)
__IN_FLOAT1(__hneg, __hneg2, -x)
__IN_FLOAT1(__habs, __habs2, fabsf(x))
__IN_FLOAT2(__hdiv, __h2div, x / y)
__IN_FLOAT2(__hmin, __hmin2, fminf(x, y))
__IN_FLOAT2(__hmax, __hmax2, fmaxf(x, y))
__IN_FLOAT2(__hmin_nan, __hmin2_nan, x != x || y != y ? x + y : fminf(x, y))
__IN_FLOAT2(__hmax_nan, __hmax2_nan, x != x || y != y ? x + y : fmaxf(x, y))
__RAWSIM_INLINE __half __hfma_relu(__half a, __half b, __half c) { return __hmax_nan(__hfma(a, b, c), CUDART_ZERO_FP16); }
__RAWSIM_INLINE __half2 __hfma2_relu(__half2 a, __half2 b, __half2 c) {
    return __hmax2_nan(__hfma2(a, b, c), __word_as_half2(0));
}
// A complex a * b + c.
__RAWSIM_INLINE __half2 __hcmadd(__half2 a, __half2 b, __half2 c) {
    return __half2(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));
}

// Comparisons. Those that end in u are also true of a NaN.
__RAWSIM_INLINE __half2 __ones_where(bool x, bool y) { return __word_as_half2(x * 0x3c00u | y * 0x3c000000u); }
#define __COMPARISON(name, formula)                                                                        \
    __RAWSIM_INLINE bool __h##name(__half a, __half b) {                                                   \
        float x = __half2float(a), y = __half2float(b);                                                    \
        return formula;                                                                                    \
    }                                                                                                      \
    __RAWSIM_INLINE bool __hb##name##2(__half2 a, __half2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
    __RAWSIM_INLINE __half2 __h##name##2(__half2 a, __half2 b) {                                           \
        return __ones_where(__h##name(a.x, b.x), __h##name(a.y, b.y));                                     \
    }                                                                                                      \
    __RAWSIM_INLINE unsigned __h##name##2_mask(__half2 a, __half2 b) {                                     \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                          \
    }
__COMPARISON(eq, x == y) __COMPARISON(equ, !(x < y || x > y))
__COMPARISON(ne, x < y || x > y) __COMPARISON(neu, x != y)
__COMPARISON(lt, x < y) __COMPARISON(ltu, !(x >= y))
__COMPARISON(le, x <= y) __COMPARISON(leu, !(x > y))
__COMPARISON(gt, x > y) __COMPARISON(gtu, !(x <= y))
__COMPARISON(ge, x >= y) __COMPARISON(geu, !(x < y))
__RAWSIM_INLINE bool __hisnan(__half a) { return (a.__x & 0x7fff) > 0x7c00; }
__RAWSIM_INLINE __half2 __hisnan2(__half2 a) { return __ones_where(__hisnan(a.x), __hisnan(a.y)); }
__RAWSIM_INLINE int __hisinf(__half a) { return (a.__x == 0x7c00) - (a.__x == 0xfc00); }

// Copying a struct is no use of its value. For -G, this makes it one, so that an operand that was never set is found.
#if defined(__CUDACC_DEBUG__) && !defined(__clang__)
__RAWSIM_INLINE __half __used(const __half& a) {
    __half same;
    asm("or.b16 %0, %1, 0;" : "=h"(same.__x) : "h"(a.__x));
    return same;
}
__RAWSIM_INLINE __half2 __used(const __half2& a) { return __half2(__used(a.x), __used(a.y)); }
#else
template <class T> __RAWSIM_INLINE const T& __used(const T& a) { return a; }
#endif

#define __BINARY(T, sign, function)                                                                        \
    __RAWSIM_INLINE T operator sign(const T& a, const T& b) { return function(__used(a), __used(b)); }     \
    __RAWSIM_INLINE T& operator sign##=(T& a, const T& b) { return a = a sign b; }
#define __STEP(T, twice, sign, one)                                                                        \
    __RAWSIM_INLINE T& operator twice(T& a) { return a = a sign one; }                                     \
    __RAWSIM_INLINE T operator twice(T& a, int) {                                                          \
        T old = a;                                                                                         \
        return twice a, old;                                                                               \
    }
#define __RELATION(T, sign, function) __RAWSIM_INLINE bool operator sign(const T& a, const T& b) { return function(__used(a), __used(b)); }
#define __OPERATORS(T, two, all, divide, one)                                                              \
    __BINARY(T, +, __hadd##two) __BINARY(T, -, __hsub##two) __BINARY(T, *, __hmul##two) __BINARY(T, /, divide) \
    __STEP(T, ++, +, one) __STEP(T, --, -, one)                                                            \
    __RAWSIM_INLINE T operator+(const T& a) { return a; }                                                  \
    __RAWSIM_INLINE T operator-(const T& a) { return __hneg##two(__used(a)); }                             \
    __RELATION(T, ==, all##eq##two) __RELATION(T, !=, all##neu##two) __RELATION(T, <, all##lt##two)        \
    __RELATION(T, <=, all##le##two) __RELATION(T, >, all##gt##two) __RELATION(T, >=, all##ge##two)
#ifndef __CUDA_NO_HALF_OPERATORS__
__OPERATORS(__half, , __h, __hdiv, CUDART_ONE_FP16)
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
__OPERATORS(__half2, 2, __hb, __h2div, __ones_where(true, true))
#endif

// Shuffles, atomics, and loads and stores with a hint for the cache.
#define __HALF_SHUFFLE(name, Lane)                                                                         \
    __RAWSIM_INLINE __half name(unsigned mask, __half a, Lane lane, int width = 32) {                      \
        return __ushort_as_half(name(mask, (unsigned)a.__x, lane, width));                                 \
    }                                                                                                      \
    __RAWSIM_INLINE __half2 name(unsigned mask, __half2 a, Lane lane, int width = 32) {                    \
        return __word_as_half2(name(mask, __half2_as_word(a), lane, width));                               \
    }
__HALF_SHUFFLE(__shfl_sync, int)
__HALF_SHUFFLE(__shfl_xor_sync, int)
__HALF_SHUFFLE(__shfl_up_sync, unsigned)
__HALF_SHUFFLE(__shfl_down_sync, unsigned)

__RAWSIM_INLINE __half atomicAdd(__half* address, __half a) {
    __half old;
    asm volatile("atom.add.noftz.f16 %0, [%1], %2;" : "=h"(old.__x) : "l"(address), "h"(a.__x) : "memory");
    return old;
}
__RAWSIM_INLINE __half2 atomicAdd(__half2* address, __half2 a) {
    unsigned old;
    asm volatile("atom.add.noftz.f16x2 %0, [%1], %2;" : "=r"(old) : "l"(address), "r"(__half2_as_word(a)) : "memory");
    return __word_as_half2(old);
}

#define __LOAD(name)                                                   \
    __RAWSIM_INLINE __half name(const __half* from) { return *from; }  \
    __RAWSIM_INLINE __half2 name(const __half2* from) { return *from; }
#define __STORE(name)                                                  \
    __RAWSIM_INLINE void name(__half* to, __half a) { *to = a; }       \
    __RAWSIM_INLINE void name(__half2* to, __half2 a) { *to = a; }
__LOAD(__ldg) __LOAD(__ldca) __LOAD(__ldcg) __LOAD(__ldcs) __LOAD(__ldcv) __LOAD(__ldlu)
__STORE(__stwb) __STORE(__stcg) __STORE(__stcs) __STORE(__stwt)

#undef __HALF_INTEGERS
#undef __TO_HALF
#undef __FROM_HALF
#undef __EACH_ROUNDING
#undef __ROUNDED_TO_HALF
#undef __ROUNDED_FROM_HALF
#undef __BOTH_WAYS
#undef __ARITHMETIC
#undef __EACH_KIND
#undef __FUSED
#undef __IN_FLOAT1
#undef __IN_FLOAT2
#undef __MATH
#undef __COMPARISON
#undef __BINARY
#undef __STEP
#undef __RELATION
#undef __OPERATORS
#undef __HALF_SHUFFLE
#undef __LOAD
#undef __STORE
