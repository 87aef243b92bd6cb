/* The quadratic programme of predictive control, by a primal active-set method:
 *
 *   minimise step.H step / 2 - pull.step  over x = start + step,
 *   with low <= x_i <= high and |x_i - x_(i-1)| <= rate; x_(-1) is fixed.
 *
 * An active rate limit ties x_i to the one before it, and an active bound pins it, so the free
 * variables are runs of x that move together. Every iterate is feasible, so stopping early is safe.
 */
#ifndef NN_SCHEMES_MOVES_H
#define NN_SCHEMES_MOVES_H

#include "../networks/matrix.h"

#define NN_MOST_MOVES 32

typedef struct {
    nn_real low, high, rate;
} nn_move_limits;

/* `tie` and `pin` are the side of each active constraint, or 0. `run` is -1 for what cannot move.
 */
typedef struct {
    int8_t tie[NN_MOST_MOVES], pin[NN_MOST_MOVES], run[NN_MOST_MOVES];
} nn_active_set;

/* `curvature` is H. `pull` is kept as minus the gradient at x. */
#define NN_MOVES_FIELDS(X)                               \
    X(SIZE, count, 1, NN_MOST_MOVES)                     \
    X(MATRIX, curvature, SCRATCH, s->count, s->count, 1) \
    X(ARRAY, reduced, SCRATCH, s->count * s->count)      \
    X(ARRAY, pull, SCRATCH, s->count)                    \
    X(ARRAY, step, SCRATCH, s->count)
NN_FIELDS(nn_moves, NN_MOVES_FIELDS)

NN_INLINE nn_real *nn_moves_row(nn_moves *s, int32_t i) {
    return (nn_real *)(NN_VECS(s, curvature) + i * NN_VECTORS(s->count));
}

/* Brings x within the limits, from first to last. The bounds win over the rate. */
NN_INLINE void nn_moves_confine(nn_real *x, int32_t count, nn_move_limits limits) {
    for (int32_t i = 0; i < count; i++)
        x[i] = nn_clamp(nn_clamp(x[i], x[i - 1] - limits.rate, x[i - 1] + limits.rate), limits.low,
                        limits.high);
}

/* The constraints that x stands on, without any that the others imply. */
static inline void nn_moves_touching(nn_active_set *set, const nn_real *x, int32_t count,
                                     nn_move_limits limits) {
    int fixed = 1;
    for (int32_t i = 0; i < count; i++) {
        set->tie[i] = (int8_t)((x[i] >= x[i - 1] + limits.rate) - (x[i] <= x[i - 1] - limits.rate));
        fixed = fixed && set->tie[i];
        set->pin[i] = (int8_t)(fixed ? 0 : x[i] >= limits.high ? 1 : -(x[i] <= limits.low));
        fixed = fixed || set->pin[i];
    }
}

/* Numbers the runs that can move, and counts them. */
static inline int32_t nn_moves_runs(nn_active_set *set, int32_t count) {
    int32_t runs = 0;
    for (int32_t first = 0, end; first < count; first = end) {
        int fixed = set->tie[first] || set->pin[first];
        for (end = first + 1; end < count && set->tie[end]; end++) fixed = fixed || set->pin[end];
        for (int32_t i = first; i < end; i++) set->run[i] = (int8_t)(fixed ? -1 : runs);
        runs += !fixed;
    }
    return runs;
}

