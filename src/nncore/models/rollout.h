/* A model run along a record, and the slopes of that run by its parameters p: W and M row by row,
 * then the starting state. The slopes S of the state follow the model's own recursion:
 *
 *   S(k) = ds(k)/dstate S(k-1) + ds(k)/dp
 *
 * so their memory does not depend on the record's length. A clamped channel has no slope. */
#ifndef NN_MODELS_ROLLOUT_H
#define NN_MODELS_ROLLOUT_H

#include "dynamics.h"

/* Slopes do not fall from NN_TINY to a subnormal number in this many samples. */
#define NN_ROLLOUT_FLUSH 16

/* With a horizon, the state's outputs are replaced by measured ones after that many samples. */
#define NN_ROLLOUT_FIELDS(X)                      \
    X(PART, dynamics, nn_dynamics)                \
    X(OPTION, horizon, 0, 0, INT32_MAX)           \
    X(ARRAY, delays, SETTING, s->dynamics.inputs) \
    X(ARRAY, slope, SCRATCH, s->dynamics.regressors)
NN_FIELDS(nn_rollout, NN_ROLLOUT_FIELDS)

NN_INLINE int64_t nn_rollout_parameters(const nn_rollout *s) {
    const nn_dynamics *d = &s->dynamics;
    return (int64_t)d->units * d->regressors + (int64_t)d->channels * d->output.inputs + d->states;
}

/* The vectors in one line of S. */
NN_INLINE int32_t nn_rollout_length(const nn_rollout *s) {
    return NN_VECTORS(nn_rollout_parameters(s));
}

/* The first row of u stands for all rows before it. */
NN_INLINE void nn_rollout_evaluate(nn_rollout *s, const nn_real *u, int64_t k) {
    nn_dynamics *d = &s->dynamics;
    nn_real *drive = nn_dynamics_drive(d);
    for (int32_t j = 0; j < d->inputs; j++) {
        const int64_t newest = k - (int64_t)nn_clamp(NN_ARRAY(s, delays)[j], 0, NN_R(1e9));
        for (int32_t lag = 0; lag < d->input_lags; lag++)
            drive[lag * d->inputs + j] = u[(newest > lag ? newest - lag : 0) * d->inputs + j];
    }
    nn_dynamics_evaluate(d);
}

/* If a horizon ends at sample k, restarts from the measurements, which have no slopes. */
NN_INLINE void nn_rollout_restart(nn_rollout *s, const nn_real *y, int64_t k, nn_vec *slopes) {
    nn_dynamics *d = &s->dynamics;
    if (!s->horizon || (k + 1) % s->horizon) return;
    const int64_t length = nn_rollout_length(s);
    for (int32_t lag = 0; lag < d->lags && lag <= k; lag++) {
        for (int32_t i = 0; i < d->outputs; i++) {
            const int32_t place = lag * d->channels + i;
            NN_ARRAY(d, z)[place] = y[(k - lag) * d->outputs + i];
            if (slopes) nn_zero(slopes + place * length, (size_t)length * sizeof(nn_vec));
        }
    }
}

NN_INLINE void nn_rollout_copy(nn_real *restrict to, const nn_real *restrict from, int64_t count) {
    int64_t i = 0;
    for (; i + NN_WIDTH <= count; i += NN_WIDTH)
        *(nn_unaligned_vec *)(to + i) = *(const nn_unaligned_vec *)(from + i);
    for (; i < count; i++) to[i] = from[i];
}

NN_INLINE void nn_rollout_add(nn_real *restrict to, nn_real factor, const nn_real *restrict from,
                              int32_t count) {
    int32_t i = 0;
    for (; i + NN_WIDTH <= count; i += NN_WIDTH)
        *(nn_unaligned_vec *)(to + i) += factor * *(const nn_unaligned_vec *)(from + i);
    for (; i < count; i++) to[i] += factor * from[i];
}

