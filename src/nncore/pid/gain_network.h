/* The network of a BP-PID, which the textbook and guarded forms share.
 *
 *   h = tanh(W1 z);   o = tanh(W2 h);   G = (1 + o)/2
 *
 * For an error at G, from the stored pass:
 *
 *   d2 = error * 2 G (1 - G);   d1 = (1 - h h) * (W2^T d2)
 *   step W2 by rate d2 h^T;   step W1 by rate d1 z^T
 *
 * Vectors run across the hidden units. `wiring` says which signal each input takes, in three bits
 * apiece from the lowest up. */
#ifndef NN_PID_GAIN_NETWORK_H
#define NN_PID_GAIN_NETWORK_H

#include "../networks/dense.h"

enum {
    NN_NET_INPUT_R,
    NN_NET_INPUT_Y,
    NN_NET_INPUT_E,
    NN_NET_INPUT_ONE,
    NN_NET_INPUT_LAST_U,
    NN_NET_INPUT_LAST_R,
    NN_NET_INPUT_LAST_Y,
    NN_NET_INPUT_LAST_E,
    NN_NET_INPUTS
};

/* The start_ weights are where a reset goes back to. */
#define NN_GAIN_NETWORK_FIELDS(X)                                            \
    X(SIZE, inputs, 1, NN_NET_INPUTS)                                        \
    X(SIZE, units, 1, NN_MOST_UNITS)                                         \
    X(SIZE, has_momentum, 0, 1)                                              \
    X(OPTION, wiring, 0, 0, 077777777)                                       \
    X(MATRIX, start_hidden_weights, SETTING, s->units, s->inputs, 0)         \
    X(MATRIX, start_output_weights, SETTING, 3, s->units, 1)                 \
    X(MATRIX, hidden_weights, STATE, s->units, s->inputs, 0)                 \
    X(MATRIX, output_weights, STATE, 3, s->units, 1)                         \
    X(MATRIX, hidden_steps, STATE, s->units, s->inputs * s->has_momentum, 0) \
    X(MATRIX, output_steps, STATE, 3 * s->has_momentum, s->units, 1)         \
    X(ARRAY, input, STATE, s->inputs)                                        \
    X(ARRAY, hidden, STATE, s->units)                                        \
    X(VECTORS, output, STATE, 3)
NN_FIELDS(nn_gain_network, NN_GAIN_NETWORK_FIELDS)

NN_INLINE const nn_lane *nn_gain_network_output(const nn_gain_network *s) {
    return (const nn_lane *)s->output;
}

/* A unit that pads the last vector has no weights, so it gives and learns nothing. */
NN_INLINE const nn_lane *nn_gain_network_run(nn_gain_network *s, const nn_lane *signals) {
    const int32_t length = NN_VECTORS(s->units), inputs = s->inputs;
    nn_lane *z = NN_ARRAY(s, input);
    for (int32_t m = 0; m < inputs; m++) z[m] = signals[(s->wiring >> 3 * m) & 7];

    const nn_vec *w1 = NN_VECS(s, hidden_weights), *w2 = NN_VECS(s, output_weights);
    nn_vec sums[3] = {nn_splat(NN_R(0)), nn_splat(NN_R(0)), nn_splat(NN_R(0))};
    for (int32_t j = 0; j < length; j++) {
        nn_vec net = z[0] * w1[j];
        for (int32_t m = 1; m < inputs; m++) net += z[m] * w1[m * length + j];
        const nn_vec h = NN_VECS(s, hidden)[j] = nn_vec_tanh(net);
        NN_UNROLL
        for (int i = 0; i < 3; i++) sums[i] += w2[i * length + j] * h;
    }
    NN_UNROLL
    for (int j = 0; j < NN_VECTORS(3); j++) {
#if NN_UNITS > 1
        nn_vec net = {0};
        NN_UNROLL
        for (int i = 0; i < 3; i++) {
            if (i / NN_UNITS != j) continue;
            net =
                nn_vec_select(nn_vec_positions() == NN_R(i % NN_UNITS), nn_sum_units(sums[i]), net);
        }
#else
        const nn_vec net = sums[j];
#endif
        s->output[j] = nn_vec_tanh(net);
    }
    return nn_gain_network_output(s);
}

NN_INLINE void nn_gain_network_move(nn_vec *weight, nn_vec *step, nn_vec push, nn_lane momentum,
                                    nn_real most, const int coasts) {
    if (coasts) *step = push = nn_vec_flush(nn_vec_clamp(push + momentum * *step, -most, most));
    *weight = nn_vec_clamp(*weight + push, -most, most);
}

/* One step from the stored pass; `pushes` are rate times the errors. No weight leaves +-most.
 * `coasts` is a constant of the law, which must then require has_momentum. */
NN_INLINE void nn_gain_network_step(nn_gain_network *s, const nn_lane pushes[3], nn_lane momentum,
                                    nn_real most, const int coasts) {
    const int32_t length = NN_VECTORS(s->units), inputs = s->inputs;
    const nn_lane *o = nn_gain_network_output(s), *z = NN_ARRAY(s, input);
    nn_vec *w1 = NN_VECS(s, hidden_weights), *w2 = NN_VECS(s, output_weights);
    nn_vec *steps1 = coasts ? NN_VECS(s, hidden_steps) : w1,
           *steps2 = coasts ? NN_VECS(s, output_steps) : w2;
    nn_lane d2[3];
    NN_UNROLL
    for (int i = 0; i < 3; i++) d2[i] = pushes[i] * (NN_R(0.5) - NN_R(0.5) * o[i] * o[i]);

    for (int32_t j = 0; j < length; j++) {
        const nn_vec h = NN_VECS(s, hidden)[j];
        nn_vec d1 = nn_splat(NN_R(0));
        NN_UNROLL
        for (int32_t i = 0, at = j; i < 3; i++, at += length) {
            d1 += d2[i] * w2[at];
            nn_gain_network_move(w2 + at, steps2 + at, d2[i] * h, momentum, most, coasts);
        }
        d1 *= 1 - h * h;
        for (int32_t m = 0, at = j; m < inputs; m++, at += length)
            nn_gain_network_move(w1 + at, steps1 + at, z[m] * d1, momentum, most, coasts);
    }
}

static inline void nn_gain_network_unlearn(nn_gain_network *s) {
    const int32_t length = NN_VECTORS(s->units);
    nn_gain_network_clear(s);
    for (int32_t at = 0; at < s->inputs * length; at++)
        NN_VECS(s, hidden_weights)[at] = NN_VECS(s, start_hidden_weights)[at];
    for (int32_t at = 0; at < 3 * length; at++)
        NN_VECS(s, output_weights)[at] = NN_VECS(s, start_output_weights)[at];
}

#endif
