/* A Gaussian radial-basis network with one output.
 *
 *   h_j = exp(-|z - c_j|^2 / (2 b_j^2));   y = w.h;   dy/dz_m = sum_j w_j h_j (c_jm - z_m) / b_j^2
 *
 * With g = rate times the error, and all from the values before the update:
 *
 *   step w_j by g h_j;   b_j by g w_j h_j |z - c_j|^2 / b_j^3;   c_j by g w_j h_j (z - c_j) / b_j^2
 *
 * A step adds momentum dp(k-1) + second_momentum dp(k-2). Its sizes are inputs, units, and
 * `memory`: how many past steps it keeps, 0 to 2. */
#ifndef NN_RBF_H
#define NN_RBF_H

#include "dense.h"

#define NN_RBF_FIELDS(X)                                              \
    X(SIZE, inputs, 1, 1024)                                          \
    X(SIZE, units, 1, NN_MOST_UNITS)                                  \
    X(SIZE, memory, 0, 2)                                             \
    X(OPTION, moves_units, 0, 0, 1)                                   \
    X(SETTING, rate, 0.1, 0, NN_HUGE)                                 \
    X(SETTING, momentum, 0, 0, 1 - NN_EPSILON)                        \
    X(SETTING, second_momentum, 0, 0, 1 - NN_EPSILON)                 \
    X(ARRAY, weights, SETTING, s->units)                              \
    X(ARRAY, widths, SETTING, s->units)                               \
    X(MATRIX, centres, SETTING, s->units, s->inputs, 0)               \
    X(MATRIX, steps, STATE, s->units, s->memory * (2 + s->inputs), 0) \
    X(ARRAY, input, STATE, s->inputs)                                 \
    X(ARRAY, hidden, STATE, s->units)                                 \
    X(ARRAY, distance, STATE, s->units)                               \
    X(ARRAY, sharpness, STATE, s->units)                              \
    X(STATE, output, 0)                                               \
    X(STATE, faults, 0)
NN_FIELDS(nn_rbf, NN_RBF_FIELDS)

NN_INLINE int32_t nn_rbf_inputs(const nn_rbf *s) { return s->inputs; }
NN_INLINE int32_t nn_rbf_outputs(const nn_rbf *s) { return (void)s, 1; }

/* The output for `input`. Keeps h, |z - c|^2 as `distance` and 1/b^2 as `sharpness`. */
NN_INLINE nn_lane nn_rbf_run(nn_rbf *s) {
    const int32_t length = NN_VECTORS(s->units), inputs = s->inputs;
    const nn_lane *z = NN_ARRAY(s, input);
    const nn_vec *centres = NN_VECS(s, centres), *widths = NN_VECS(s, widths);
    nn_vec *distance = NN_VECS(s, distance), *sharpness = NN_VECS(s, sharpness);
    nn_vec *hidden = NN_VECS(s, hidden), sum = nn_splat(NN_R(0));
    /* Two short loops, so that the processor can overlap more of their turns. */
    for (int32_t j = 0; j < length; j++) {
        nn_vec gap = z[0] - centres[j], square = gap * gap;
        for (int32_t m = 1; m < inputs; m++) {
            gap = z[m] - centres[m * length + j];
            square += gap * gap;
        }
        distance[j] = square;
        sharpness[j] = 1 / nn_vec_max(widths[j] * widths[j], NN_TINY);
    }
    for (int32_t j = 0; j < length; j++) {
        hidden[j] = nn_vec_exp(distance[j] * (NN_R(-0.5) * sharpness[j]));
        if (j == length - 1) hidden[j] = nn_without_padding(hidden[j], s->units);
        sum += NN_VECS(s, weights)[j] * hidden[j];
    }
    return s->output = nn_sum_units(sum);
}

NN_INLINE const nn_lane *nn_rbf_forward(nn_rbf *s, const nn_lane *z) {
    for (int32_t m = 0; m < s->inputs; m++) NN_ARRAY(s, input)[m] = z[m];
    nn_rbf_run(s);
    return &s->output;
}

/* w h / b^2, the factor that the slope and the steps of a unit share. */
NN_INLINE nn_vec nn_rbf_pull(const nn_rbf *s, int32_t j) {
    return NN_VECS(s, weights)[j] * NN_VECS(s, hidden)[j] * NN_VECS(s, sharpness)[j];
}

/* dy/dz_m at the last forward pass; call it before nn_rbf_step. */
NN_INLINE nn_lane nn_rbf_slope(const nn_rbf *s, int32_t m) {
    const int32_t length = NN_VECTORS(s->units);
    nn_vec sum = nn_splat(NN_R(0));
    for (int32_t j = 0; j < length; j++)
        sum += nn_rbf_pull(s, j) * (NN_VECS(s, centres)[m * length + j] - NN_ARRAY(s, input)[m]);
    return nn_sum_units(sum);
}

NN_INLINE int nn_rbf_coasts(const nn_rbf *s) {
    return s->memory > 0 && nn_any(s->momentum + s->second_momentum > 0);
}

/* `at` counts vectors through the weights, the widths, then the centres. */
NN_INLINE void nn_rbf_move(nn_rbf *s, nn_vec *value, int32_t at, nn_vec push, int coasts) {
    if (coasts) {
        nn_vec *last = NN_VECS(s, steps) + at;
        push += s->momentum * *last;
        if (s->memory > 1) {
            nn_vec *earlier = last + (2 + s->inputs) * NN_VECTORS(s->units);
            push += s->second_momentum * *earlier;
            *earlier = *last;
        }
        *last = push = nn_vec_flush(nn_vec_clamp(push, -NN_HUGE, NN_HUGE));
    }
    *value = nn_vec_clamp(*value + push, -NN_HUGE, NN_HUGE);
}

/* One update from the last forward pass, with one g for the weights and another for the rest. */
NN_KERNEL void nn_rbf_step_apart(nn_rbf *s, nn_lane g, nn_lane units_g) {
    const int32_t length = NN_VECTORS(s->units);
    const int coasts = nn_rbf_coasts(s);
    for (int32_t j = 0; j < length; j++) {
        if (s->moves_units) {
            const nn_vec pull = units_g * nn_rbf_pull(s, j);
            nn_vec *width = NN_VECS(s, widths) + j;
            nn_rbf_move(s, width, length + j,
                        pull * NN_VECS(s, distance)[j] * (*width * NN_VECS(s, sharpness)[j]),
                        coasts);
            for (int32_t m = 0; m < s->inputs; m++) {
                nn_vec *centre = NN_VECS(s, centres) + m * length + j;
                nn_rbf_move(s, centre, (2 + m) * length + j,
                            pull * (NN_ARRAY(s, input)[m] - *centre), coasts);
            }
        }
        nn_rbf_move(s, NN_VECS(s, weights) + j, j, g * NN_VECS(s, hidden)[j], coasts);
    }
}

/* One update from the last forward pass, with g = rate times the error. */
NN_INLINE void nn_rbf_step(nn_rbf *s, nn_lane g) {
    if (s->moves_units || nn_rbf_coasts(s)) {
        nn_rbf_step_apart(s, g, g);
        return;
    }
    for (int32_t j = 0; j < NN_VECTORS(s->units); j++)
        nn_rbf_move(s, NN_VECS(s, weights) + j, j, g * NN_VECS(s, hidden)[j], 0);
}

#endif
