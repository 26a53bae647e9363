// What the marks of frontend/source_markers.py expand to. Each ends in a call that analysis/marks.py replaces.
#pragma once

extern "C" __device__ long long __rawsim_opaque(long long value);
extern "C" __device__ void __rawsim_forget(const volatile void* variable, unsigned long size);
extern "C" __device__ void* __rawsim_same(const volatile void* variable);
extern "C" __device__ void __rawsim_enter(long long number);
extern "C" __device__ void __rawsim_leave(long long number, const volatile void* variable);
template <class T> __device__ T __rawsim_unset();

template <class T> struct __rawsim_real {};
template <> struct __rawsim_real<float> { typedef void type; };
template <> struct __rawsim_real<double> { typedef void type; };

template <bool built_in> struct __rawsim_subscript {
    // The index of a class with its own operator[] is left as it is.
    template <class T> static constexpr __device__ T&& __rawsim_at(T&& index, long long) { return (T&&)index; }
};
template <> struct __rawsim_subscript<true> {
    // The body only serves constant expressions, such as `constexpr int n = sizes[1][2];`.
    static constexpr __device__ long long __rawsim_at(long long index, long long) {
        return __builtin_is_constant_evaluated() ? index : __rawsim_opaque(index);
    }
    template <class T, class = typename __rawsim_real<T>::type> static long long __rawsim_at(T, long long) = delete;
};

template <class T> struct __rawsim_type {
    enum : long long { extent = 0, has_rows = 0, built_in = !__is_class(T) && !__is_union(T) };
    enum { in_register = built_in && sizeof(T) >= 4 };
};
template <class T, unsigned long N> struct __rawsim_type<T[N]> {
    enum : long long { extent = N < 1 << 30 ? N : 0, has_rows = __rawsim_type<T>::extent > 0, built_in = 1 };
};
template <class T> struct __rawsim_type<T[]> : __rawsim_type<T*> {};
template <class T> struct __rawsim_type<T&> : __rawsim_type<T> {};
template <class T> struct __rawsim_type<T&&> : __rawsim_type<T> {};

#define __RAWSIM_INDEX(number, array, index)                                     \
    (__rawsim_subscript<!!__rawsim_type<decltype(array)>::built_in>::__rawsim_at( \
        index, number##LL << 32 | __rawsim_type<decltype(array)>::extent << 1 | __rawsim_type<decltype(array)>::has_rows))

#define __RAWSIM_UNSET_ARRAY(name) \
    if constexpr (__is_trivially_constructible(decltype(name))) __rawsim_forget(&name, sizeof(name));
// To take a number's address would keep it in memory, which is slower. A small one goes there all the same, since the
// compiler would widen its unset value at once, and that counts as a use.
#define __RAWSIM_UNSET(name)                                                                       \
    if constexpr (!!__rawsim_type<decltype(name)>::in_register) name = __rawsim_unset<decltype(name)>(); \
    else __RAWSIM_UNSET_ARRAY(name)
// This compiles only for a pointer.
#define __RAWSIM_UNSET_POINTER(name) (void)sizeof(name == nullptr); __RAWSIM_UNSET(name)

// The variable itself, at an address that the compiler cannot add a constant to.
#define __RAWSIM_WHOLE(name)                                           \
    (*(__builtin_is_constant_evaluated() ? __builtin_addressof(name) \
                                         : (decltype(__builtin_addressof(name)))__rawsim_same(__builtin_addressof(name))))

// Keeps a variable in memory, for the debugger: see recording/source.py.
#define __RAWSIM_KEEP(name) (void)(__builtin_is_constant_evaluated() ? nullptr : __rawsim_same((const void*)__builtin_addressof(name)))

// What a reference refers to does not end with it.
template <class T> struct __rawsim_object { enum { value = 1 }; };
template <class T> struct __rawsim_object<T&> { enum { value = 0 }; };
template <class T> struct __rawsim_object<T&&> { enum { value = 0 }; };
#define __RAWSIM_ENTER(number) if (!__builtin_is_constant_evaluated()) __rawsim_enter(number);
#define __RAWSIM_LEAVE(number, name)                       \
    if constexpr (!!__rawsim_object<decltype(name)>::value) \
        if (!__builtin_is_constant_evaluated()) __rawsim_leave(number, __builtin_addressof(name));

// NVRTC's debug information leaves out a function's __shared__ variables. It does give the type of this pointer.
#define __RAWSIM_SHARED(name) decltype(name)* __rawsim_shared_##name;
