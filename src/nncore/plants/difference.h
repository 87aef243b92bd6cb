/* A difference equation, on the delayed input v and about the operating point:
 *
 *   y(k+1) = sum_i b_i v(k-i) - sum_i a_i y(k-i),   i = 0 .. order - 1
 *
 * Its state is past signals, so it keeps its meaning when the coefficients change. */
#ifndef NN_PLANTS_DIFFERENCE_H
#define NN_PLANTS_DIFFERENCE_H

#include "linear_shell.h"

#define NN_DIFFERENCE_FIELDS(X)          \
    X(PART, shell, nn_linear_shell)      \
    X(SIZE, order, 1, 100000)            \
    X(ARRAY, b, SETTING, s->order)       \
    X(ARRAY, a, SETTING, s->order)       \
    X(ARRAY, last_v, STATE, s->order)    \
    X(ARRAY, last_y, STATE, s->order)
NN_FIELDS(nn_difference, NN_DIFFERENCE_FIELDS)

NN_INLINE void nn_difference_advance(nn_difference *s, const nn_lane *u) {
    const nn_lane *b = NN_ARRAY(s, b), *a = NN_ARRAY(s, a);
    nn_lane *last_v = NN_ARRAY(s, last_v), *last_y = NN_ARRAY(s, last_y);
    const nn_lane v = nn_linear_shell_delay(&s->shell, *u);
    nn_lane past = -a[0] * last_y[0];
    for (int32_t i = s->order - 1; i > 0; i--) {
        past += b[i] * last_v[i - 1] - a[i] * last_y[i];
        last_v[i] = last_v[i - 1];
        last_y[i] = last_y[i - 1];
    }
    last_v[0] = v;
    last_y[0] = nn_flush(past + b[0] * v);
    s->shell.y = s->shell.y0 + last_y[0];
}

NN_LINEAR_PLANT(nn_difference)
NN_PLANT(nn_difference)
NN_BANK(nn_difference)

#endif