/* Newton's step for the free runs, by symmetric elimination. */
static inline void nn_moves_newton(nn_moves *s, const nn_active_set *set, int32_t runs) {
    nn_real *a = NN_ARRAY(s, reduced), b[NN_MOST_MOVES];
    for (int32_t i = 0; i < runs * runs; i++) a[i] = 0;
    for (int32_t i = 0; i < runs; i++) b[i] = 0;
    for (int32_t i = 0; i < s->count; i++) {
        if (set->run[i] < 0) continue;
        b[set->run[i]] += NN_ARRAY(s, pull)[i];
        for (int32_t j = 0; j < s->count; j++)
            if (set->run[j] >= set->run[i])
                a[set->run[i] * runs + set->run[j]] += nn_moves_row(s, i)[j];
    }
    for (int32_t i = 0; i < runs; i++) {
        nn_real *row = a + i * runs;
        row[i] = row[i] > NN_TINY ? 1 / row[i] : 0; /* a direction lost to rounding is left alone */
        for (int32_t j = i + 1; j < runs; j++) {
            const nn_real factor = row[j] * row[i];
            for (int32_t k = j; k < runs; k++) a[j * runs + k] -= factor * row[k];
            b[j] -= factor * b[i];
        }
    }
    for (int32_t i = runs - 1; i >= 0; i--) {
        for (int32_t j = i + 1; j < runs; j++) b[i] -= a[i * runs + j] * b[j];
        b[i] *= a[i * runs + i];
    }
    for (int32_t i = 0; i < s->count; i++)
        NN_ARRAY(s, step)[i] = set->run[i] < 0 ? 0 : b[set->run[i]];
}

/* Goes along the step as far as the limits allow. If one stops it, adds it to the set and gives 1.
 */
static inline int nn_moves_advance(nn_moves *s, nn_active_set *set, nn_real *x,
                                   nn_move_limits limits) {
    nn_real *step = NN_ARRAY(s, step), share = 1;
    int8_t *blocker = NULL, side = 0;
    for (int32_t i = 0; i < s->count; i++) {
        const nn_real apart = step[i] - (i ? step[i - 1] : 0), gap = x[i] - x[i - 1];
        const nn_real to_bound = nn_max(step[i] > 0 ? limits.high - x[i] : x[i] - limits.low, 0);
        const nn_real to_rate = nn_max(limits.rate - (apart > 0 ? gap : -gap), 0);
        if (share * nn_abs(step[i]) > to_bound)
            share = to_bound / nn_abs(step[i]), blocker = set->pin + i, side = step[i] > 0 ? 1 : -1;
        if (share * nn_abs(apart) > to_rate)
            share = to_rate / nn_abs(apart), blocker = set->tie + i, side = apart > 0 ? 1 : -1;
    }
    for (int32_t i = 0; i < s->count; i++) {
        x[i] += share * step[i];
        step[i] *= -share;
    }
    nn_combine_lines(NN_VECS(s, pull), NN_VECS(s, pull), NN_VECS(s, curvature), step, s->count,
                     NN_VECTORS(s->count));
    if (blocker) *blocker = side;
    return blocker != NULL;
}

/* Drops the constraint that x pulls away from hardest; gives 0 if there is none.
 * A pin bears the pull on its whole run, and a tie that on the part which it would set free. */
static inline int nn_moves_release(const nn_moves *s, nn_active_set *set) {
    const nn_real *pull = NN_ARRAY(s, pull);
    nn_real hardest = 0;
    int8_t *released = NULL;
    for (int32_t first = 0, end; first < s->count; first = end) {
        nn_real total = pull[first], before = 0;
        int32_t pinned = set->pin[first] ? first : -1;
        for (end = first + 1; end < s->count && set->tie[end]; end++) {
            total += pull[end];
            if (set->pin[end]) pinned = end;
        }
        for (int32_t i = first; i < end; before += pull[i++]) {
            const nn_real on_tie = set->tie[i] * (i <= pinned ? -before : total - before);
            if (on_tie < hardest) hardest = on_tie, released = set->tie + i;
            if (set->pin[i] * total < hardest)
                hardest = set->pin[i] * total, released = set->pin + i;
        }
    }
    if (released) *released = 0;
    return released != NULL;
}

/* Takes a feasible x to the minimum, in at most three passes for each of its values. */
NN_KERNEL void nn_moves_solve(nn_moves *s, nn_real *x, nn_move_limits limits) {
    nn_active_set set;
    nn_moves_touching(&set, x, s->count, limits);
    for (int32_t pass = 0; pass < 3 * s->count; pass++) {
        nn_moves_newton(s, &set, nn_moves_runs(&set, s->count));
        if (!nn_moves_advance(s, &set, x, limits) && !nn_moves_release(s, &set)) return;
    }
}

#endif
