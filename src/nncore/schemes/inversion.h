/* Control by inverting the model of forecast.h: NARMA-L2, and direct inverse control from data.
 *
 * Both choose the u that, held for m = `horizon` samples, brings y(k+D-1+m) to a target. With f
 * that output if u stays as it is, which the model's network gives from past values, and w the
 * aims,
 *
 *   target = w(k+D-1+m) - remainder (w(k+D-1) - y(k+D-1))
 *   NARMA-L2         y = f + g (u(k) - u(k-1)),  g = direction exp(N(past)),  solved for u(k)
 *   direct inverse   u(k) = u(k-1) + (target - f) direction exp(-N(past, target - f))
 *
 * Written about u(k-1), the law rests only where f = target, however roughly N was fitted; and
 * through the exponential it never divides by zero or pushes the wrong way. A move that the model
 * shows to overshoot is shortened. m is 1 unless that would make u ring. */
#ifndef NN_SCHEMES_INVERSION_H
#define NN_SCHEMES_INVERSION_H

#include "forecast.h"

#define NN_CLOSE_ENOUGH NN_R(0.1)
#define NN_SHORTENINGS 5

/* N takes z with u(k-1) in place of u(k), then for a direct inverse gap / (usual_gap + |gap|),
 * where gap = target - f. Its output is held between least and most, the range that it was fitted
 * over. */
#define NN_INVERSION_FIELDS(X)                                                  \
    X(PART, forecast, nn_forecast)                                              \
    X(PART, slope, nn_mlp)                                                      \
    X(SETTING, direction, 1, -1, 1)                                             \
    X(SETTING, least, 0, -30, 30)                                               \
    X(SETTING, most, 0, -30, 30)                                                \
    X(SETTING, usual_gap, 1, NN_TINY, NN_HUGE)                                  \
    X(SETTING, remainder, 0, 0, 1 - NN_EPSILON)                                 \
    X(REQUIRE, (uint32_t)(s->slope.inputs - s->forecast.model.regressors) <= 1, \
      "the slope network takes the regressors, and perhaps the gap")
NN_FIELDS(nn_inversion, NN_INVERSION_FIELDS)

/* The output at the end of the horizon, with u held throughout. */
NN_INLINE nn_real nn_inversion_held(nn_forecast *forecast, nn_real u) {
    nn_real y = 0;
    for (int32_t j = 0; j < forecast->horizon; j++) {
        nn_forecast_plan(forecast)[j] = u;
        y = nn_forecast_ahead(forecast, j);
    }
    return y;
}

/* The plan overshoots the target by `miss`, and the last input falls short by `gap`. This closes in
 * on the input between them by false position, halving the miss of an end that stays (the Illinois
 * rule). */
NN_KERNEL void nn_inversion_shorten(nn_forecast *forecast, nn_real target, nn_real gap,
                                    nn_real miss) {
    nn_real other = nn_forecast_plan(forecast)[-1], other_miss = -gap,
            u = nn_forecast_plan(forecast)[0];
    for (int pass = 0; pass < NN_SHORTENINGS && nn_abs(miss) > NN_CLOSE_ENOUGH * nn_abs(gap);
         pass++) {
        const nn_real next = u + (other - u) * (miss / (miss - other_miss));
        const nn_real next_miss = nn_inversion_held(forecast, next) - target;
        if ((next_miss > 0) == (miss > 0)) {
            other_miss /= 2;
        } else {
            other = u, other_miss = miss;
        }
        u = next, miss = next_miss;
    }
}

/* Ends a sample that nn_forecast_sense began: the output that brings y to `target`. */
NN_INLINE nn_lane nn_inversion_reach(nn_inversion *s, nn_sample in, nn_real target) {
    nn_forecast *forecast = &s->forecast;
    const nn_narx *model = &forecast->model;
    nn_real *plan = nn_forecast_plan(forecast), low, high;
    const nn_real *y = nn_forecast_outcome(forecast) - 1, last = plan[-1];
    const nn_real free = nn_inversion_held(forecast, last), gap = target - free;

    nn_real *input = NN_ARRAY(&s->slope, input);
    for (int32_t i = 0; i < model->regressors; i++) input[i] = nn_narx_regressor(model, y, plan, i);
    if (s->slope.inputs > model->regressors)
        input[model->regressors] = gap / (s->usual_gap + nn_abs(gap));
    const nn_real per_gap =
        s->direction * nn_exp(-nn_clamp(*nn_mlp_run(&s->slope), s->least, s->most));

    nn_forecast_bounds(forecast, in, &low, &high);
    const nn_real u = nn_clamp(last + per_gap * gap, low, high),
                  miss = nn_inversion_held(forecast, u) - target;
    if (NN_RARELY(miss * gap > NN_CLOSE_ENOUGH * gap * gap) && last >= low && last <= high)
        nn_inversion_shorten(forecast, target, gap, miss);
    forecast->foreseen = 1;
    return nn_port_emit(&forecast->port, nn_forecast_output(forecast, in));
}

NN_INLINE nn_lane nn_inversion_update(nn_inversion *s, nn_sample in) {
    nn_forecast *forecast = &s->forecast;
    nn_forecast_sense(forecast, in);
    const nn_real *aims = NN_ARRAY(forecast, aims);
    const nn_real behind = aims[0] - forecast->trend - nn_forecast_outcome(forecast)[-1];
    return nn_inversion_reach(s, in, aims[forecast->horizon - 1] - s->remainder * behind);
}

NN_FORECAST_FAMILY(nn_inversion)
NN_CONTROLLER(nn_inversion, forecast.port)

#endif
