/* The BP-network PID as the textbooks print it. The network of gain_network.h gives the gains:
 *
 *   z = [r(k), y(k), e(k), 1], or other signals;   u(k) = u(k-1) + G.x(k)
 *
 * Before it acts, it learns from the pass of k-1, with the error e(k) J x(k-1) at G and
 * J = sgn(y(k) - y(k-1)) sgn(u(k-1) - u(k-2)). `input_scale` multiplies every signal but the 1. */
#ifndef NN_PID_BP_TEXTBOOK_H
#define NN_PID_BP_TEXTBOOK_H

#include "gain_network.h"
#include "increment.h"

#define NN_BP_TEXTBOOK_FIELDS(X)                  \
    X(PART, loop, nn_increment)                   \
    X(PART, network, nn_gain_network)             \
    X(SETTING, rate, 0.25, 0, NN_HUGE)            \
    X(SETTING, momentum, 0.05, 0, 1 - NN_EPSILON) \
    X(SETTING, input_scale, 1, NN_TINY, NN_HUGE)  \
    X(TUPLE, gains, STATE, 3)                     \
    X(STATE, last_r, 0)                           \
    X(STATE, last_y, 0)                           \
    X(STATE, earlier_u, 0)                        \
    X(REQUIRE, s->network.has_momentum, "the network keeps its steps")
NN_FIELDS(nn_bp_textbook, NN_BP_TEXTBOOK_FIELDS)

/* Pairs `error`, which is e J, with the stored pass and the stored x. */
NN_INLINE void nn_bp_textbook_learn(nn_bp_textbook *s, nn_lane error) {
    const nn_lane *x = s->loop.x, push = s->rate * error;
    const nn_mask moves = (s->loop.port.learning > 0) & nn_in_range(push * nn_abs_sum(x));
    const nn_lane kept = nn_select(moves, nn_flush(push), 0);
    const nn_lane pushes[3] = {kept * x[NN_P], kept * x[NN_I], kept * x[NN_D]};
    nn_gain_network_step(&s->network, pushes, nn_select(moves, s->momentum, 0), NN_HUGE, 1);
}

NN_INLINE nn_lane nn_bp_textbook_act(nn_bp_textbook *s, nn_sample in) {
    const nn_lane r = nn_flush(in.r), y = nn_flush(in.y), e = r - y, u = s->loop.port.output;
    const nn_lane scale = s->input_scale;
    const nn_lane signals[NN_NET_INPUTS] = {
        scale * r, scale * y,         scale * e,         nn_each(1),
        scale * u, scale * s->last_r, scale * s->last_y, scale * s->loop.x[NN_I]};
    const nn_lane *outputs = nn_gain_network_run(&s->network, signals);
    NN_UNROLL
    for (int i = 0; i < 3; i++) s->gains[i] = nn_clamp(NN_R(0.5) + NN_R(0.5) * outputs[i], 0, 1);
    s->last_r = r;
    s->last_y = y;
    s->earlier_u = u;
    nn_increment_shift(s->loop.x, e);
    return nn_increment_act(&s->loop, nn_dot3(s->gains, s->loop.x), in);
}

NN_INLINE nn_lane nn_bp_textbook_update(nn_bp_textbook *s, nn_sample in) {
    const nn_lane slope = nn_sign(in.y - s->last_y) * nn_sign(s->loop.port.output - s->earlier_u);
    nn_bp_textbook_learn(s, (in.r - in.y) * slope);
    return nn_bp_textbook_act(s, in);
}

static inline void nn_bp_textbook_forget(nn_bp_textbook *s) {
    nn_gain_network_unlearn(&s->network);
}

#define NN_BP_TEXTBOOK_VERBS(X, A) X(ACTION, nn_bp_textbook_forget, )

NN_TEXTBOOK_FAMILY(nn_bp_textbook)
NN_CONTROLLER(nn_bp_textbook, loop.port)
NN_VERBS(nn_bp_textbook, NN_BP_TEXTBOOK_VERBS)
NN_BANK(nn_bp_textbook)

#endif
