/* tanh and exp on vectors, to about 3 ulp and without libm. NaN passes through both. */
#ifndef NN_ELEMENTARY_H
#define NN_ELEMENTARY_H

#include "lane.h"

#define NN_LN2 0.69314718055994530942

/* A whole number n, and 2^n. */
typedef struct {
    nn_vec n, power;
} nn_octave;

NN_INLINE nn_octave nn_nearest_octave(nn_vec x, nn_real per_octave) {
    const nn_real shift = NN_ROUNDER + NN_EXPONENT_BIAS;
    const nn_vec shifted = x * per_octave + shift;
    const nn_octave nearest = {shifted - shift, nn_vec_low_bits_to_exponent(shifted)};
    return nearest;
}

/* With x = n ln(2)/2 + t, Lambert's continued fraction gives tanh(t) = odd/even, so that
 * exp(2x) = 2^n (even + odd)/(even - odd). That leaves one division. */
NN_INLINE nn_vec nn_vec_tanh(nn_vec x) {
    const nn_real flat = NN_FLOAT ? 10 : 20;
    x = nn_vec_min(flat, nn_vec_max(-flat, x));
    const nn_octave octave = nn_nearest_octave(x, NN_R(2 / NN_LN2));
    const nn_vec t = x - octave.n * NN_R(NN_LN2 / 2), square = t * t;
#if NN_FLOAT
    const nn_vec even = 1 + square * NN_R(6.0 / 15), odd = t + t * square * NN_R(1.0 / 15);
#else
    const nn_vec even =
        (1 + square * (5.0 / 11)) + square * square * (2.0 / 99 + square * (1.0 / 10395));
    const nn_vec odd = t + t * square * (4.0 / 33 + square * (1.0 / 495));
#endif
    const nn_vec below = octave.power - 1, above = octave.power + 1;
    return (below * even + above * odd) / (above * even + below * odd);
}

/* With x = n ln(2) + t, it is 2^n times the Taylor series of t, summed in pairs to keep the chain of
 * operations short. Zero below NN_TINY, and never above NN_HUGE. */
NN_INLINE nn_vec nn_vec_exp(nn_vec x) {
    const nn_real least = NN_FLOAT ? -41 : -230, most = NN_FLOAT ? 34 : 138;
    const nn_vec held = nn_vec_min(most, nn_vec_max(least, x));
    const nn_octave octave = nn_nearest_octave(held, NN_R(1 / NN_LN2));
    /* ln(2) is split so that n times its first piece is exact. */
    const nn_vec t =
        held - octave.n * NN_R(0.693115234375) - octave.n * NN_R(3.1946184945309417232e-5);
    const nn_vec t2 = t * t, t4 = t2 * t2;
    const nn_vec low = (1 + t) + t2 * (NN_R(1.0 / 2) + t * NN_R(1.0 / 6));
    const nn_vec middle =
        (NN_R(1.0 / 24) + t * NN_R(1.0 / 120)) + t2 * (NN_R(1.0 / 720) + t * NN_R(1.0 / 5040));
    nn_vec series = low + t4 * middle;
#if !NN_FLOAT
    series += t4 * t4 *
              ((1.0 / 40320 + t * (1.0 / 362880)) +
               t2 * (1.0 / 3628800 + t * (1.0 / 39916800) + t2 * (1.0 / 479001600)));
#endif
    return nn_vec_select(x < least, 0, octave.power) * series;
}

NN_INLINE nn_lane nn_exp(nn_lane x) { return nn_first_unit(nn_vec_exp(nn_splat(x))); }

#endif
