// The math library and the float intrinsics.
//
// NVIDIA's own library cannot be shipped, so a function that is no PTX instruction is computed in double by the
// host's C library: the simulator provides each __host_NAME. The last bits may differ from a GPU's.

// Each function comes as name(double), name(float) and namef(float), and takes integers as doubles.
template <bool, class T = double> struct __only_if {};
template <class T> struct __only_if<true, T> { typedef T type; };
#define __NUMBERS(A, B, R) typename __only_if<__is_arithmetic(A) && __is_arithmetic(B), R>::type

#define __OVERLOAD1(name, Single, Double)                                                       \
    __BUILTIN Single name(float x) { return name##f(x); }                                       \
    template <class A> __BUILTIN __NUMBERS(A, A, Double) name(A x) { return name((double)x); }
#define __OVERLOAD2(name)                                                                       \
    __BUILTIN float name(float x, float y) { return name##f(x, y); }                            \
    template <class A, class B> __BUILTIN __NUMBERS(A, B, double) name(A x, B y) { return name((double)x, (double)y); }
#define __MATH1(name, formula)                                                                  \
    __BUILTIN double name(double x) { return formula; }                                         \
    __BUILTIN float name##f(float x) { return name((double)x); }                                \
    __OVERLOAD1(name, float, double)
#define __MATH2(name, formula)                                                                  \
    __BUILTIN double name(double x, double y) { return formula; }                               \
    __BUILTIN float name##f(float x, float y) { return name((double)x, (double)y); }            \
    __OVERLOAD2(name)
#define __HOST1(name) extern "C" __device__ double __host_##name(double); __MATH1(name, __host_##name(x))
#define __HOST2(name) extern "C" __device__ double __host_##name(double, double); __MATH2(name, __host_##name(x, y))
#define __INSTRUCTION1(name, single, twice) \
    __PTX1(float, f, name##f, float, f, single) __PTX1(double, d, name, double, d, twice) __OVERLOAD1(name, float, double)
#define __INSTRUCTION2(name, single, twice) \
    __PTX2(float, f, name##f, float, float, single) __PTX2(double, d, name, double, double, twice) __OVERLOAD2(name)

__INSTRUCTION1(fabs, "abs.ftz.f32", "abs.f64")
__INSTRUCTION1(sqrt, "sqrt.rn.ftz.f32", "sqrt.rn.f64")
__INSTRUCTION1(floor, "cvt.rmi.ftz.f32.f32", "cvt.rmi.f64.f64")
__INSTRUCTION1(ceil, "cvt.rpi.ftz.f32.f32", "cvt.rpi.f64.f64")
__INSTRUCTION1(trunc, "cvt.rzi.ftz.f32.f32", "cvt.rzi.f64.f64")
__INSTRUCTION1(rint, "cvt.rni.ftz.f32.f32", "cvt.rni.f64.f64")
__INSTRUCTION1(nearbyint, "cvt.rni.ftz.f32.f32", "cvt.rni.f64.f64")
__INSTRUCTION2(fmin, "min.ftz.f32", "min.f64")
__INSTRUCTION2(fmax, "max.ftz.f32", "max.f64")
__PTX3(float, f, fmaf, float, float, "fma.rn.ftz.f32")
__PTX3(double, d, fma, double, double, "fma.rn.f64")
__BUILTIN float fma(float x, float y, float z) { return fmaf(x, y, z); }

__HOST1(exp) __HOST1(exp2) __HOST1(expm1) __HOST1(log) __HOST1(log2) __HOST1(log10) __HOST1(log1p) __HOST1(logb)
__HOST1(sin) __HOST1(cos) __HOST1(tan) __HOST1(asin) __HOST1(acos) __HOST1(atan)
__HOST1(sinh) __HOST1(cosh) __HOST1(tanh) __HOST1(asinh) __HOST1(acosh) __HOST1(atanh)
__HOST1(cbrt) __HOST1(erf) __HOST1(erfc) __HOST1(tgamma) __HOST1(lgamma) __HOST1(round)
__HOST2(pow) __HOST2(atan2) __HOST2(hypot) __HOST2(fmod) __HOST2(remainder) __HOST2(fdim)

__MATH2(copysign, __builtin_copysign(x, y))
__MATH2(rhypot, 1 / hypot(x, y))
__MATH1(rsqrt, 1 / sqrt(x))
__MATH1(rcbrt, 1 / cbrt(x))
__MATH1(exp10, pow(10.0, x))
__MATH1(normcdf, erfc(-x / sqrt(2.0)) / 2)
// Folding into a quarter turn is exact, so whole and half turns give exact zeros and ones.
__BUILTIN double __half_turns(double x) { return sin(3.141592653589793 * x); }
__MATH1(cospi, __half_turns(0.5 - fabs(remainder(x, 2.0))))
__MATH1(sinpi, (x = remainder(x, 2.0), __half_turns(fabs(x) > 0.5 ? copysign(1.0, x) - x : x)))
__BUILTIN float pow(float x, int n) { return powf(x, n); }

#define __TO_INTEGER(name, R, rounding)                              \
    __BUILTIN R name(double x) { return rounding(x); }               \
    __BUILTIN R name##f(float x) { return rounding(x); }             \
    __OVERLOAD1(name, R, R)

__TO_INTEGER(lrint, long, rint)
__TO_INTEGER(llrint, long long, rint)
__TO_INTEGER(lround, long, round)
__TO_INTEGER(llround, long long, round)
__TO_INTEGER(ilogb, int, logb)

#define __FOR_TYPE(T)                                                                               \
    __BUILTIN T abs(T x) { return fabs(x); }                                                        \
    __BUILTIN T min(T x, T y) { return fmin(x, y); }                                                \
    __BUILTIN T max(T x, T y) { return fmax(x, y); }                                                \
    __BUILTIN bool isnan(T x) { return x != x; }                                                    \
    __BUILTIN bool isinf(T x) { return fabs(x) == __builtin_inff(); }                               \
    __BUILTIN bool isfinite(T x) { return fabs(x) < __builtin_inff(); }                             \
    __BUILTIN bool signbit(T x) { return __builtin_signbit(x); }

__FOR_TYPE(float)
__FOR_TYPE(double)
__BUILTIN double min(float x, double y) { return fmin(x, y); }
__BUILTIN double min(double x, float y) { return fmin(x, y); }
__BUILTIN double max(float x, double y) { return fmax(x, y); }
__BUILTIN double max(double x, float y) { return fmax(x, y); }

// In three steps, since 2 to the n may overflow where the result does not.
__BUILTIN double __scale(double x, int n) {
    n = min(max(n, -2200), 2200);
    return x * exp2((double)(n / 3)) * exp2((double)(n / 3)) * exp2((double)(n - n / 3 * 2));
}

#define __SEVERAL_RESULTS(T, f)                                                                     \
    __BUILTIN T ldexp##f(T x, int n) { return __scale(x, n); }                                      \
    __BUILTIN T scalbn##f(T x, int n) { return __scale(x, n); }                                     \
    __BUILTIN T frexp##f(T x, int* n) { return __scale(x, -(*n = x != 0 && isfinite(x) ? ilogb(x) + 1 : 0)); }  \
    __BUILTIN T modf##f(T x, T* whole) { return *whole = trunc(x), copysign(isinf(x) ? 0 : x - trunc(x), x); }  \
    __BUILTIN void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }         \
    __BUILTIN void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }

__SEVERAL_RESULTS(float, f)
__SEVERAL_RESULTS(float, )
__SEVERAL_RESULTS(double, )

#define __BY_PRECISION(T, f, Bits)                                                                  \
    __BUILTIN T nan##f(const char*) { return __builtin_nanf(""); }                                  \
    __BUILTIN T norm3d##f(T x, T y, T z) { return hypot(hypot((double)x, y), z); }                  \
    __BUILTIN T nextafter##f(T x, T y) {                                                            \
        if (x == y || isnan(x) || isnan(y)) return x == y ? y : x + y;                              \
        if (x == 0) return __builtin_copysign##f(__cast<T>((Bits)1), y);                            \
        return __cast<T>(__cast<Bits>(x) + ((x < y) == (x > 0) ? 1 : -1));                          \
    }

__BY_PRECISION(float, f, int)
__BY_PRECISION(double, , long long)

__BUILTIN float __expf(float x) { return expf(x); }
__BUILTIN float __exp10f(float x) { return exp10f(x); }
__BUILTIN float __logf(float x) { return logf(x); }
__BUILTIN float __log2f(float x) { return log2f(x); }
__BUILTIN float __log10f(float x) { return log10f(x); }
__BUILTIN float __sinf(float x) { return sinf(x); }
__BUILTIN float __cosf(float x) { return cosf(x); }
__BUILTIN float __tanf(float x) { return tanf(x); }
__BUILTIN float __powf(float x, float y) { return exp2f(y * log2f(x)); }
__BUILTIN float __fdividef(float x, float y) { return x / y; }
__BUILTIN float fdividef(float x, float y) { return x / y; }
__BUILTIN float __frsqrt_rn(float x) { return rsqrtf(x); }
__BUILTIN void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
__PTX1(float, f, __saturatef, float, f, "cvt.ftz.sat.f32.f32")

__BUILTIN int __float_as_int(float x) { return __cast<int>(x); }
__BUILTIN unsigned __float_as_uint(float x) { return __cast<unsigned>(x); }
__BUILTIN float __int_as_float(int x) { return __cast<float>(x); }
__BUILTIN float __uint_as_float(unsigned x) { return __cast<float>(x); }
__BUILTIN long long __double_as_longlong(double x) { return __cast<long long>(x); }
__BUILTIN double __longlong_as_double(long long x) { return __cast<double>(x); }
__BUILTIN int __double2hiint(double x) { return __cast<long long>(x) >> 32; }
__BUILTIN int __double2loint(double x) { return __cast<long long>(x); }
__BUILTIN double __hiloint2double(int high, int low) { return __cast<double>((size_t)high << 32 | (unsigned)low); }

// The intrinsics that name their rounding: `suffix` is CUDA's name for it, and `mode` is PTX's.
#define __ARITHMETIC(T, r, suffix, tail)                                                            \
    __PTX2(T, r, __##r##add_##suffix, T, T, "add" tail)                                             \
    __PTX2(T, r, __##r##sub_##suffix, T, T, "sub" tail)                                             \
    __PTX2(T, r, __##r##mul_##suffix, T, T, "mul" tail)                                             \
    __PTX2(T, r, __##r##div_##suffix, T, T, "div" tail)                                             \
    __PTX1(T, r, __##r##rcp_##suffix, T, r, "rcp" tail)                                             \
    __PTX1(T, r, __##r##sqrt_##suffix, T, r, "sqrt" tail)
#define __CONVERSIONS(name, T, r, type, suffix, mode)                                               \
    __PTX1(T, r, __float2##name##_##suffix, float, f, "cvt" mode "i.ftz" type ".f32")               \
    __PTX1(T, r, __double2##name##_##suffix, double, d, "cvt" mode "i" type ".f64")                 \
    __PTX1(float, f, __##name##2float_##suffix, T, r, "cvt" mode ".f32" type)
#define __ROUNDED(suffix, mode)                                                                     \
    __ARITHMETIC(float, f, suffix, mode ".ftz.f32")                                                 \
    __ARITHMETIC(double, d, suffix, mode ".f64")                                                    \
    __PTX3(float, f, __fmaf_##suffix, float, float, "fma" mode ".ftz.f32")                          \
    __PTX3(double, d, __fma_##suffix, double, double, "fma" mode ".f64")                            \
    __CONVERSIONS(int, int, r, ".s32", suffix, mode)                                                \
    __CONVERSIONS(uint, unsigned, r, ".u32", suffix, mode)                                          \
    __CONVERSIONS(ll, long long, l, ".s64", suffix, mode)                                           \
    __CONVERSIONS(ull, unsigned long long, l, ".u64", suffix, mode)                                 \
    __PTX1(double, d, __ll2double_##suffix, long long, l, "cvt" mode ".f64.s64")                    \
    __PTX1(double, d, __ull2double_##suffix, unsigned long long, l, "cvt" mode ".f64.u64")          \
    __PTX1(float, f, __double2float_##suffix, double, d, "cvt" mode ".ftz.f32.f64")

#ifndef __RAWSIM_NO_ROUNDING
__ROUNDED(rn, ".rn")
__ROUNDED(rz, ".rz")
__ROUNDED(ru, ".rp")
__ROUNDED(rd, ".rm")
#endif
__BUILTIN double __int2double_rn(int x) { return x; }
__BUILTIN double __uint2double_rn(unsigned x) { return x; }
