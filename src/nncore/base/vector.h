/* nn_vec: the widest vector that the target has, or a plain number where it has none.
 * This is the only file that knows about instruction sets. Define NN_VECTOR_BYTES as 0 before any
 * include to do without vectors. */
#ifndef NN_VECTOR_H
#define NN_VECTOR_H

#include "real.h"

#ifndef NN_VECTOR_BYTES
#if !defined(__GNUC__)
#define NN_VECTOR_BYTES 0
#elif defined(__AVX512F__)
#define NN_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define NN_VECTOR_BYTES 32
#elif defined(__SSE2__) || defined(__aarch64__)
#define NN_VECTOR_BYTES 16
#else
#define NN_VECTOR_BYTES 0
#endif
#endif

#if NN_VECTOR_BYTES == 0

#define NN_WIDTH 1
typedef nn_real nn_vec;
typedef nn_real nn_unaligned_vec;
typedef int nn_vec_mask;

#define nn_splat(x) ((nn_real)(x))
#define nn_vec_select nn_real_select
#define nn_vec_min nn_real_min
#define nn_vec_max nn_real_max
#define nn_vec_abs nn_real_abs
#define nn_vec_any(mask) (mask)
#define nn_vec_first(v) (v)
#define nn_vec_sum(v) (v)
#define nn_vec_positions() NN_R(0)
#define nn_vec_gather(values, first, end, stride) ((void)(end), (values)[(first) * (stride)])

NN_INLINE nn_vec nn_vec_low_bits_to_exponent(nn_vec x) {
    union {
        nn_real number;
        nn_bits bits;
    } both;
    both.number = x;
    both.bits <<= NN_FRACTION_BITS;
    return both.number;
}

#else

#define NN_WIDTH (NN_VECTOR_BYTES / (NN_FLOAT ? 4 : 8))
typedef nn_real nn_vec __attribute__((vector_size(NN_VECTOR_BYTES)));
typedef nn_real nn_unaligned_vec
    __attribute__((vector_size(NN_VECTOR_BYTES), aligned(sizeof(nn_real))));
typedef nn_bits nn_vec_bits __attribute__((vector_size(NN_VECTOR_BYTES)));
typedef __typeof__((nn_vec){0} < (nn_vec){0}) nn_vec_mask;

/* A number in every place, or a vector as it is. The operations below take either. */
#define nn_splat(x) ((x) - (nn_vec){0})
#define nn_vec_select(mask, a, b) nn_vec_blend(mask, nn_splat(a), nn_splat(b))

NN_INLINE nn_vec nn_vec_blend(nn_vec_mask mask, nn_vec a, nn_vec b) {
    return (nn_vec)((mask & (nn_vec_mask)a) | (~mask & (nn_vec_mask)b));
}

#ifdef __SSE2__
#include <immintrin.h>

#if NN_VECTOR_BYTES == 64
#define NN_X86_WIDTH(operation) _mm512_##operation
#elif NN_VECTOR_BYTES == 32
#define NN_X86_WIDTH(operation) _mm256_##operation
#else
#define NN_X86_WIDTH(operation) _mm_##operation
#endif
#if NN_FLOAT
#define NN_X86(operation) NN_X86_WIDTH(operation##_ps)
#else
#define NN_X86(operation) NN_X86_WIDTH(operation##_pd)
#endif

#define nn_vec_min(a, b) ((nn_vec)NN_X86(min)(nn_splat(a), nn_splat(b)))
#define nn_vec_max(a, b) ((nn_vec)NN_X86(max)(nn_splat(a), nn_splat(b)))

NN_INLINE int nn_vec_any(nn_vec_mask mask) {
#if NN_VECTOR_BYTES == 64
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#else
    return NN_X86(movemask)((nn_vec)mask) != 0;
#endif
}

NN_INLINE int nn_vec_all(nn_vec_mask mask) {
#if NN_VECTOR_BYTES == 64
    return !nn_vec_any(~mask);
#else
    return NN_X86(movemask)((nn_vec)mask) == (1 << NN_WIDTH) - 1;
#endif
}

#else

#define nn_vec_min(a, b) nn_vec_lesser(nn_splat(a), nn_splat(b))
#define nn_vec_max(a, b) nn_vec_greater(nn_splat(a), nn_splat(b))
NN_INLINE nn_vec nn_vec_lesser(nn_vec a, nn_vec b) { return nn_vec_blend(a < b, a, b); }
NN_INLINE nn_vec nn_vec_greater(nn_vec a, nn_vec b) { return nn_vec_blend(a > b, a, b); }

NN_INLINE int nn_vec_any(nn_vec_mask mask) {
    nn_bits any = 0;
    for (int i = 0; i < NN_WIDTH; i++) any |= (nn_bits)mask[i];
    return any != 0;
}

NN_INLINE int nn_vec_all(nn_vec_mask mask) { return !nn_vec_any(~mask); }

#endif

NN_INLINE nn_vec nn_vec_abs(nn_vec x) { return (nn_vec)((nn_vec_bits)x & (~(nn_bits)0 >> 1)); }
NN_INLINE nn_real nn_vec_first(nn_vec x) { return x[0]; }

NN_INLINE nn_real nn_vec_sum(nn_vec x) {
#if NN_VECTOR_BYTES == 64
    return NN_X86(reduce_add)(x);
#elif NN_VECTOR_BYTES == 32 && NN_FLOAT
    const __m128 four = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    const __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
#elif NN_VECTOR_BYTES == 32
    const __m128d two = _mm256_castpd256_pd128(x) + _mm256_extractf128_pd(x, 1);
    return two[0] + two[1];
#else
    NN_UNROLL
    for (int half = NN_WIDTH / 2; half > 0; half /= 2) {
        NN_UNROLL
        for (int i = 0; i < half; i++) x[i] += x[i + half];
    }
    return x[0];
#endif
}

/* The first `count` values, fewer than a vector holds, then zeros. Reads no further. */
NN_INLINE nn_vec nn_vec_load_some(const nn_real *values, int count) {
#if NN_VECTOR_BYTES == 64
    return NN_X86(maskz_loadu)((1u << count) - 1, values);
#else
    nn_vec loaded = {0};
    NN_UNROLL
    for (int i = 0; i < NN_WIDTH - 1; i++) loaded[i] = i < count ? values[i] : 0;
    return loaded;
#endif
}

/* Values `stride` apart, from number `first` on; zeros from number `end` on. */
NN_INLINE nn_vec nn_vec_gather(const nn_real *values, int first, int end, ptrdiff_t stride) {
    nn_vec gathered = {0};
    if (first + NN_WIDTH <= end) {
        NN_UNROLL
        for (int i = 0; i < NN_WIDTH; i++) gathered[i] = values[(first + i) * stride];
    } else {
        NN_UNROLL
        for (int i = 0; i < NN_WIDTH - 1; i++)
            gathered[i] = first + i < end ? values[(first + i) * stride] : 0;
    }
    return gathered;
}

/* 0, 1, 2, ... */
NN_INLINE nn_vec nn_vec_positions(void) {
    static const nn_real positions[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const nn_unaligned_vec *)positions;
}

NN_INLINE nn_vec nn_vec_low_bits_to_exponent(nn_vec x) {
    return (nn_vec)((nn_vec_bits)x << NN_FRACTION_BITS);
}

#endif

/* NaN becomes `low`. */
#define nn_vec_clamp(x, low, high) nn_vec_min(nn_vec_max(x, low), high)

NN_INLINE nn_vec nn_vec_flush(nn_vec x) { return nn_vec_select(nn_vec_abs(x) < NN_TINY, 0, x); }

#endif
