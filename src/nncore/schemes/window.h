/* Training on the last P rows (x, t), newest first, with the forgetting-weighted cost
 *
 *   E = sum_p forgetting^p (t_p - N(x_p))^2 / 2
 *
 * Up to `iterations` times: stop if E < goal; otherwise take one step down the summed gradient. */
#ifndef NN_SCHEMES_WINDOW_H
#define NN_SCHEMES_WINDOW_H

#include "learner.h"

#define NN_MOST_ROWS 4096

#define NN_WINDOW_FIELDS(X)                                     \
    X(PART, learner, nn_learner)                                \
    X(SIZE, length, 1, NN_MOST_ROWS)                            \
    X(OPTION, iterations, 1, 1, 10000)                          \
    X(SETTING, forgetting, 0.9, 0, 1)                           \
    X(SETTING, goal, 0, 0, NN_HUGE)                             \
    X(SETTING, reach, NN_HUGE, 0, NN_HUGE)                      \
    X(INDEX, newest, s->length)                                 \
    X(STATE, cost, 0)                                           \
    X(MATRIX, rows, STATE, s->length, s->learner.net.inputs, 1) \
    X(ARRAY, targets, STATE, s->length)                         \
    X(ARRAY, row_weights, STATE, s->length)                     \
    X(SIZE, signals, 3, 1 << 24)                                \
    X(ARRAY, work, SCRATCH, s->signals *NN_TILE_ROWS)           \
    X(REQUIRE, s->signals == nn_mlp_signals(&s->learner.net), "the work space suits the network")
NN_FIELDS(nn_window, NN_WINDOW_FIELDS)

NN_INLINE nn_real *nn_window_row(nn_window *s, int32_t i) {
    return (nn_real *)(NN_VECS(s, rows) + i * NN_VECTORS(s->learner.net.inputs));
}

/* Puts a new row in place of the oldest, and gives where to write its x. */
NN_INLINE nn_real *nn_window_add(nn_window *s, nn_real target) {
    s->newest = s->newest + 1 < s->length ? s->newest + 1 : 0;
    nn_scale_vectors(NN_VECS(s, row_weights), NN_VECTORS(s->length), s->forgetting);
    NN_ARRAY(s, row_weights)[s->newest] = 1;
    NN_ARRAY(s, targets)[s->newest] = target;
    return nn_window_row(s, s->newest);
}

/* Gives E, and gathers `rate` times minus its gradient unless the rate is 0. */
NN_KERNEL nn_real nn_window_pass(nn_window *s, nn_real rate) {
    nn_mlp *net = &s->learner.net;
    nn_vec *work = NN_VECS(s, work), cost = nn_splat(NN_R(0));
    for (int32_t first = 0; first < s->length; first += NN_TILE_ROWS) {
        const nn_tile_size size = nn_next_tile(s->length - first);
        nn_tile_load(work, size, nn_window_row(s, first), NN_VECTORS(net->inputs) * NN_UNITS,
                     net->inputs);
        nn_vec *delta = nn_mlp_tile_forward(net, work, size.vectors);
        for (int t = 0, row = 0; t < size.vectors; t++, row += NN_WIDTH) {
            const nn_vec weight =
                nn_vec_gather(NN_ARRAY(s, row_weights) + first, row, size.rows, 1);
            const nn_vec target = nn_vec_gather(NN_ARRAY(s, targets) + first, row, size.rows, 1);
            const nn_vec residual =
                nn_vec_clamp(target - delta[size.vectors + t], -NN_HUGE, NN_HUGE);
            cost += weight * residual * residual;
            delta[t] *= nn_vec_flush(rate * weight * residual);
        }
        if (rate > 0) nn_mlp_tile_backward(net, delta, size.vectors, NULL);
    }
    return nn_bounded(nn_sum_units(cost) / 2);
}

NN_INLINE void nn_window_train(nn_window *s, nn_real rate) {
    for (int32_t i = 0; i < s->iterations; i++) {
        if (s->goal > 0 && (s->cost = nn_window_pass(s, 0)) < s->goal) return;
        s->cost = nn_window_pass(s, rate);
        nn_learner_apply(&s->learner, s->reach);
    }
}

#endif
