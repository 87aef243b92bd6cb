/* The nonlinear difference equations that the textbooks try their laws on.
 * y[i] is y(k-1-i) and u[i] is u(k-1-i); each case gives y(k). */
#ifndef NN_PLANTS_EXAMPLES_H
#define NN_PLANTS_EXAMPLES_H

#include <math.h>

#include "../base/fields.h"

enum {
    NN_TIME_VARYING,
    NN_CUBIC,
    NN_DELAYED_CUBIC,
    NN_RATIONAL,
    NN_SINE,
    NN_THIRD_ORDER,
    NN_TWO_LOOP
};

/* The two-loop example has its outputs in y[0] and y[1], and its second input in other_u. */
#define NN_EXAMPLE_FIELDS(X)          \
    X(SIZE, equation, 0, NN_TWO_LOOP) \
    X(STATE, k, 1)                    \
    X(TUPLE, y, STATE, 3)             \
    X(TUPLE, u, STATE, 3)             \
    X(TUPLE, other_u, STATE, 3)
NN_FIELDS(nn_example, NN_EXAMPLE_FIELDS)

NN_INLINE int32_t nn_example_inputs(const nn_example *s) {
    return s->equation == NN_TWO_LOOP ? 2 : 1;
}
NN_INLINE int32_t nn_example_outputs(const nn_example *s) { return nn_example_inputs(s); }
NN_INLINE const nn_lane *nn_example_output(const nn_example *s) { return s->y; }

NN_INLINE void nn_example_push(nn_real past[3], nn_real value) {
    past[2] = past[1];
    past[1] = past[0];
    past[0] = value;
}

NN_INLINE nn_real nn_cube(nn_real x) { return x * x * x; }

NN_INLINE nn_real nn_example_next(const nn_example *s) {
    const nn_real *y = s->y, *u = s->u;
    const nn_real damping = 1 + y[0] * y[0];
    switch (s->equation) {
    case NN_TIME_VARYING:
        /* After 400 samples the exponential is below rounding. */
        return 1.2 * (s->k < 400 ? 1 - 0.8 * exp(-0.1 * s->k) : 1) * y[0] / damping + u[0];
    case NN_CUBIC:
        return nn_cube(u[0]) + y[0] / damping;
    case NN_DELAYED_CUBIC:
        return nn_cube(u[1]) + nn_cube(u[2]) +
               (0.8 + nn_cube(y[0])) / (damping + y[1] * nn_cube(y[1]));
    case NN_RATIONAL:
        return (-0.1 * y[0] + u[0]) / damping;
    case NN_SINE:
        return 0.8 * sin(y[0]) + 15 * u[0];
    default:
        return (y[0] * y[1] * y[2] * u[1] * (y[2] - 1) + u[0]) / (1 + y[1] * y[1] + y[2] * y[2]);
    }
}

NN_INLINE void nn_example_advance(nn_example *s, const nn_lane *u) {
    nn_real *y = s->y;
    s->k += 1;
    nn_example_push(s->u, u[0]);
    if (s->equation == NN_TWO_LOOP) {
        nn_example_push(s->other_u, u[1]);
        y[0] = nn_flush((0.8 * y[0] + s->u[1] + 0.2 * s->other_u[2]) / ((1 + y[0]) * (1 + y[0])));
        y[1] = nn_flush((0.9 * y[1] + 0.3 * s->u[2] + s->other_u[1]) / ((1 + y[1]) * (1 + y[1])));
    } else {
        nn_example_push(y, nn_flush(nn_example_next(s)));
    }
}

NN_PLANT(nn_example)

#endif
