/* Recursive least squares with forgetting factor lam, for y = w.x:
 *
 *   L = C x / (lam + x.C x);   w += L (y - w.x);   C = (C - L x^T C) / lam
 *
 * C is kept as U D U^T, with U unit upper triangular, and updated by Bierman's method, so rounding
 * cannot make it indefinite. f = U^T x is the part of each input that the inputs before it do not
 * explain. Where f_j is nil and D_j is already large there is nothing to learn, and D_j is not
 * divided by lam: that bounds C at rest. Both tests are relative to the size of input j.
 *
 * Its size is the number of inputs. A cleared instance is ready to learn. A law that holds one
 * writes `input`, then calls nn_rls_step with y - nn_rls_run(s). */
#ifndef NN_RLS_H
#define NN_RLS_H

#include "rows.h"

/* D_j x_j^2 when next to nothing is known of weight j, and the share of x_j that counts as nil. */
#define NN_RLS_VAGUE NN_R(NN_FLOAT ? 1e4 : 1e10)
#define NN_RLS_NIL NN_R(NN_FLOAT ? 3e-4 : 1e-8)

/* C starts as start_covariance I; if that is 0, as vague for the first value that each input takes.
 * No D_j is forgotten beyond most_deviation squared. */
#define NN_RLS_FIELDS(X)                                  \
    X(SIZE, inputs, 1, 4096)                              \
    X(SETTING, forgetting, 0.99, 0.01, 1)                 \
    X(SETTING, start_covariance, 0, 0, NN_HUGE)           \
    X(SETTING, most_deviation, NN_HUGE, NN_TINY, NN_HUGE) \
    X(ARRAY, weights, STATE, s->inputs)                   \
    X(MATRIX, factor, STATE, s->inputs, s->inputs, 0)     \
    X(ARRAY, diagonal, STATE, s->inputs)                  \
    X(ARRAY, peak, STATE, s->inputs)                      \
    X(ARRAY, input, SCRATCH, s->inputs)                   \
    X(ARRAY, gain, SCRATCH, s->inputs)                    \
    X(ARRAY, given_weights, SETTING, s->inputs)           \
    X(STATE, age, 0)                                      \
    X(STATE, output, 0)                                   \
    X(STATE, faults, 0)
NN_FIELDS(nn_rls, NN_RLS_FIELDS)

NN_INLINE int32_t nn_rls_inputs(const nn_rls *s) { return s->inputs; }
NN_INLINE int32_t nn_rls_outputs(const nn_rls *s) { return (void)s, 1; }

/* w.x for `input`. */
NN_INLINE nn_lane nn_rls_run(nn_rls *s) {
    return s->output = nn_dot(NN_VECS(s, weights), NN_VECS(s, input), NN_VECTORS(s->inputs));
}

NN_INLINE const nn_lane *nn_rls_forward(nn_rls *s, const nn_lane *x) {
    nn_copy_units(NN_VECS(s, input), x, s->inputs);
    nn_rls_run(s);
    return &s->output;
}

/* D_j / lam, or D_j itself at rest, for the rare D_j that is new, large, or about to overflow. */
NN_INLINE nn_lane nn_rls_guarded_variance(nn_rls *s, int32_t j, nn_lane *f) {
    const nn_lane d = NN_ARRAY(s, diagonal)[j], peak = NN_ARRAY(s, peak)[j];
    const nn_lane most = s->most_deviation * s->most_deviation;
    const nn_mask fresh = d == 0;
    NN_ARRAY(s, factor)[j * NN_VECTORS(s->inputs) * NN_UNITS + j] = nn_each(1);
    *f = nn_select(fresh, NN_ARRAY(s, input)[j], nn_flush(*f));

    const nn_lane size = nn_max(peak, NN_TINY);
    const nn_lane vague = nn_select(peak > NN_TINY, nn_min(NN_RLS_VAGUE / size / size, most), 0);
    const nn_lane start = nn_select(s->start_covariance > 0, s->start_covariance, vague);
    const nn_mask idle = (nn_abs(*f) <= NN_RLS_NIL * peak) & (d * peak * peak > NN_RLS_VAGUE);
    const nn_lane grown = nn_select(fresh, start, d) / s->forgetting;
    const nn_lane kept = nn_select(idle | (d > most), d, grown);
    const nn_lane reach = NN_HUGE / nn_max(nn_abs(*f), 1);
    return nn_min(kept, reach * reach);
}

