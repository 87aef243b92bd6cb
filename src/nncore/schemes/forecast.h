/* What the controllers learnt from data share: where the plant is, where it is going, and where it
 * is wanted. All is standardised. With F the model of narx.h and D its delay, each sample
 *
 *   observes   e = y(k) - F(z(k-1)) - d;  estimates of y(k), y(k-1) .. and d move by `correction` e
 *   predicts   y(k+j) = F(z(k+j-1)) + d for j < D, which inputs already given decide
 *   aims       at r(k+D) .. r(k+D+horizon-1)
 *
 * d stands for all that the model lacks. It rests only where e = 0, so a constant load or model
 * error leaves no offset; and as z holds the inputs really applied, nothing winds up.
 *
 * Past the last r given, the aim goes on along its trend (signals.h), fading, so that a ramp or a
 * sine is followed without the lag of the dead time. */
#ifndef NN_SCHEMES_FORECAST_H
#define NN_SCHEMES_FORECAST_H

#include "../base/controller.h"
#include "narx.h"

#define NN_MOST_HORIZON 200
#define NN_TREND_FADE NN_R(0.95)

/* ys is y(k+1-output_lags) .. y(k+D-1+horizon), and us is u(k-past_inputs) .. u(k-1+horizon).
 * With `finds_rest`, the first sample assumes the input that holds y, in place of u0.
 * A law sets `foreseen` if it has predicted the next output from the input that it gave. */
#define NN_FORECAST_FIELDS(X)                                                   \
    X(PART, port, nn_port)                                                      \
    X(PART, model, nn_narx)                                                     \
    X(SIZE, horizon, 1, NN_MOST_HORIZON)                                        \
    X(PART, u_scale, nn_scale)                                                  \
    X(PART, y_scale, nn_scale)                                                  \
    X(OPTION, finds_rest, 0, 0, 1)                                              \
    X(ARRAY, correction, SETTING, s->model.output_lags + 1)                     \
    X(STATE, started, 0)                                                        \
    X(STATE, foreseen, 0)                                                       \
    X(STATE, tracked, 0)                                                        \
    X(STATE, disturbance, 0)                                                    \
    X(STATE, feedforward, 0)                                                    \
    X(STATE, trend, 0)                                                          \
    X(PART, wanted, nn_trend)                                                   \
    X(ARRAY, ys, STATE, s->model.output_lags + s->model.delay - 1 + s->horizon) \
    X(ARRAY, us, STATE, s->model.past_inputs + s->horizon)                      \
    X(ARRAY, aims, STATE, s->horizon)
NN_FIELDS(nn_forecast, NN_FORECAST_FIELDS)

/* The inputs from u(k) on, which a law writes; [-1] is the last one applied. */
NN_INLINE nn_real *nn_forecast_plan(nn_forecast *s) {
    return NN_ARRAY(s, us) + s->model.past_inputs;
}

/* The outputs from y(k+D) on, which the plan decides. */
NN_INLINE nn_real *nn_forecast_outcome(nn_forecast *s) {
    return NN_ARRAY(s, ys) + s->model.output_lags + s->model.delay - 1;
}

/* Predicts outcome[j] from the outputs before it and the plan up to j. */
NN_INLINE nn_real nn_forecast_ahead(nn_forecast *s, int32_t j) {
    nn_real *y = nn_forecast_outcome(s) + j;
    return *y = nn_narx_next(&s->model, y - 1, nn_forecast_plan(s) + j) + s->disturbance;
}

/* An output as the model sees it: feedforward is taken to cancel something that the model lacks. */
NN_INLINE nn_real nn_forecast_input(const nn_forecast *s, nn_real output) {
    return nn_scale_in(&s->u_scale, output - s->feedforward);
}

/* Takes the plant to be at rest at y. */
static inline void nn_forecast_start(nn_forecast *s, nn_real y) {
    nn_narx *model = &s->model;
    if (s->finds_rest && !s->tracked) {
        const nn_real middle = NN_ARRAY(model, middle)[model->output_lags];
        const nn_real reach = NN_ARRAY(model, reach)[model->output_lags];
        const nn_real rest = nn_narx_rest(model, y, middle - reach, middle + reach);
        nn_port_emit(&s->port, nn_scale_moved(&s->u_scale, s->u_scale.centre, rest));
    }
    nn_real *ys = NN_ARRAY(s, ys), *us = NN_ARRAY(s, us);
    nn_timeline_fill(ys, model->output_lags, y);
    nn_timeline_fill(us, model->past_inputs + s->horizon, nn_forecast_input(s, s->port.output));
    s->disturbance =
        nn_near(y - nn_narx_next(model, ys + model->output_lags - 1, us + model->input_lags - 1));
    s->started = 1;
}

