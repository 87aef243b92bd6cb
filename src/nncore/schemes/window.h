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
    X(INDEX, filled, s->length + 1)                             \
    X(STATE, cost, 0)                                           \
    X(MATRIX, rows, STATE, s->length, s->learner.net.inputs, 1) \
    X(ARRAY, targets, STATE, s->length)
NN_FIELDS(nn_window, NN_WINDOW_FIELDS)

NN_INLINE nn_real *nn_window_row(nn_window *s, int32_t i) {
    return (nn_real *)(NN_VECS(s, rows) + i * NN_VECTORS(s->learner.net.inputs));
}

/* Puts a new row in place of the oldest, and gives where to write its x. */
NN_INLINE nn_real *nn_window_add(nn_window *s, nn_real target) {
    s->newest = s->newest + 1 < s->length ? s->newest + 1 : 0;
    s->filled += s->filled < s->length;
    NN_ARRAY(s, targets)[s->newest] = target;
    return nn_window_row(s, s->newest);
}

/* Gives E, and gathers `rate` times minus its gradient unless the rate is 0. */
NN_KERNEL nn_real nn_window_pass(nn_window *s, nn_real rate) {
    nn_mlp *net = &s->learner.net;
    nn_real cost = 0, weight = 1;
    for (int32_t p = 0, i = s->newest; p < s->filled && weight > NN_TINY;
         p++, i = (i ? i : s->length) - 1) {
        const nn_real residual =
            nn_bounded(NN_ARRAY(s, targets)[i] - *nn_mlp_forward(net, nn_window_row(s, i)));
        cost += weight * residual * residual / 2;
        if (rate > 0) {
            *nn_mlp_error(net) = nn_flush(weight * residual);
            nn_mlp_backward(net);
            nn_learner_gather(&s->learner, rate);
        }
        weight *= s->forgetting;
    }
    return nn_bounded(cost);
}

NN_INLINE void nn_window_train(nn_window *s, nn_real rate) {
    for (int32_t i = 0; i < s->iterations; i++) {
        if (s->goal > 0 && (s->cost = nn_window_pass(s, 0)) < s->goal) return;
        s->cost = nn_window_pass(s, rate);
        nn_learner_apply(&s->learner, s->reach);
    }
}

#endif