/* `gain` is room for C x, and `length` counts the vectors of x. */
NN_INLINE void nn_rls_update(nn_rls *s, const nn_vec *x, nn_vec *gain, nn_lane error,
                             const int32_t length) {
    const nn_lane forgetting = s->forgetting, growth = 1 / forgetting;
    const nn_lane most = s->most_deviation * s->most_deviation;
    const int32_t inputs = s->inputs;
    nn_vec *column = NN_VECS(s, factor), *peaks = NN_VECS(s, peak), *weights = NN_VECS(s, weights);
    nn_lane *diagonal = NN_ARRAY(s, diagonal);
    for (int32_t i = 0; i < length; i++) {
        const nn_vec size = nn_vec_abs(x[i]);
        peaks[i] = nn_vec_max(size, nn_vec_select(size > NN_TINY, forgetting * peaks[i], peaks[i]));
        gain[i] = nn_splat(NN_R(0));
    }
    nn_lane total = nn_each(1), share = nn_each(1);
    for (int32_t j = 0; j < inputs; j++, column += length) {
        const int32_t used = length == 1 ? 1 : NN_VECTORS(j + 1);
        nn_lane f = nn_dot(column, x, used), d = diagonal[j] * growth;
        const nn_lane size = nn_max(nn_abs(f), ((nn_lane *)peaks)[j]), spread = d * size * size;
        const nn_mask small = nn_min(d, nn_abs(f)) < NN_TINY;
        if (NN_RARELY(nn_any(small) || nn_any(d > most) || nn_any(spread > NN_RLS_VAGUE)))
            d = nn_rls_guarded_variance(s, j, &f);
        const nn_lane v = d * f, lean = f * share, before = total;
        total += f * v;
        share = 1 / total;
        diagonal[j] = d * (before * share);
        for (int32_t i = 0; i < used; i++) {
            const nn_vec old = column[i];
            column[i] = nn_vec_clamp(old - lean * gain[i], -NN_HUGE, NN_HUGE);
            gain[i] += v * old;
        }
    }
    error = nn_flush(error);
    for (int32_t i = 0; i < length; i++)
        weights[i] = nn_vec_clamp(weights[i] + gain[i] * share * error, -NN_HUGE, NN_HUGE);
}

/* One update for `input`, with error = y - w.x. Both must be within NN_HUGE. */
NN_KERNEL void nn_rls_step(nn_rls *s, nn_lane error) {
    nn_rls_update(s, NN_VECS(s, input), NN_VECS(s, gain), error, NN_VECTORS(s->inputs));
}

#if NN_LANES == 1

static inline void nn_rls_reset(nn_rls *s) {
    nn_rls_clear(s);
    for (int32_t j = 0; j < s->inputs; j++) NN_ARRAY(s, weights)[j] = NN_ARRAY(s, given_weights)[j];
}

/* A vague start takes an input's first value as its size. If that was a zero but for rounding, its
 * weight is now enormous and would swamp the next samples, so the first few may start afresh. */
NN_KERNEL void nn_rls_check_start(nn_rls *s, const nn_real *x) {
    const nn_real faults = s->faults;
    int misjudged = 0;
    if (!nn_all_within(x, s->inputs, NN_HUGE)) return;
    for (int32_t j = 0; j < s->inputs; j++) {
        const nn_real peak = NN_ARRAY(s, peak)[j];
        misjudged |= peak > NN_TINY && peak < NN_RLS_NIL * nn_abs(x[j]);
    }
    if (misjudged && s->start_covariance == 0) nn_rls_reset(s);
    s->faults = faults;
    s->age += 1;
}

/* Gives (y - w.x)^2 / 2 as it was before the update, or NN_REFUSED for a bad sample. */
static inline nn_real nn_rls_learn(nn_rls *s, const nn_real *x, const nn_real *y) {
    if (NN_RARELY(s->age <= NN_R(s->inputs)) && nn_in_range(*y)) nn_rls_check_start(s, x);
    /* Inputs that fit one vector never leave the registers. */
    const int narrow = NN_UNITS > 1 && s->inputs <= NN_UNITS;
    nn_copy_units(NN_VECS(s, input), x, s->inputs);
    const nn_vec first = *NN_VECS(s, input);
    const nn_real error =
        *y - nn_dot(NN_VECS(s, weights), NN_VECS(s, input), NN_VECTORS(s->inputs));
    if (NN_RARELY(!(nn_in_range(*y) & nn_units_in_range(NN_VECS(s, input), s->inputs)))) {
        s->faults += 1;
        return NN_REFUSED;
    }
    const nn_real bounded = nn_bounded(error);
    nn_vec gain;
    if (narrow)
        nn_rls_update(s, &first, &gain, bounded, 1);
    else
        nn_rls_step(s, bounded);
    return bounded * bounded / 2;
}

NN_SWEEP(nn_rls)
NN_PREDICT(nn_rls)

#define NN_RLS_VERBS(X, A) \
    X(ACTION, nn_rls_reset, ) NN_SWEEP_VERB(X, A, nn_rls) NN_PREDICT_VERB(X, A, nn_rls)

NN_NETWORK(nn_rls)
NN_VERBS(nn_rls, NN_RLS_VERBS)

#endif
#endif
