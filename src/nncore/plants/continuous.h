/* Nonlinear plants with two states, held over each sample and integrated by classical Runge-Kutta.
 * Both states are outputs; the first is the one controlled.
 *
 *   pendulum  y'' = f + g u on a cart; p = [cart mass, pole mass m, half length l], M both masses:
 *             D = l (4/3 - m cos(y)^2 / M);  g = cos(y) / (M D)
 *             f = (9.8 sin(y) - m l y'^2 cos(y) sin(y) / M) / D
 *   bilinear  y'' = p_0 y y' + u
 *   maglev    y'' = -9.8 + (p_0 u |u| / y - p_1 y') / p_2, with p = [field, friction, mass]
 *   reactor   concentration c and temperature T under a coolant flow u, with p = [dilution rate D,
 *             feed c, feed T, coolant T, k0, activation temperature, heating, volume]:
 *             rate = k0 exp(-activation / T) c;  c' = D (feed c - c) - rate
 *             T' = D (feed T - T) + heating rate + u (1 - exp(-700 / u)) (coolant T - T) / volume
 */
#ifndef NN_PLANTS_CONTINUOUS_H
#define NN_PLANTS_CONTINUOUS_H

#include <math.h>

#include "../base/fields.h"

enum { NN_PENDULUM, NN_BILINEAR, NN_MAGLEV, NN_REACTOR };

/* The height at which the magnet lands, where its equation would otherwise divide by zero. */
#define NN_MAGLEV_FLOOR 0.05

#define NN_CONTINUOUS_FIELDS(X)         \
    X(SIZE, equation, 0, NN_REACTOR)    \
    X(OPTION, substeps, 1, 1, 10000)    \
    X(SETTING, dt, 1, NN_TINY, NN_HUGE) \
    X(TUPLE, parameters, SETTING, 8)    \
    X(TUPLE, y, STATE, 2)
NN_FIELDS(nn_continuous, NN_CONTINUOUS_FIELDS)

NN_INLINE int32_t nn_continuous_inputs(const nn_continuous *s) { return (void)s, 1; }
NN_INLINE int32_t nn_continuous_outputs(const nn_continuous *s) { return (void)s, 2; }
NN_INLINE const nn_lane *nn_continuous_output(const nn_continuous *s) { return s->y; }

static inline void nn_continuous_rates(const nn_continuous *s, const nn_real x[2], nn_real u,
                                       nn_real rates[2]) {
    const nn_real *p = s->parameters;
    rates[0] = x[1];
    if (s->equation == NN_PENDULUM) {
        const nn_real mass = p[0] + p[1], cosine = cos(x[0]), sine = sin(x[0]);
        rates[1] = (9.8 * sine + cosine * (u - p[1] * p[2] * x[1] * x[1] * sine) / mass) /
                   (p[2] * (4.0 / 3 - p[1] * cosine * cosine / mass));
    } else if (s->equation == NN_BILINEAR) {
        rates[1] = p[0] * x[0] * x[1] + u;
    } else if (s->equation == NN_MAGLEV) {
        rates[1] = -9.8 + (p[0] * u * fabs(u) / fmax(x[0], NN_MAGLEV_FLOOR) - p[1] * x[1]) / p[2];
    } else {
        const nn_real rate = p[4] * exp(-p[5] / x[1]) * x[0];
        const nn_real cooling = u > 0 ? u * (1 - exp(-700 / u)) / p[7] : 0;
        rates[0] = p[0] * (p[1] - x[0]) - rate;
        rates[1] = p[0] * (p[2] - x[1]) + p[6] * rate + cooling * (p[3] - x[1]);
    }
}

static inline void nn_continuous_advance(nn_continuous *s, const nn_lane *u) {
    static const nn_real reach[4] = {0, 0.5, 0.5, 1}, share[4] = {1, 2, 2, 1};
    const nn_real h = s->dt / s->substeps;
    for (int32_t substep = 0; substep < s->substeps; substep++) {
        nn_real rates[2] = {0, 0}, sum[2] = {0, 0};
        for (int stage = 0; stage < 4; stage++) {
            const nn_real x[2] = {s->y[0] + reach[stage] * h * rates[0],
                                  s->y[1] + reach[stage] * h * rates[1]};
            nn_continuous_rates(s, x, *u, rates);
            for (int i = 0; i < 2; i++) sum[i] += share[stage] * rates[i];
        }
        for (int i = 0; i < 2; i++) s->y[i] = nn_flush(s->y[i] + h / 6 * sum[i]);
        if (s->equation == NN_MAGLEV && s->y[0] < NN_MAGLEV_FLOOR)
            s->y[0] = NN_MAGLEV_FLOOR, s->y[1] = 0;
    }
}

NN_PLANT(nn_continuous)

#endif
