/* A sampled continuous plant, on the delayed input v and about the operating point:
 *
 *   x(k+1) = A x(k) + B v(k) + B_late v(k-1);   y(k+1) = x_0(k+1) + D v(k)
 *
 * B_late carries the part of a dead time that is not a whole sample. The direct term D acts one
 * sample late, so that a closed loop needs no algebraic solve. */
#ifndef NN_PLANTS_STATE_SPACE_H
#define NN_PLANTS_STATE_SPACE_H

#include "linear_shell.h"

#define NN_STATE_SPACE_FIELDS(X)                 \
    X(PART, shell, nn_linear_shell)              \
    X(SIZE, order, 1, 64)                        \
    X(MATRIX, A, SETTING, s->order, s->order, 1) \
    X(ARRAY, B, SETTING, s->order)               \
    X(ARRAY, B_late, SETTING, s->order)          \
    X(SETTING, D, 0, -NN_HUGE, NN_HUGE)          \
    X(STATE, last_v, 0)                          \
    X(ARRAY, x, STATE, s->order)                 \
    X(ARRAY, next_x, SCRATCH, s->order)
NN_FIELDS(nn_state_space, NN_STATE_SPACE_FIELDS)

NN_INLINE void nn_state_space_move(nn_state_space *s, nn_lane v, nn_lane *next,
                                   const int32_t order) {
    const nn_lane *row = NN_ARRAY(s, A);
    nn_lane *x = NN_ARRAY(s, x);
    for (int32_t i = 0; i < order; i++, row += NN_VECTORS(order) * NN_UNITS) {
        nn_lane free_response = NN_ARRAY(s, B_late)[i] * s->last_v;
        for (int32_t j = 0; j < order; j++) free_response += row[j] * x[j];
        next[i] = nn_flush(free_response + NN_ARRAY(s, B)[i] * v);
    }
    s->shell.y = next[0] + (s->shell.y0 + s->D * v);
    for (int32_t i = 0; i < order; i++) x[i] = next[i];
    s->last_v = v;
}

NN_INLINE void nn_state_space_advance(nn_state_space *s, const nn_lane *u) {
    const nn_lane v = nn_linear_shell_delay(&s->shell, *u);
    /* The usual low orders unroll, and stay in registers. */
    nn_lane few[3];
    if (s->order == 1)
        nn_state_space_move(s, v, few, 1);
    else if (s->order == 2)
        nn_state_space_move(s, v, few, 2);
    else if (s->order == 3)
        nn_state_space_move(s, v, few, 3);
    else
        nn_state_space_move(s, v, NN_ARRAY(s, next_x), s->order);
}

NN_LINEAR_PLANT(nn_state_space)
NN_PLANT(nn_state_space)
NN_BANK(nn_state_space)

#endif
