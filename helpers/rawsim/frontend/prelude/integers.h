// min, max, abs, and the integer intrinsics.

// A function that is one PTX instruction. `r` and `l` are 32- and 64-bit integers; `f` and `d` are float and double.
#define __PTX1(R, r, name, A, a, instruction) \
    __BUILTIN R name(A x) { R out; asm(instruction " %0, %1;" : "=" #r(out) : #a(x)); return out; }
#define __PTX2(R, r, name, A, B, instruction) \
    __BUILTIN R name(A x, B y) { R out; asm(instruction " %0, %1, %2;" : "=" #r(out) : #r(x), #r(y)); return out; }
#define __PTX3(R, r, name, A, C, instruction)                                       \
    __BUILTIN R name(A x, A y, C z) {                                               \
        R out;                                                                      \
        asm(instruction " %0, %1, %2, %3;" : "=" #r(out) : #r(x), #r(y), #r(z));    \
        return out;                                                                 \
    }

#define __EXTREME(name, T, r, bits)                                                 \
    __PTX2(T, r, name, T, T, #name ".s" bits)                                       \
    __PTX2(unsigned T, r, name, unsigned T, unsigned T, #name ".u" bits)            \
    __PTX2(unsigned T, r, name, T, unsigned T, #name ".u" bits)                     \
    __PTX2(unsigned T, r, name, unsigned T, T, #name ".u" bits)
#define __MIN_MAX_ABS(T, r, bits) \
    __EXTREME(min, T, r, bits) __EXTREME(max, T, r, bits) __PTX1(T, r, abs, T, r, "abs.s" bits)

__MIN_MAX_ABS(int, r, "32")
#if __SIZEOF_LONG__ == 8
__MIN_MAX_ABS(long, l, "64")
#else
__MIN_MAX_ABS(long, r, "32")
#endif
__MIN_MAX_ABS(long long, l, "64")
__BUILTIN long labs(long x) { return abs(x); }
__BUILTIN long long llabs(long long x) { return abs(x); }
__BUILTIN unsigned umin(unsigned x, unsigned y) { return min(x, y); }
__BUILTIN unsigned umax(unsigned x, unsigned y) { return max(x, y); }
__BUILTIN long long llmin(long long x, long long y) { return min(x, y); }
__BUILTIN long long llmax(long long x, long long y) { return max(x, y); }
__BUILTIN unsigned long long ullmin(unsigned long long x, unsigned long long y) { return min(x, y); }
__BUILTIN unsigned long long ullmax(unsigned long long x, unsigned long long y) { return max(x, y); }

__PTX1(int, r, __popc, unsigned, r, "popc.b32")
__PTX1(int, r, __popcll, unsigned long long, l, "popc.b64")
__PTX1(int, r, __clz, int, r, "clz.b32")
__PTX1(int, r, __clzll, long long, l, "clz.b64")
__PTX1(unsigned, r, __brev, unsigned, r, "brev.b32")
__PTX1(unsigned long long, l, __brevll, unsigned long long, l, "brev.b64")
__BUILTIN int __ffs(int x) { return 32 - __clz(x & -(unsigned)x); }
__BUILTIN int __ffsll(long long x) { return 64 - __clzll(x & -(unsigned long long)x); }
__BUILTIN unsigned __byte_perm(unsigned x, unsigned y, unsigned choice) { return __nvvm_prmt(x, y, choice & 0x7777); }
__PTX3(unsigned, r, __funnelshift_l, unsigned, unsigned, "shf.l.wrap.b32")
__PTX3(unsigned, r, __funnelshift_lc, unsigned, unsigned, "shf.l.clamp.b32")
__PTX3(unsigned, r, __funnelshift_r, unsigned, unsigned, "shf.r.wrap.b32")
__PTX3(unsigned, r, __funnelshift_rc, unsigned, unsigned, "shf.r.clamp.b32")

__PTX2(int, r, __mulhi, int, int, "mul.hi.s32")
__PTX2(unsigned, r, __umulhi, unsigned, unsigned, "mul.hi.u32")
__PTX2(long long, l, __mul64hi, long long, long long, "mul.hi.s64")
__PTX2(unsigned long long, l, __umul64hi, unsigned long long, unsigned long long, "mul.hi.u64")
__PTX2(int, r, __mul24, int, int, "mul24.lo.s32")
__PTX2(unsigned, r, __umul24, unsigned, unsigned, "mul24.lo.u32")
__PTX3(unsigned, r, __sad, int, unsigned, "sad.s32")
__PTX3(unsigned, r, __usad, unsigned, unsigned, "sad.u32")
__BUILTIN int __hadd(int x, int y) { return ((long long)x + y) >> 1; }
__BUILTIN int __rhadd(int x, int y) { return ((long long)x + y + 1) >> 1; }
__BUILTIN unsigned __uhadd(unsigned x, unsigned y) { return ((long long)x + y) >> 1; }
__BUILTIN unsigned __urhadd(unsigned x, unsigned y) { return ((long long)x + y + 1) >> 1; }

#define __DOT_PRODUCTS(T, types, Bytes)                                             \
    __PTX3(T, r, __dp4a, T, T, "dp4a" types)                                        \
    __PTX3(T, r, __dp2a_lo, T, T, "dp2a.lo" types)                                  \
    __PTX3(T, r, __dp2a_hi, T, T, "dp2a.hi" types)                                  \
    __BUILTIN T __dp4a(Bytes x, Bytes y, T z) { return __dp4a(__cast<T>(x), __cast<T>(y), z); }

__DOT_PRODUCTS(int, ".s32.s32", char4)
__DOT_PRODUCTS(unsigned, ".u32.u32", uchar4)