/* One channel's line of S(k), after nn_rollout_evaluate. */
NN_INLINE void nn_rollout_channel(nn_rollout *s, int32_t channel, const nn_vec *past,
                                  nn_vec *line) {
    nn_dynamics *d = &s->dynamics;
    const int32_t length = nn_rollout_length(s);
    const nn_real value = NN_ARRAY(&d->output, out)[channel];
    if (!(value >= NN_ARRAY(d, low)[channel] && value <= NN_ARRAY(d, high)[channel])) {
        nn_zero(line, (size_t)length * sizeof(nn_vec));
        return;
    }
    const nn_real *row =
        NN_ARRAY(&d->output, weights) + channel * nn_dense_output_stride(&d->output);
    const ptrdiff_t stride = nn_dense_input_stride(&d->output);
    nn_real *slope = NN_ARRAY(s, slope), *delta = NULL;
    if (d->units) {
        nn_dense *hidden = NN_AT(nn_dense, d, hidden);
        delta = NN_ARRAY(hidden, delta);
        const nn_real *links = row + d->regressors * stride;
        for (int32_t j = 0; j < NN_VECTORS(d->units); j++)
            ((nn_vec *)delta)[j] = nn_vec_gather(links, j * NN_WIDTH, d->units, stride);
        nn_dense_delta(hidden);
        nn_dense_backward(hidden, NN_VECS(s, slope));
    }
    for (int32_t i = 0; i < d->states; i++) slope[i] = row[i * stride] + (delta ? slope[i] : 0);
    nn_combine_lines(line, NULL, past, slope, d->states, length);

    nn_real *by_weight = (nn_real *)line;
    for (int32_t j = 0; j < d->units; j++, by_weight += d->regressors)
        nn_rollout_add(by_weight, delta[j], NN_ARRAY(d, z), d->regressors);
    nn_rollout_add(by_weight + channel * d->output.inputs, 1, NN_ARRAY(d, z), d->output.inputs);
}

/* Runs from sample `first` to the end, and keeps the first `width` values of each state. */
static inline void nn_rollout_run(nn_rollout *s, int64_t first, int64_t count, int64_t width,
                                  const nn_real *u, const nn_real *y, nn_real *kept) {
    if (width > s->dynamics.states) return;
    for (int64_t k = first; k < first + count; k++, kept += width) {
        nn_rollout_evaluate(s, u, k);
        nn_dynamics_shift(&s->dynamics);
        nn_rollout_copy(kept, NN_ARRAY(&s->dynamics, z), width);
        nn_rollout_restart(s, y, k, NULL);
    }
}

/* The same with the outputs' slopes. `carried` is S, before the call and after it. */
static inline void nn_rollout_differentiate(nn_rollout *s, int64_t first, int64_t count,
                                            const nn_real *u, const nn_real *y, nn_real *carried,
                                            nn_real *outputs, nn_real *slopes, nn_real *work) {
    nn_dynamics *d = &s->dynamics;
    const int64_t parameters = nn_rollout_parameters(s), length = nn_rollout_length(s);
    nn_vec *newest = (nn_vec *)work, *past = newest + d->channels * length;
    for (int32_t i = 0; i < d->states; i++)
        nn_rollout_copy((nn_real *)(past + i * length), carried + i * parameters, parameters);

    for (int64_t k = first; k < first + count; k++, outputs += d->outputs) {
        nn_rollout_evaluate(s, u, k);
        for (int32_t i = 0; i < d->channels; i++)
            nn_rollout_channel(s, i, past, newest + i * length);
        if (d->lags == 1 && k % NN_ROLLOUT_FLUSH) {
            nn_vec *const spent = past;
            past = newest, newest = spent;
        } else {
            /* With more lags `newest` lies just before `past`, so one move ages them all. */
            for (int64_t j = d->states * length - 1; j >= 0; j--) past[j] = nn_vec_flush(newest[j]);
        }
        nn_dynamics_shift(d);
        nn_rollout_copy(outputs, NN_ARRAY(d, z), d->outputs);
        for (int32_t i = 0; i < d->outputs; i++, slopes += parameters)
            nn_rollout_copy(slopes, (const nn_real *)(past + i * length), parameters);
        nn_rollout_restart(s, y, k, past);
    }
    for (int32_t i = 0; i < d->states; i++)
        nn_rollout_copy(carried + i * parameters, (const nn_real *)(past + i * length), parameters);
}

#define NN_ROLLOUT_RECORD(A)                       \
    A(IN, u, (first + count) * s->dynamics.inputs) \
    A(IN, y, (s->horizon > 0) * (first + count) * s->dynamics.outputs)
#define NN_ROLLOUT_VERBS(X, A)                                                           \
    X(ACTION, nn_rollout_run,                                                            \
      A(COUNT, first) A(COUNT, count) A(COUNT, width) NN_ROLLOUT_RECORD(A)               \
          A(OUT, kept, (count * width)))                                                 \
    X(ACTION, nn_rollout_differentiate,                                                  \
      A(COUNT, first) A(COUNT, count) NN_ROLLOUT_RECORD(A)                               \
          A(OUT, carried, nn_rollout_parameters(s) * s->dynamics.states)                 \
              A(OUT, outputs, count * s->dynamics.outputs)                               \
                  A(OUT, slopes, count * s->dynamics.outputs * nn_rollout_parameters(s)) \
                      A(WORK, work,                                                      \
                        (int64_t)(s->dynamics.channels + s->dynamics.states) *           \
                            nn_rollout_length(s) * NN_WIDTH))
NN_VERBS(nn_rollout, NN_ROLLOUT_VERBS)

#endif
