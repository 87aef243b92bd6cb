/* Receding-horizon control on the model of forecast.h. Each sample it minimises, on standardised
 * signals,
 *
 *   J = sum_(j < horizon) (aim_j - y(k+D+j))^2 + move_weight sum_(j < moves) (u(k+j) - u(k+j-1))^2
 *
 * within the limits on u and its rate, with u held after the last move, and applies u(k).
 *
 * Gauss-Newton starts from the last plan. An iteration runs the model along a trial plan, then
 * either keeps it and solves the programme of moves.h about it, or goes back part of the way. The
 * plan is always feasible and never worse than the warm start, so `iterations` caps the time of a
 * step at no risk. One constant plan is tried too, at another level each sample, so that no local
 * minimum holds for long. */
#ifndef NN_SCHEMES_PREDICTIVE_H
#define NN_SCHEMES_PREDICTIVE_H

#include "forecast.h"
#include "moves.h"

#define NN_PROBE_LEVELS 9
/* The search ends when no input of the plan would change by more than this. */
#define NN_PLAN_TOLERANCE NN_R(1e-3)

/* A rate_limit of 0 is none. Row j of `effects` is d y(k+D+j) / d plan. */
#define NN_PREDICTIVE_FIELDS(X)                                         \
    X(PART, forecast, nn_forecast)                                      \
    X(PART, moves, nn_moves)                                            \
    X(OPTION, iterations, 6, 1, 1000)                                   \
    X(SETTING, move_weight, 0.01, 1e-9, 1e9)                            \
    X(SETTING, rate_limit, 0, 0, NN_HUGE)                               \
    X(INDEX, probe, NN_PROBE_LEVELS)                                    \
    X(STATE, iterations_used, 0)                                        \
    X(MATRIX, effects, SCRATCH, s->forecast.horizon, s->moves.count, 1) \
    X(REQUIRE, s->moves.count <= s->forecast.horizon, "the moves lie within the horizon")
NN_FIELDS(nn_predictive, NN_PREDICTIVE_FIELDS)

/* Row j of `effects`, by the chain rule, just after the model has predicted that output. */
NN_INLINE void nn_predictive_differentiate(nn_predictive *s, int32_t j) {
    nn_forecast *forecast = &s->forecast;
    nn_narx *model = &forecast->model;
    const int32_t last = s->moves.count - 1, length = NN_VECTORS(s->moves.count);
    nn_real slopes[2 * NN_MOST_LAGS];
    nn_narx_slopes(model, nn_forecast_outcome(forecast) + j - 1, nn_forecast_plan(forecast) + j,
                   slopes);
    nn_vec *row = NN_VECS(s, effects) + j * length;
    for (int32_t v = 0; v < length; v++) {
        const nn_vec move = nn_vec_positions() + NN_R(v * NN_UNITS);
        nn_vec sum = nn_splat(NN_R(0));
        for (int32_t i = 0; i < model->output_lags && i < j; i++)
            sum += slopes[i] * row[v - (i + 1) * length];
        for (int32_t i = 0; i < model->input_lags && i <= j; i++)
            sum += nn_vec_select(move == NN_R(j - i < last ? j - i : last),
                                 slopes[model->output_lags + i], 0);
        row[v] = nn_vec_flush(nn_vec_clamp(sum, -NN_FAR * NN_FAR, NN_FAR * NN_FAR));
    }
}

/* Brings the plan within the limits, and gives its cost J. */
NN_KERNEL nn_real nn_predictive_try(nn_predictive *s, nn_move_limits limits, int with_effects) {
    nn_forecast *forecast = &s->forecast;
    nn_real *plan = nn_forecast_plan(forecast), cost = 0;
    nn_moves_confine(plan, s->moves.count, limits);
    for (int32_t j = 0; j < forecast->horizon; j++) {
        if (j >= s->moves.count) plan[j] = plan[j - 1];
        const nn_real error = NN_ARRAY(forecast, aims)[j] - nn_forecast_ahead(forecast, j);
        const nn_real move = plan[j] - plan[j - 1];
        cost += error * error + s->move_weight * move * move;
        if (with_effects) nn_predictive_differentiate(s, j);
    }
    return cost;
}

