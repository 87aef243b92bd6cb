/* The number type, and the range that every law keeps its numbers in.
 * Define NN_FLOAT as 1 before any include for single precision. */
#ifndef NN_REAL_H
#define NN_REAL_H

#include <stddef.h>
#include <stdint.h>

#ifndef NN_FLOAT
#define NN_FLOAT 0
#endif

/* Signals and state stay within NN_HUGE, so that their products cannot overflow. State that decays
 * below NN_TINY is set to zero, so that its products never become slow subnormal numbers. */
#if NN_FLOAT
typedef float nn_real;
typedef uint32_t nn_bits;
#define NN_HUGE 1e15f
#define NN_TINY 1e-18f
#define NN_EPSILON 0x1p-23f
#define NN_FRACTION_BITS 23
#define NN_EXPONENT_BIAS 127
#else
typedef double nn_real;
typedef uint64_t nn_bits;
#define NN_HUGE 1e60
#define NN_TINY 1e-100
#define NN_EPSILON 0x1p-52
#define NN_FRACTION_BITS 52
#define NN_EXPONENT_BIAS 1023
#endif

/* A constant in the working precision: a bare 0.1 would drag a float expression into double. */
#define NN_R(x) ((nn_real)(x))

/* Adding this rounds a smaller number to an integer, which is left in the low bits of the sum. */
#define NN_ROUNDER (NN_R(1.5) / NN_EPSILON)

/* NN_INLINE is for the usual path of a step, NN_KERNEL for loops that many callers share. */
#if defined(__GNUC__) && !defined(__OPTIMIZE_SIZE__)
#define NN_INLINE static inline __attribute__((always_inline))
#define NN_KERNEL static __attribute__((noinline, unused))
#define NN_RARELY(condition) __builtin_expect(!!(condition), 0)
#define NN_UNROLL _Pragma("GCC unroll 16")
#else
#define NN_INLINE static inline
#define NN_KERNEL static inline
#define NN_RARELY(condition) (condition)
#define NN_UNROLL
#endif

NN_INLINE nn_real nn_real_abs(nn_real x) {
#if defined(__GNUC__) && NN_FLOAT
    return __builtin_fabsf(x);
#elif defined(__GNUC__)
    return __builtin_fabs(x);
#else
    return x < 0 ? -x : x;
#endif
}

/* Both give b when either is NaN, as the x86 instructions do. */
NN_INLINE nn_real nn_real_min(nn_real a, nn_real b) { return a < b ? a : b; }
NN_INLINE nn_real nn_real_max(nn_real a, nn_real b) { return a > b ? a : b; }
NN_INLINE nn_real nn_real_select(int mask, nn_real a, nn_real b) { return mask ? a : b; }

#endif
