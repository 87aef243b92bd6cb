/* A plant model of past outputs and inputs, on standardised signals:
 *
 *   z = [y(k) .. y(k+1-output_lags), u(k+1-delay) .. u(k+2-delay-input_lags)]
 *   y(k+1) = F(z) = net(c) + bypass.c + outside.(z - c),   c = z held within +-reach of `middle`
 *
 * A network says nothing sound beyond its data, so there F goes on along the plant's mean slopes.
 * Signals are kept as timelines, oldest first; a caller points at the newest value that z takes. */
#ifndef NN_SCHEMES_NARX_H
#define NN_SCHEMES_NARX_H

#include "../networks/mlp.h"
#include "signals.h"

#define NN_NARX_FIELDS(X)                                                      \
    X(SIZE, output_lags, 1, NN_MOST_LAGS)                                      \
    X(SIZE, input_lags, 1, NN_MOST_LAGS)                                       \
    X(SIZE, delay, 1, NN_MOST_DELAY)                                           \
    X(LAYOUT, regressors, s->output_lags + s->input_lags)                      \
    X(LAYOUT, past_inputs, s->input_lags + s->delay - 1)                       \
    X(PART, net, nn_mlp)                                                       \
    X(ARRAY, bypass, SETTING, s->regressors)                                   \
    X(ARRAY, outside, SETTING, s->regressors)                                  \
    X(ARRAY, middle, SETTING, s->regressors)                                   \
    X(ARRAY, reach, SETTING, s->regressors)                                    \
    X(REQUIRE, s->net.inputs == s->regressors && nn_mlp_outputs(&s->net) == 1, \
      "the network takes the regressors and gives one output")
NN_FIELDS(nn_narx, NN_NARX_FIELDS)

NN_INLINE nn_real nn_narx_regressor(const nn_narx *s, const nn_real *y, const nn_real *u,
                                    int32_t i) {
    return i < s->output_lags ? y[-i] : u[s->output_lags - i];
}

NN_KERNEL nn_real nn_narx_next(nn_narx *s, const nn_real *y, const nn_real *u) {
    const nn_real *middle = NN_ARRAY(s, middle), *reach = NN_ARRAY(s, reach);
    const nn_real *bypass = NN_ARRAY(s, bypass), *outside = NN_ARRAY(s, outside);
    nn_real *input = NN_ARRAY(&s->net, input), linear = 0;
    for (int32_t i = 0; i < s->regressors; i++) {
        const nn_real z = nn_narx_regressor(s, y, u, i);
        const nn_real c = input[i] = nn_clamp(z, middle[i] - reach[i], middle[i] + reach[i]);
        linear += bypass[i] * c + outside[i] * (z - c);
    }
    return nn_clamp(linear + *nn_mlp_run(&s->net), -NN_FAR * NN_FAR, NN_FAR * NN_FAR);
}

/* dF/dz, after nn_narx_next with the same arguments. */
static inline void nn_narx_slopes(nn_narx *s, const nn_real *y, const nn_real *u, nn_real *slopes) {
    const nn_real *own = nn_mlp_slopes(&s->net, 0), *input = NN_ARRAY(&s->net, input);
    for (int32_t i = 0; i < s->regressors; i++) {
        const int inside = input[i] == nn_narx_regressor(s, y, u, i);
        slopes[i] = inside ? own[i] + NN_ARRAY(s, bypass)[i] : NN_ARRAY(s, outside)[i];
    }
}

/* The input between low and high that holds the output at y, by bisection; failing that, the end
 * that comes nearest. */
static inline nn_real nn_narx_rest(nn_narx *s, nn_real y, nn_real low, nn_real high) {
    nn_real ys[NN_MOST_LAGS], us[NN_MOST_LAGS], ends[2] = {low, high}, drifts[2] = {0, 0};
    nn_timeline_fill(ys, s->output_lags, y);
    for (int pass = 0; pass < 26 && (pass < 2 || drifts[0] * drifts[1] < 0); pass++) {
        const nn_real u = pass < 2 ? ends[pass] : (ends[0] + ends[1]) / 2;
        nn_timeline_fill(us, s->input_lags, u);
        const nn_real drift = nn_narx_next(s, ys + s->output_lags - 1, us + s->input_lags - 1) - y;
        const int end = pass < 2 ? pass : drift * drifts[1] > 0;
        ends[end] = u;
        drifts[end] = drift;
    }
    return ends[nn_abs(drifts[1]) < nn_abs(drifts[0])];
}

/* The model as a plant, on which controllers are designed. */
#define NN_NARX_PLANT_FIELDS(X)               \
    X(PART, model, nn_narx)                   \
    X(ARRAY, ys, STATE, s->model.output_lags) \
    X(ARRAY, us, STATE, s->model.past_inputs)
NN_FIELDS(nn_narx_plant, NN_NARX_PLANT_FIELDS)

NN_INLINE int32_t nn_narx_plant_inputs(const nn_narx_plant *s) { return (void)s, 1; }
NN_INLINE int32_t nn_narx_plant_outputs(const nn_narx_plant *s) { return (void)s, 1; }
NN_INLINE const nn_real *nn_narx_plant_output(const nn_narx_plant *s) {
    return NN_ARRAY(s, ys) + s->model.output_lags - 1;
}

static inline void nn_narx_plant_advance(nn_narx_plant *s, const nn_real *u) {
    nn_narx *model = &s->model;
    nn_timeline_push(NN_ARRAY(s, us), model->past_inputs, *u);
    const nn_real *acting = NN_ARRAY(s, us) + model->input_lags - 1;
    nn_timeline_push(NN_ARRAY(s, ys), model->output_lags,
                     nn_narx_next(model, nn_narx_plant_output(s), acting));
}

/* F and its slopes for rows of z. */
static inline void nn_narx_plant_evaluate(nn_narx_plant *s, int64_t rows, const nn_real *z,
                                          nn_real *next, nn_real *slopes) {
    nn_narx *model = &s->model;
    nn_real line[2 * NN_MOST_LAGS];
    const nn_real *y = line + model->regressors - 1, *u = line + model->input_lags - 1;
    for (; rows > 0; rows--, slopes += model->regressors) {
        for (int32_t i = model->regressors - 1; i >= 0; i--) line[i] = *z++;
        *next++ = nn_narx_next(model, y, u);
        nn_narx_slopes(model, y, u, slopes);
    }
}

static inline void nn_narx_plant_rests(nn_narx_plant *s, int64_t rows, const nn_real *y,
                                       nn_real low, nn_real high, nn_real *u) {
    for (int64_t i = 0; i < rows; i++) u[i] = nn_narx_rest(&s->model, y[i], low, high);
}

#define NN_NARX_PLANT_VERBS(X, A)                                            \
    X(ACTION, nn_narx_plant_evaluate,                                        \
      A(COUNT, rows) A(IN, z, rows * s->model.regressors) A(OUT, next, rows) \
          A(OUT, slopes, rows * s->model.regressors))                        \
    X(ACTION, nn_narx_plant_rests,                                           \
      A(COUNT, rows) A(IN, y, rows) A(NUMBER, low) A(NUMBER, high) A(OUT, u, rows))

NN_PLANT(nn_narx_plant)
NN_VERBS(nn_narx_plant, NN_NARX_PLANT_VERBS)

#endif
