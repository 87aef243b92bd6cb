/* The figures of a closed-loop run, kept as it goes so that nothing need be recorded.
 * Overshoot and settling refer to the last change of the setpoint. */
#ifndef NN_SIMULATION_SCORE_H
#define NN_SIMULATION_SCORE_H

#include "../pid/loop.h"

#define NN_SETTLING_BAND NN_R(0.02)

/* `setpoint` starts at the plant's first output, and `step` is the size of its last change. Since
 * then the error has been between least_error and most_error, and outside the band at `unsettled`.
 */
#define NN_TALLY_FIELDS(X)      \
    X(STATE, absolute_error, 0) \
    X(STATE, effort, 0)         \
    X(STATE, last_u, 0)         \
    X(STATE, setpoint, 0)       \
    X(STATE, step, 0)           \
    X(STATE, stepped, 0)        \
    X(STATE, least_error, 0)    \
    X(STATE, most_error, 0)     \
    X(STATE, unsettled, -1)
NN_FIELDS(nn_tally, NN_TALLY_FIELDS)

NN_INLINE void nn_tally_aim(nn_tally *s, nn_lane k, nn_lane r) {
    const nn_mask changed = r != s->setpoint;
    if (NN_RARELY(nn_any(changed))) {
        s->step = nn_select(changed, r - s->setpoint, s->step);
        s->stepped = nn_select(changed, k, s->stepped);
        s->least_error = nn_select(changed, 0, s->least_error);
        s->most_error = nn_select(changed, 0, s->most_error);
        s->setpoint = r;
    }
}

NN_INLINE void nn_tally_add(nn_tally *s, nn_lane k, nn_lane y, nn_lane u) {
    const nn_lane e = s->setpoint - y;
    s->absolute_error += nn_abs(e);
    s->least_error = nn_min(e, s->least_error);
    s->most_error = nn_max(e, s->most_error);
    s->unsettled = nn_select(nn_abs(e) <= NN_SETTLING_BAND * nn_abs(s->step), s->unsettled, k);
    s->effort += nn_abs(u - s->last_u);
    s->last_u = u;
}

/* The same for a sample of any kind. With a `wrap`, y is an angle, and errors take the short way. */
NN_INLINE void nn_tally_sample(nn_tally *s, nn_lane wrap, nn_lane k, nn_lane r, nn_lane y,
                               nn_lane u) {
    nn_tally_aim(s, k, r);
    if (NN_RARELY(nn_any(wrap > 0))) {
        s->step = nn_wrapped(s->step, wrap);
        y = nn_select(wrap > 0, r - nn_wrapped(r - y, wrap), y);
    }
    nn_tally_add(s, k, y, u);
}

#define NN_SCORE_FIELDS(X)   \
    X(PART, tally, nn_tally) \
    X(STATE, dt, 1)          \
    X(STATE, wrap, 0)        \
    X(TUPLE, figures, STATE, 5)
NN_FIELDS(nn_score, NN_SCORE_FIELDS)

/* Fills `figures`: IAE, overshoot, settling time, peak error and effort. */
static inline void nn_score_finish(nn_score *score, nn_real samples) {
    const nn_tally *s = &score->tally;
    const nn_real endless = __builtin_inf(), none = __builtin_nan("");
    const nn_mask finite = s->absolute_error < endless;
    const nn_lane passed = nn_abs(nn_select(s->step > 0, s->least_error, s->most_error) / s->step);
    const nn_lane settling = nn_max(s->unsettled + 1 - s->stepped, 0) * score->dt;
    score->figures[0] = nn_select(finite, s->absolute_error * score->dt, endless);
    score->figures[1] = nn_select(s->step == 0, none, nn_select(finite, passed, endless));
    score->figures[2] =
        nn_select(s->step == 0, none, nn_select(s->unsettled < samples - 1, settling, endless));
    score->figures[3] = nn_select(finite, nn_max(s->most_error, -s->least_error), endless);
    score->figures[4] = s->effort;
}

#define NN_SCORE_VERBS(X, A) X(ACTION, nn_score_finish, A(NUMBER, samples))

#endif
