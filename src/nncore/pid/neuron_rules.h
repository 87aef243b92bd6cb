/* How a single neuron's three weights learn:  w_i = (1 - leak) w_i + rate_i z_i,  with
 *
 *   Hebb             z_i = u(k-1) x_i(k-1)
 *   Delta            z_i = e(k) x_i(k-1)
 *   supervised Hebb  z_i = e(k) u(k-1) x_i(k-1)
 *   improved         z_i = e(k) u(k-1) (e(k) + x_P(k))
 *   squared error    z_i = K e(k) sgn(J) x_i(k-1)
 *   quadratic cost   z_i = K (P b0 e(k) - Q K w.x(k-1)) x_i(k-1) */
#ifndef NN_PID_NEURON_RULES_H
#define NN_PID_NEURON_RULES_H

#include "increment.h"

enum {
    NN_RULE_HEBB,
    NN_RULE_DELTA,
    NN_RULE_SUPERVISED_HEBB,
    NN_RULE_IMPROVED,
    NN_RULE_SQUARED_ERROR,
    NN_RULE_QUADRATIC
};

/* error_cost is P, effort_cost Q, and first_response b0. */
#define NN_NEURON_RULE_FIELDS(X)                                   \
    X(OPTION, rule, NN_RULE_SUPERVISED_HEBB, 0, NN_RULE_QUADRATIC) \
    X(TUPLE, rates, SETTING, 3)                                    \
    X(SETTING, leak, 0, 0, 1 - NN_EPSILON)                         \
    X(SETTING, error_cost, 1, 0, NN_HUGE)                          \
    X(SETTING, effort_cost, 0, 0, NN_HUGE)                         \
    X(SETTING, first_response, 1, -NN_HUGE, NN_HUGE)
NN_FIELDS(nn_neuron_rule, NN_NEURON_RULE_FIELDS)

/* What a rule pairs with x(k-1): e(k), u(k-1), sgn(J) and K. */
typedef struct {
    nn_lane e, u, slope, gain;
} nn_neuron_cause;

/* change_i = rate_i z_i */
NN_INLINE void nn_neuron_rule_change(const nn_neuron_rule *s, const nn_lane w[3],
                                     const nn_lane x[3], nn_neuron_cause by, nn_lane change[3]) {
    nn_lane common, inputs[3] = {x[0], x[1], x[2]};
    if (!NN_RARELY(s->rule != NN_RULE_SUPERVISED_HEBB)) {
        common = by.e * by.u;
    } else if (s->rule == NN_RULE_DELTA) {
        common = by.e;
    } else if (s->rule == NN_RULE_HEBB) {
        common = by.u;
    } else if (s->rule == NN_RULE_SQUARED_ERROR) {
        common = by.gain * by.e * by.slope;
    } else if (s->rule == NN_RULE_QUADRATIC) {
        common = by.gain * (s->error_cost * s->first_response * by.e -
                            s->effort_cost * by.gain * nn_dot3(w, x));
    } else {
        common = by.e * by.u * (2 * by.e - x[NN_I]);
        inputs[0] = inputs[1] = inputs[2] = nn_each(1);
    }
    NN_UNROLL
    for (int i = 0; i < 3; i++) change[i] = s->rates[i] * inputs[i] * common;
}

#endif
