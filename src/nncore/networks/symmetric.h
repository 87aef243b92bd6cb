/* Units that all feed each other through symmetric weights, none to itself: the part that
 * Hopfield's network and the Boltzmann machine share.
 *
 *   n_i = sum_j w_ij s_j - theta_i;   E = -sum_{i<j} w_ij s_i s_j + sum_i theta_i s_i
 *
 * Changing s_i alone changes E by -n_i times that change. */
#ifndef NN_SYMMETRIC_H
#define NN_SYMMETRIC_H

#include "../base/elementary.h"
#include "rows.h"

#define NN_SYMMETRIC_FIELDS(X)                         \
    X(SIZE, units, 1, 4096)                            \
    X(MATRIX, weights, SETTING, s->units, s->units, 1) \
    X(ARRAY, thresholds, SETTING, s->units)            \
    X(ARRAY, state, STATE, s->units)                   \
    X(STATE, faults, 0)
NN_FIELDS(nn_symmetric, NN_SYMMETRIC_FIELDS)

NN_INLINE nn_real nn_symmetric_net(const nn_symmetric *s, int32_t i) {
    const int32_t length = NN_VECTORS(s->units);
    return nn_dot(NN_VECS(s, weights) + i * length, NN_VECS(s, state), length) -
           NN_ARRAY(s, thresholds)[i];
}

static inline nn_real nn_symmetric_energy(const nn_symmetric *s) {
    nn_real twice = 0;
    for (int32_t i = 0; i < s->units; i++)
        twice += NN_ARRAY(s, state)[i] * (NN_ARRAY(s, thresholds)[i] - nn_symmetric_net(s, i));
    return twice / 2;
}

/* matrix += factor s s^T, for a matrix laid out as the weights are. */
NN_INLINE void nn_symmetric_add_products(const nn_symmetric *s, nn_vec *matrix, nn_real factor) {
    nn_step_lines(matrix, NULL, NN_ARRAY(s, state), NN_VECS(s, state), s->units,
                  NN_VECTORS(s->units), factor, 0);
}

/* The place of w_ii in such a matrix. */
NN_INLINE ptrdiff_t nn_symmetric_diagonal(const nn_symmetric *s, int32_t i) {
    return (ptrdiff_t)i * (NN_VECTORS(s->units) * NN_UNITS + 1);
}

/* Sets each unit in turn to 1 or `off` by the sign of its net input, so E cannot rise. A tie leaves
 * it as it is, or turns it on if it is neither. Units marked in `held`, if given, stay.
 * Returns whether any changed. */
static inline int nn_symmetric_descend(nn_symmetric *s, nn_real off, const nn_real *held) {
    nn_real *state = NN_ARRAY(s, state);
    int changed = 0;
    for (int32_t i = 0; i < s->units; i++) {
        if (held && held[i] != 0) continue;
        const nn_real net = nn_symmetric_net(s, i);
        const nn_real next = net < 0 || (net == 0 && state[i] == off) ? off : 1;
        if (next != state[i]) state[i] = next, changed = 1;
    }
    return changed;
}

/* A descent ends by itself; this only bounds one that rounding keeps going. */
#define NN_MOST_PASSES 1000

static inline void nn_symmetric_settle(nn_symmetric *s, nn_real off, const nn_real *held) {
    for (int pass = 0; pass < NN_MOST_PASSES && nn_symmetric_descend(s, off, held); pass++)
        continue;
}

#endif
