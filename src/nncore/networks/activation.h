/* A unit's output o = F(n) and its slope F'(n), with steepness a:
 *
 *   linear      n                          saturation  a n, within +-1
 *   tanh        tanh(a n)                  gaussian    exp(-(a n)^2)
 *   logistic    1 / (1 + exp(-a n))        step        1 if n >= 0, else 0
 *   bipolar     tanh(a n / 2)              sign        1 if n >= 0, else -1
 *
 * Step and sign have no slope; their F' is 1, which turns the Delta rule into the perceptron's. */
#ifndef NN_ACTIVATION_H
#define NN_ACTIVATION_H

#include "../base/elementary.h"

enum { NN_LINEAR, NN_TANH, NN_LOGISTIC, NN_BIPOLAR, NN_SATURATION, NN_GAUSSIAN, NN_STEP, NN_SIGN };

NN_INLINE nn_vec nn_activation(int32_t kind, nn_lane a, nn_vec n) {
    if (kind == NN_LINEAR) return n;
    if (kind == NN_TANH) return nn_vec_tanh(a * n);
    if (kind <= NN_BIPOLAR) {
        const nn_vec bipolar = nn_vec_tanh(NN_R(0.5) * a * n);
        return kind == NN_BIPOLAR ? bipolar : NN_R(0.5) + NN_R(0.5) * bipolar;
    }
    if (kind == NN_SATURATION) return nn_vec_min(1, nn_vec_max(-1, a * n));
    if (kind == NN_GAUSSIAN) return nn_vec_exp(-(a * n) * (a * n));
    return nn_vec_select(n >= 0, 1, kind == NN_STEP ? NN_R(0) : NN_R(-1));
}

NN_INLINE nn_vec nn_activation_slope(int32_t kind, nn_lane a, nn_vec n, nn_vec o) {
    if (kind == NN_TANH) return a * (1 - o * o);
    if (kind == NN_LOGISTIC) return a * o * (1 - o);
    if (kind == NN_BIPOLAR) return NN_R(0.5) * a * (1 - o * o);
    if (kind == NN_SATURATION) return nn_vec_select(nn_vec_abs(o) < 1, a, 0);
    if (kind == NN_GAUSSIAN) return -2 * a * a * n * o;
    return nn_splat(NN_R(1));
}

#endif
