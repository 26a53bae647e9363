// Which thread this is, and how threads wait for each other: barriers, fences, shuffles and votes.

#define __AXIS(special, axis)                                                                \
    __BUILTIN unsigned __##axis() { return __nvvm_read_ptx_sreg_##special##_##axis(); }      \
    __declspec(property(get = __##axis)) unsigned axis;

#define __INDEX(name, special)                                                               \
    struct __##name {                                                                        \
        __AXIS(special, x) __AXIS(special, y) __AXIS(special, z)                             \
        __INLINE operator uint3() const { return {__x(), __y(), __z()}; }                    \
        __INLINE operator dim3() const { return {__x(), __y(), __z()}; }                     \
    };                                                                                       \
    static constexpr __device__ __attribute__((nodebug)) __##name name{};

__INDEX(threadIdx, tid)
__INDEX(blockIdx, ctaid)
__INDEX(blockDim, ntid)
__INDEX(gridDim, nctaid)
static constexpr __attribute__((nodebug)) int warpSize = 32;

__BUILTIN int __syncthreads_count(int vote) { return __nvvm_bar0_popc(vote); }
__BUILTIN int __syncthreads_and(int vote) { return __nvvm_bar0_and(vote); }
__BUILTIN int __syncthreads_or(int vote) { return __nvvm_bar0_or(vote); }
__BUILTIN void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
__BUILTIN void __threadfence_block() { __nvvm_membar_cta(); }
__BUILTIN void __threadfence() { __nvvm_membar_gl(); }
__BUILTIN void __threadfence_system() { __nvvm_membar_sys(); }
__BUILTIN void __nanosleep(unsigned time) { asm volatile("nanosleep.u32 %0;" ::"r"(time)); }
__BUILTIN void __trap() { asm volatile("trap;"); }
__BUILTIN clock_t clock() { return __nvvm_read_ptx_sreg_clock(); }
__BUILTIN long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

__BUILTIN unsigned __activemask() { return __nvvm_activemask(); }
__BUILTIN unsigned __ballot_sync(unsigned mask, int vote) { return __nvvm_vote_ballot_sync(mask, vote); }
__BUILTIN int __all_sync(unsigned mask, int vote) { return __nvvm_vote_all_sync(mask, vote); }
__BUILTIN int __any_sync(unsigned mask, int vote) { return __nvvm_vote_any_sync(mask, vote); }
__BUILTIN int __uni_sync(unsigned mask, int vote) { return __nvvm_vote_uni_sync(mask, vote); }

// The last operand of a shuffle packs the width of a segment with the last lane that may be read.
#define __SHUFFLE(name, mode, last, T, Lane)                                                 \
    __BUILTIN T name(unsigned mask, T value, Lane lane, int width = 32) {                    \
        int limits = (32 - width) << 8 | last;                                               \
        if constexpr (sizeof(T) == 4)                                                        \
            return __cast<T>(__nvvm_shfl_sync_##mode##_i32(mask, __cast<int>(value), lane, limits));  \
        int low, high;                                                                       \
        asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(__cast<long long>(value))); \
        low = __nvvm_shfl_sync_##mode##_i32(mask, low, lane, limits);                        \
        high = __nvvm_shfl_sync_##mode##_i32(mask, high, lane, limits);                      \
        long long both;                                                                      \
        asm("mov.b64 %0, {%1, %2};" : "=l"(both) : "r"(low), "r"(high));                     \
        return __cast<T>(both);                                                              \
    }

// The same bits as another type. Between types of different sizes it is an ordinary conversion.
template <class To, class From> __BUILTIN To __cast(From value) {
    if constexpr (sizeof(To) == sizeof(From)) return __builtin_bit_cast(To, value);
    else return value;
}

#define __WARP_FUNCTIONS(T, bits, Word)                                                      \
    __SHUFFLE(__shfl_sync, idx, 31, T, int)                                                  \
    __SHUFFLE(__shfl_up_sync, up, 0, T, unsigned)                                            \
    __SHUFFLE(__shfl_down_sync, down, 31, T, unsigned)                                       \
    __SHUFFLE(__shfl_xor_sync, bfly, 31, T, int)                                             \
    __BUILTIN unsigned __match_any_sync(unsigned mask, T value) {                            \
        return __nvvm_match_any_sync_i##bits(mask, __cast<Word>(value));                     \
    }                                                                                        \
    __BUILTIN unsigned __match_all_sync(unsigned mask, T value, int* alike) {                \
        return __nvvm_match_all_sync_i##bits##p(mask, __cast<Word>(value), alike);           \
    }

#ifndef __RAWSIM_NO_SHUFFLES
__WARP_FUNCTIONS(int, 32, int)
__WARP_FUNCTIONS(unsigned, 32, int)
__WARP_FUNCTIONS(float, 32, int)
__WARP_FUNCTIONS(long, 64, long long)
__WARP_FUNCTIONS(unsigned long, 64, long long)
__WARP_FUNCTIONS(long long, 64, long long)
__WARP_FUNCTIONS(unsigned long long, 64, long long)
__WARP_FUNCTIONS(double, 64, long long)
#endif