NN_INLINE void nn_forecast_observe(nn_forecast *s, nn_real y) {
    const int32_t lags = s->model.output_lags;
    const nn_real *correction = NN_ARRAY(s, correction),
                  *acting = NN_ARRAY(s, us) + s->model.input_lags - 1;
    nn_real *ys = NN_ARRAY(s, ys);
    const int known = s->foreseen || s->model.delay > 1;
    nn_real newer =
        known ? ys[lags] : nn_narx_next(&s->model, ys + lags - 1, acting) + s->disturbance;
    s->foreseen = 0;
    const nn_real error = y - newer;
    for (int32_t i = 0; i < lags; i++) {
        const nn_real older = ys[lags - 1 - i];
        ys[lags - 1 - i] = nn_near(newer + correction[i] * error);
        newer = older;
    }
    s->disturbance = nn_near(s->disturbance + correction[lags] * error);
}

NN_INLINE void nn_forecast_aim(nn_forecast *s, nn_sample in, int first) {
    const int32_t more = in.more_r.count, skipped = s->model.delay - 1;
    const nn_real last = nn_scale_in(&s->y_scale, more ? in.more_r.values[more - 1] : in.r);
    s->trend = nn_trend_of(&s->wanted, last, first);

    nn_real aim = last, rise = s->trend;
    for (int32_t j = skipped < more ? skipped : more; j < skipped + s->horizon; j++) {
        if (j < more) {
            aim = nn_scale_in(&s->y_scale, j ? in.more_r.values[j - 1] : in.r);
        } else if (j == more) {
            aim = last;
        } else {
            aim += rise;
            rise = nn_flush(rise * NN_TREND_FADE);
        }
        if (j >= skipped) NN_ARRAY(s, aims)[j - skipped] = aim;
    }
}

/* Begins a sample. The plan is the last one, moved on by a sample. */
NN_INLINE void nn_forecast_sense(nn_forecast *s, nn_sample in) {
    const nn_real y = nn_scale_in(&s->y_scale, in.y);
    const int first = !s->started;
    if (NN_RARELY(first)) {
        nn_forecast_start(s, y);
    } else {
        nn_real *plan = nn_forecast_plan(s);
        nn_timeline_push(NN_ARRAY(s, us), s->model.past_inputs + s->horizon, plan[s->horizon - 1]);
        plan[-1] = nn_forecast_input(s, s->port.output);
        nn_forecast_observe(s, y);
    }
    for (int32_t j = 1 - s->model.delay; j < 0; j++) nn_forecast_ahead(s, j);
    nn_forecast_aim(s, in, first);
}

/* The limits as bounds on the plan. */
NN_INLINE void nn_forecast_bounds(const nn_forecast *s, nn_sample in, nn_real *low, nn_real *high) {
    *low = nn_scale_in(&s->u_scale, s->port.low - in.feedforward);
    *high = nn_scale_in(&s->u_scale, s->port.high - in.feedforward);
}

/* Ends a sample: gives the plan's first input in the user's units, with the feedforward. */
NN_INLINE nn_real nn_forecast_output(nn_forecast *s, nn_sample in) {
    const nn_real *plan = nn_forecast_plan(s), own = s->port.output - s->feedforward;
    s->feedforward = in.feedforward;
    return nn_scale_moved(&s->u_scale, own, plan[0] - plan[-1]) + in.feedforward;
}

/* The rest of a controller T that holds an nn_forecast named `forecast`. */
#define NN_FORECAST_FAMILY(T)                                     \
    static inline void T##_follow(T *s, nn_lane u) {              \
        nn_port_emit(&s->forecast.port, u);                       \
        s->forecast.tracked = 1, s->forecast.foreseen = 0;        \
    }                                                             \
    static inline void T##_refresh(T *s) {                        \
        nn_port_emit(&s->forecast.port, s->forecast.port.output); \
        s->forecast.foreseen = 0;                                 \
    }                                                             \
    static inline void T##_reset(T *s) { T##_clear(s); }

#endif
