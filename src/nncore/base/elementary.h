/* tanh and exp on vectors, to about 3 ulp and without libm. NaN passes through both.
 *
 * With x = n ln(2)/2 + t and |t| <= ln(2)/4, Lambert's continued fraction gives tanh(t) = odd/even,
 * so that exp(2x) = 2^n (even + odd)/(even - odd). Either function then needs one division. */
#ifndef NN_ELEMENTARY_H
#define NN_ELEMENTARY_H

#include "lane.h"

#define NN_LN2 0.69314718055994530942

typedef struct {
    nn_vec power, even, odd;
} nn_exponential;

/* exp(2x) in parts. ln(2)/2 is split so that n times its first piece is exact. */
NN_INLINE nn_exponential nn_exponential_of(nn_vec x, int exact) {
    const nn_real shift = NN_ROUNDER + NN_EXPONENT_BIAS;
    const nn_vec shifted = x * NN_R(2 / NN_LN2) + shift;
    const nn_vec n = shifted - shift;
    const nn_vec t = exact ? x - n * NN_R(0.3465576171875) - n * NN_R(1.5973092472654708616e-5)
                           : x - n * NN_R(NN_LN2 / 2);
    const nn_vec square = t * t;
    nn_exponential parts;
    parts.power = nn_vec_low_bits_to_exponent(shifted);
#if NN_FLOAT
    parts.even = 1 + square * NN_R(6.0 / 15);
    parts.odd = t + t * square * NN_R(1.0 / 15);
#else
    parts.even = (1 + square * (5.0 / 11)) + square * square * (2.0 / 99 + square * (1.0 / 10395));
    parts.odd = t + t * square * (4.0 / 33 + square * (1.0 / 495));
#endif
    return parts;
}

NN_INLINE nn_vec nn_vec_tanh(nn_vec x) {
    const nn_real flat = NN_FLOAT ? 10 : 20;
    const nn_exponential p = nn_exponential_of(nn_vec_min(flat, nn_vec_max(-flat, x)), 0);
    const nn_vec below = p.power - 1, above = p.power + 1;
    return (below * p.even + above * p.odd) / (above * p.even + below * p.odd);
}

/* Zero below NN_TINY, and never above NN_HUGE. */
NN_INLINE nn_vec nn_vec_exp(nn_vec x) {
    const nn_real least = NN_FLOAT ? -41 : -230, most = NN_FLOAT ? 34 : 138;
    const nn_exponential p =
        nn_exponential_of(NN_R(0.5) * nn_vec_min(most, nn_vec_max(least, x)), 1);
    return nn_vec_select(x < least, 0, p.power * (p.even + p.odd) / (p.even - p.odd));
}

NN_INLINE nn_lane nn_exp(nn_lane x) { return nn_first_unit(nn_vec_exp(nn_splat(x))); }

#endif
