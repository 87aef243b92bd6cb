/* Competitive learning. The unit whose weights are nearest z wins, and outputs 1; the rest output
 * 0.
 *
 *   w_j += rate a_j (z - w_j),   a_j = exp(-|p_j - p_winner|^2 / (2 radius^2))
 *
 * p_j is the unit's place on a grid. With radius 0 only the winner learns. Units that have no
 * weights yet take the first distinct samples, so that none starts too far away ever to win. */
#ifndef NN_COMPETITIVE_H
#define NN_COMPETITIVE_H

#include "dense.h"
#include "rows.h"

#define NN_COMPETITIVE_FIELDS(X)                        \
    X(SIZE, inputs, 1, NN_MOST_UNITS)                   \
    X(SIZE, units, 1, NN_MOST_UNITS)                    \
    X(INDEX, placed, s->units + 1)                      \
    X(SETTING, rate, 0.1, 0, 1)                         \
    X(SETTING, radius, 0, 0, NN_HUGE)                   \
    X(MATRIX, weights, SETTING, s->units, s->inputs, 0) \
    X(MATRIX, places, SETTING, s->units, 2, 0)          \
    X(ARRAY, distance, SCRATCH, s->units)               \
    X(ARRAY, out, SCRATCH, s->units)                    \
    X(STATE, faults, 0)
NN_FIELDS(nn_competitive, NN_COMPETITIVE_FIELDS)

NN_INLINE int32_t nn_competitive_inputs(const nn_competitive *s) { return s->inputs; }
NN_INLINE int32_t nn_competitive_outputs(const nn_competitive *s) { return s->units; }

/* The first of the nearest units. Leaves each |z - w|^2 in `distance`. */
static inline int32_t nn_competitive_winner(nn_competitive *s, const nn_real *z) {
    const int32_t length = NN_VECTORS(s->units);
    for (int32_t j = 0; j < length; j++) {
        nn_vec distance = nn_splat(NN_R(0));
        for (int32_t m = 0; m < s->inputs; m++) {
            const nn_vec gap = z[m] - NN_VECS(s, weights)[m * length + j];
            distance += gap * gap;
        }
        NN_VECS(s, distance)[j] = distance;
    }
    int32_t winner = 0;
    nn_real least = NN_ARRAY(s, distance)[0];
    for (int32_t j = 1; j < s->placed; j++) {
        winner = NN_ARRAY(s, distance)[j] < least ? j : winner;
        least = nn_min(NN_ARRAY(s, distance)[j], least);
    }
    return winner;
}

/* Nobody wins a z that holds NaN. */
static inline const nn_real *nn_competitive_forward(nn_competitive *s, const nn_real *z) {
    const int32_t winner = nn_competitive_winner(s, z);
    for (int32_t j = 0; j < NN_VECTORS(s->units); j++) NN_VECS(s, out)[j] = nn_splat(NN_R(0));
    NN_ARRAY(s, out)[winner] = NN_R(NN_ARRAY(s, distance)[winner] >= 0);
    return NN_ARRAY(s, out);
}

static inline void nn_competitive_move_neighbours(nn_competitive *s, const nn_real *z,
                                                  int32_t winner) {
    const int32_t length = NN_VECTORS(s->units);
    const nn_vec *rows = NN_VECS(s, places), *columns = rows + length;
    const nn_real sharpness = NN_R(-0.5) / nn_max(s->radius * s->radius, NN_TINY);
    for (int32_t j = 0; j < length; j++) {
        const nn_vec down = rows[j] - ((const nn_real *)rows)[winner];
        const nn_vec across = columns[j] - ((const nn_real *)columns)[winner];
        nn_vec share = s->rate * nn_vec_exp(sharpness * (down * down + across * across));
        if (j == length - 1) share = nn_without_padding(share, s->units);
        for (int32_t m = 0; m < s->inputs; m++) {
            nn_vec *weight = NN_VECS(s, weights) + m * length + j;
            *weight = nn_vec_flush(*weight + share * (z[m] - *weight));
        }
    }
}

/* Gives |z - w_winner|^2 / 2 as it was before the step, or NN_REFUSED. */
static inline nn_real nn_competitive_learn(nn_competitive *s, const nn_real *z,
                                           const nn_real *unused) {
    (void)unused;
    if (NN_RARELY(!nn_all_within(z, s->inputs, NN_HUGE))) {
        s->faults += 1;
        return NN_REFUSED;
    }
    const ptrdiff_t stride = NN_VECTORS(s->units) * NN_UNITS;
    const int32_t winner = nn_competitive_winner(s, z);
    const nn_real distance = NN_ARRAY(s, distance)[winner];
    if (NN_RARELY(s->placed < s->units)) {
        if (s->placed > 0 && distance == 0) return 0;
        for (int32_t m = 0; m < s->inputs; m++) NN_ARRAY(s, weights)[m * stride + s->placed] = z[m];
        s->placed++;
        return 0;
    }
    if (s->radius > 0) {
        nn_competitive_move_neighbours(s, z, winner);
    } else {
        nn_real *weight = NN_ARRAY(s, weights) + winner;
        for (int32_t m = 0; m < s->inputs; m++, weight += stride)
            *weight = nn_flush(*weight + s->rate * (z[m] - *weight));
    }
    return distance / 2;
}

static inline void nn_competitive_classify(nn_competitive *s, int64_t rows, const nn_real *x,
                                           nn_real *winners) {
    for (; rows > 0; rows--, x += s->inputs) *winners++ = NN_R(nn_competitive_winner(s, x));
}

NN_UNTAUGHT_SWEEP(nn_competitive)
NN_PREDICT(nn_competitive)

#define NN_COMPETITIVE_VERBS(X, A)               \
    NN_UNTAUGHT_SWEEP_VERB(X, A, nn_competitive) \
    NN_PREDICT_VERB(X, A, nn_competitive)        \
    X(ACTION, nn_competitive_classify,           \
      A(COUNT, rows) A(IN, x, rows * s->inputs) A(OUT, winners, rows))

NN_NETWORK(nn_competitive)
NN_VERBS(nn_competitive, NN_COMPETITIVE_VERBS)

#endif
