/* A difference equation, on the delayed input v and about the operating point:
 *
 *   y(k+1) = sum_i b_i v(k-i) - sum_i a_i y(k-i),   i = 0 .. order - 1
 *
 * Its state is past signals, so it keeps its meaning when the coefficients change. */
#ifndef NN_PLANTS_DIFFERENCE_H
#define NN_PLANTS_DIFFERENCE_H

#include "linear_shell.h"

#define NN_DIFFERENCE_FIELDS(X)           \
    X(PART, shell, nn_linear_shell)       \
    X(SIZE, order, 1, 100000)             \
    X(ARRAY, b, SETTING, s->order)        \
    X(ARRAY, a, SETTING, s->order)        \
    X(ARRAY, last_v, STATE, s->order - 1) \
    X(ARRAY, last_y, STATE, s->order)
NN_FIELDS(nn_difference, NN_DIFFERENCE_FIELDS)

NN_INLINE void nn_difference_move(nn_difference *s, nn_lane v, const int32_t order) {
    const nn_lane *b = NN_ARRAY(s, b), *a = NN_ARRAY(s, a);
    nn_lane *last_v = NN_ARRAY(s, last_v), *last_y = NN_ARRAY(s, last_y);
    nn_lane newer_y = last_y[0], newer_v = v, past = -a[0] * newer_y;
    for (int32_t i = 1; i < order; i++) {
        const nn_lane older_y = last_y[i], older_v = last_v[i - 1];
        past += b[i] * older_v - a[i] * older_y;
        last_y[i] = newer_y, last_v[i - 1] = newer_v;
        newer_y = older_y, newer_v = older_v;
    }
    const nn_lane y = nn_flush(past + b[0] * v);
    last_y[0] = y;
    s->shell.y = s->shell.y0 + y;
}

NN_INLINE void nn_difference_advance(nn_difference *s, const nn_lane *u) {
    const nn_lane v = nn_linear_shell_delay(&s->shell, *u);
    /* The usual low orders unroll. */
    if (s->order == 2)
        nn_difference_move(s, v, 2);
    else if (s->order == 1)
        nn_difference_move(s, v, 1);
    else
        nn_difference_move(s, v, s->order);
}

NN_LINEAR_PLANT(nn_difference)
NN_PLANT(nn_difference)
NN_BANK(nn_difference)

#endif
