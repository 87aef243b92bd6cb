/* Feedback-error learning as printed. It acts, then learns:
 *
 *   u_fb = kp e(k) + kd (e(k) - e(k-1)) / dt;   u_n = N(r(k));   u = u_fb + u_n, within the limits
 *   step N's parameters p by rate (u - u_n) dN/dp */
#ifndef NN_SCHEMES_FEEDBACK_ERROR_TEXTBOOK_H
#define NN_SCHEMES_FEEDBACK_ERROR_TEXTBOOK_H

#include "approximator.h"
#include "online.h"

#define NN_FEEDBACK_ERROR_TEXTBOOK_FIELDS(X) \
    X(PART, port, nn_port)                   \
    X(PART, network, nn_approximator)        \
    X(SETTING, kp, 0, -NN_HUGE, NN_HUGE)     \
    X(SETTING, kd, 0, -NN_HUGE, NN_HUGE)     \
    X(STATE, e, 0)                           \
    X(STATE, learnt, 0)                      \
    X(REQUIRE, nn_approximator_inputs(&s->network) == 1, "the network has one input")
NN_FIELDS(nn_feedback_error_textbook, NN_FEEDBACK_ERROR_TEXTBOOK_FIELDS)

NN_INLINE nn_real nn_feedback_error_textbook_update(nn_feedback_error_textbook *s, nn_sample in) {
    const nn_real e = nn_flush(in.r - in.y);
    const nn_real feedback = s->kp * e + (in.dt > 0 ? s->kd * (e - s->e) / in.dt : 0);
    s->e = e;
    nn_approximator_input(&s->network)[0] = nn_flush(in.r);
    s->learnt = nn_bounded(nn_approximator_run(&s->network));
    const nn_real u = nn_port_emit(&s->port, feedback + s->learnt + in.feedforward);
    if (s->port.learning > 0)
        nn_approximator_descend(&s->network, nn_flush(u - s->learnt - in.feedforward), 0);
    return u;
}

static inline void nn_feedback_error_textbook_follow(nn_feedback_error_textbook *s, nn_real u) {
    nn_port_emit(&s->port, u);
}

static inline void nn_feedback_error_textbook_forget(nn_feedback_error_textbook *s) {
    nn_approximator_forget(&s->network);
}

NN_SCHEME(nn_feedback_error_textbook, port)
NN_CONTROLLER(nn_feedback_error_textbook, port)

#endif
