/* The single-neuron PID as the textbooks print it. The weights learn by a rule of neuron_rules.h,
 * then
 *
 *   u(k) = u(k-1) + K w.x(k) / (|w_P| + |w_I| + |w_D|)
 *
 * The unnormalised form has no divisor. A `slope` of 0 has the squared-error rule estimate
 * sgn(J) = sgn(y(k) - y(k-1)) sgn(u(k-1) - u(k-2)). */
#ifndef NN_PID_NEURON_TEXTBOOK_H
#define NN_PID_NEURON_TEXTBOOK_H

#include "neuron_rules.h"

#define NN_NEURON_TEXTBOOK_FIELDS(X)          \
    X(PART, loop, nn_increment)               \
    X(PART, learner, nn_neuron_rule)          \
    X(OPTION, normalise, 1, 0, 1)             \
    X(SETTING, gain, 0.12, -NN_HUGE, NN_HUGE) \
    X(SETTING, slope, 1, -1, 1)               \
    X(TUPLE, start_weights, SETTING, 3)       \
    X(TUPLE, weights, STATE, 3)               \
    X(STATE, last_y, 0)                       \
    X(STATE, earlier_u, 0)
NN_FIELDS(nn_neuron_textbook, NN_NEURON_TEXTBOOK_FIELDS)

NN_INLINE nn_lane nn_neuron_textbook_update(nn_neuron_textbook *s, nn_sample in) {
    nn_neuron_cause cause = {nn_flush(in.r - in.y), s->loop.port.output, s->slope, s->gain};
    if (NN_RARELY(s->learner.rule == NN_RULE_SQUARED_ERROR)) {
        const nn_lane seen = nn_sign(in.y - s->last_y) * nn_sign(cause.u - s->earlier_u);
        cause.slope = nn_select(s->slope == 0, seen, s->slope);
        s->last_y = in.y;
        s->earlier_u = cause.u;
    }

    nn_lane w[3];
    nn_neuron_rule_change(&s->learner, s->weights, s->loop.x, cause, w);
    NN_UNROLL
    for (int i = 0; i < 3; i++) w[i] += s->weights[i];

    /* One test covers the rare cases: frozen, overflowing, fading away, or leaking. */
    nn_lane sum = nn_abs_sum(w);
    const nn_lane learning = s->loop.port.learning, leak = s->learner.leak;
    const nn_lane most = nn_select(leak > 0, 0, learning * NN_HUGE);
    if (NN_RARELY(!nn_all((sum <= most) & (sum >= NN_TINY)))) {
        const nn_mask moves = (learning > 0) & (sum <= NN_HUGE);
        NN_UNROLL
        for (int i = 0; i < 3; i++)
            w[i] = nn_select(moves, nn_flush(w[i] - leak * s->weights[i]), s->weights[i]);
        sum = nn_max(nn_abs_sum(w), NN_TINY);
    }
    NN_UNROLL
    for (int i = 0; i < 3; i++) s->weights[i] = w[i];

    nn_increment_shift(s->loop.x, cause.e);
    const nn_lane scale = s->normalise ? s->gain / sum : s->gain;
    return nn_increment_act(&s->loop, scale * nn_dot3(w, s->loop.x), in);
}

static inline void nn_neuron_textbook_forget(nn_neuron_textbook *s) {
    for (int i = 0; i < 3; i++) s->weights[i] = s->start_weights[i];
}

#define NN_NEURON_TEXTBOOK_VERBS(X, A) X(ACTION, nn_neuron_textbook_forget, )

NN_TEXTBOOK_FAMILY(nn_neuron_textbook)
NN_CONTROLLER(nn_neuron_textbook, loop.port)
NN_VERBS(nn_neuron_textbook, NN_NEURON_TEXTBOOK_VERBS)
NN_BANK(nn_neuron_textbook)

#endif