/* The Gauss-Newton model of J / 2 about the plan last tried. */
NN_KERNEL void nn_predictive_linearise(nn_predictive *s) {
    nn_forecast *forecast = &s->forecast;
    nn_moves *moves = &s->moves;
    const int32_t count = moves->count, length = NN_VECTORS(count);
    const nn_real *plan = nn_forecast_plan(forecast), weight = s->move_weight;
    nn_vec *curvature = NN_VECS(moves, curvature), *pull = NN_VECS(moves, pull);
    for (int32_t v = 0; v < count * length; v++) curvature[v] = nn_splat(NN_R(0));
    for (int32_t v = 0; v < length; v++) pull[v] = nn_splat(NN_R(0));
    for (int32_t j = 0; j < forecast->horizon; j++) {
        const nn_vec *row = NN_VECS(s, effects) + j * length;
        const nn_real error = NN_ARRAY(forecast, aims)[j] - nn_forecast_outcome(forecast)[j];
        nn_step_lines(curvature, NULL, (const nn_real *)row, row, j < count ? j + 1 : count, length,
                      1, 0);
        for (int32_t v = 0; v < length; v++) pull[v] += error * row[v];
    }
    for (int32_t i = 0; i < count; i++) {
        const nn_real back = weight * (plan[i] - plan[i - 1]);
        nn_moves_row(moves, i)[i] += weight;
        NN_ARRAY(moves, pull)[i] -= back;
        if (i == 0) continue;
        nn_moves_row(moves, i - 1)[i - 1] += weight;
        nn_moves_row(moves, i - 1)[i] -= weight;
        nn_moves_row(moves, i)[i - 1] -= weight;
        NN_ARRAY(moves, pull)[i - 1] += back;
    }
}

NN_INLINE void nn_plan_copy(nn_real *to, const nn_real *from, int32_t count) {
    for (int32_t i = 0; i < count; i++) to[i] = from[i];
}

/* Leaves the better of the warm start and this sample's constant plan tried, and gives its cost. */
static inline nn_real nn_predictive_begin(nn_predictive *s, nn_move_limits limits) {
    const nn_narx *model = &s->forecast.model;
    nn_real *plan = nn_forecast_plan(&s->forecast), warm[NN_MOST_MOVES], constant[NN_MOST_MOVES];
    const int32_t count = s->moves.count;
    s->probe = (s->probe + 1) % NN_PROBE_LEVELS;
    const nn_real share = NN_R(2 * s->probe + 1) / NN_PROBE_LEVELS - 1;
    nn_plan_copy(warm, plan, count);
    nn_timeline_fill(plan, count,
                     NN_ARRAY(model, middle)[model->output_lags] +
                         share * NN_ARRAY(model, reach)[model->output_lags]);
    const nn_real rival = nn_predictive_try(s, limits, 0);
    nn_plan_copy(constant, plan, count);
    nn_plan_copy(plan, warm, count);
    const nn_real cost = nn_predictive_try(s, limits, 1);
    if (!(rival < cost)) return cost;
    nn_plan_copy(plan, constant, count);
    return nn_predictive_try(s, limits, 1);
}

NN_KERNEL void nn_predictive_optimise(nn_predictive *s, nn_move_limits limits) {
    const int32_t count = s->moves.count;
    nn_real *plan = nn_forecast_plan(&s->forecast), best[NN_MOST_MOVES];
    nn_real least = nn_predictive_begin(s, limits);
    int improved = 1;
    for (int32_t iteration = 1; iteration <= s->iterations; iteration++) {
        s->iterations_used = NN_R(iteration);
        if (improved) {
            nn_plan_copy(best, plan, count);
            nn_predictive_linearise(s);
            nn_moves_solve(&s->moves, plan, limits);
        } else {
            for (int32_t i = 0; i < count; i++) plan[i] = best[i] + NN_R(0.3) * (plan[i] - best[i]);
        }
        int small = 1;
        for (int32_t i = 0; i < count; i++) small &= nn_abs(plan[i] - best[i]) < NN_PLAN_TOLERANCE;
        /* So short a step needs no trial, and leaving it out would leave an offset. */
        if (small && improved) return;
        if (small) break;
        const nn_real cost = nn_predictive_try(s, limits, 1);
        if ((improved = cost < least)) least = cost;
    }
    if (!improved) nn_plan_copy(plan, best, count);
}

NN_INLINE nn_lane nn_predictive_update(nn_predictive *s, nn_sample in) {
    nn_forecast *forecast = &s->forecast;
    nn_forecast_sense(forecast, in);
    const nn_real most = s->rate_limit > 0 ? s->rate_limit * in.dt : NN_HUGE,
                  last = forecast->port.output;
    nn_move_limits limits = {0, 0, nn_min(most / forecast->u_scale.spread, 2 * NN_FAR)};
    nn_forecast_bounds(forecast, in, &limits.low, &limits.high);
    nn_predictive_optimise(s, limits);
    nn_real *plan = nn_forecast_plan(forecast);
    nn_timeline_fill(plan + s->moves.count, forecast->horizon - s->moves.count,
                     plan[s->moves.count - 1]);
    return nn_port_emit(&forecast->port,
                        nn_clamp(nn_forecast_output(forecast, in), last - most, last + most));
}

NN_FORECAST_FAMILY(nn_predictive)
NN_CONTROLLER(nn_predictive, forecast.port)

#endif
