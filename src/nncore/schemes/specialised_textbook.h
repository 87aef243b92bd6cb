/* Specialised learning and the two multi-network schemes as printed. A network N is the controller:
 *
 *   aim(k+1) = pole aim(k) + command_gain r;   e = aim(k) - y(k)
 *   u(k) = N([r, y(k)..y(k-n+1), u(k-1)..u(k-m)])
 *
 * Each sample first steps N's parameters p by rate delta dN/dp, from the pass that gave u(k-1).
 * With "past" the inputs of that pass after the first, the teacher is one of
 *
 *   slope      delta = e J, with J a constant or else the second measurement
 *   forward    a model M([u(k-1), past]) learns y(k);  delta = e dM/du, before M's step
 *   inverse    a model V([y(k), past]) learns u(k-1);  delta = V([aim(k), past]) - V([y(k), past])
 *   copy       N itself learns as V does
 *
 * With n = 0 there is no lead: r drives aim(k), and u(k) = N([r, e, y(k)]). */
#ifndef NN_SCHEMES_SPECIALISED_TEXTBOOK_H
#define NN_SCHEMES_SPECIALISED_TEXTBOOK_H

#include "approximator.h"
#include "online.h"

enum { NN_BY_SLOPE, NN_BY_COPY, NN_BY_FORWARD_MODEL, NN_BY_INVERSE_MODEL };

#define NN_SPECIALISED_TEXTBOOK_FIELDS(X)                                                \
    X(PART, port, nn_port)                                                               \
    X(SIZE, teacher, 0, NN_BY_INVERSE_MODEL)                                             \
    X(SIZE, output_lags, 0, 256)                                                         \
    X(SIZE, input_lags, 0, 256)                                                          \
    X(LAYOUT, remembered, s->output_lags ? s->output_lags + s->input_lags : 2)           \
    X(PART, network, nn_approximator)                                                    \
    X(PARTS, model, nn_approximator, s->teacher >= NN_BY_FORWARD_MODEL)                  \
    X(SETTING, slope, 1, -NN_HUGE, NN_HUGE)                                              \
    X(SETTING, pole, 0, 0, 1 - NN_EPSILON)                                               \
    X(SETTING, command_gain, 1, -NN_HUGE, NN_HUGE)                                       \
    X(STATE, started, 0)                                                                 \
    X(STATE, aim, 0)                                                                     \
    X(STATE, applied, s->port.output)                                                    \
    X(ARRAY, past, STATE, s->remembered)                                                 \
    X(REQUIRE, nn_approximator_inputs(&s->network) == s->remembered + 1,                 \
      "the network takes the setpoint and the past values")                              \
    X(REQUIRE,                                                                           \
      s->teacher < NN_BY_FORWARD_MODEL ||                                                \
          nn_approximator_inputs(NN_AT(nn_approximator, s, model)) == s->remembered + 1, \
      "the model has as many inputs as the network")
NN_FIELDS(nn_specialised_textbook, NN_SPECIALISED_TEXTBOOK_FIELDS)

NN_INLINE void nn_shift_in(nn_real *values, int32_t count, nn_real newest) {
    for (int32_t i = 0; i < count; i++) {
        const nn_real older = values[i];
        values[i] = newest;
        newest = older;
    }
}

NN_INLINE nn_real nn_specialised_textbook_delta(nn_specialised_textbook *s, nn_sample in) {
    const nn_real *past = NN_ARRAY(s, past), e = s->aim - in.y;
    if (s->teacher == NN_BY_SLOPE) return e * (in.more_y.count ? in.more_y.values[0] : s->slope);
    if (s->teacher == NN_BY_COPY) return s->applied - nn_approximator_at(&s->network, in.y, past);

    nn_approximator *model = NN_AT(nn_approximator, s, model);
    nn_real miss, delta;
    if (s->teacher == NN_BY_FORWARD_MODEL) {
        miss = in.y - nn_approximator_at(model, s->applied, past);
        delta = e * nn_approximator_slope(model);
    } else {
        const nn_real needed = nn_approximator_at(model, s->aim, past);
        const nn_real explained = nn_approximator_at(model, in.y, past);
        miss = s->applied - explained;
        delta = needed - explained;
    }
    nn_approximator_descend(model, nn_flush(nn_bounded(miss)), s->teacher == NN_BY_FORWARD_MODEL);
    return delta;
}

NN_INLINE nn_real nn_specialised_textbook_update(nn_specialised_textbook *s, nn_sample in) {
    nn_real *past = NN_ARRAY(s, past);
    const nn_real aim = nn_flush(nn_bounded(s->pole * s->aim + s->command_gain * in.r));
    if (!s->output_lags) s->aim = aim;
    if (s->started > 0 && s->port.learning > 0)
        nn_approximator_descend(&s->network,
                                nn_flush(nn_bounded(nn_specialised_textbook_delta(s, in))), 0);
    s->started = 1;
    s->aim = aim;
    if (s->output_lags) {
        nn_shift_in(past, s->output_lags, nn_flush(in.y));
        nn_shift_in(past + s->output_lags, s->input_lags, s->applied);
    } else {
        past[0] = nn_flush(nn_bounded(aim - in.y));
        past[1] = nn_flush(in.y);
    }
    const nn_real u = nn_approximator_at(&s->network, nn_flush(in.r), past);
    return s->applied = nn_port_emit(&s->port, u + in.feedforward);
}

static inline void nn_specialised_textbook_follow(nn_specialised_textbook *s, nn_real u) {
    nn_port_emit(&s->port, s->applied = u);
}

static inline void nn_specialised_textbook_forget(nn_specialised_textbook *s) {
    nn_approximator_forget(&s->network);
    if (s->teacher >= NN_BY_FORWARD_MODEL) nn_approximator_forget(NN_AT(nn_approximator, s, model));
}

NN_SCHEME(nn_specialised_textbook, port)
NN_CONTROLLER(nn_specialised_textbook, port)

#endif
