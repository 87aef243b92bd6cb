/* The figures of a closed-loop run, kept as it goes so that nothing need be recorded.
 * Overshoot and settling refer to the last change of the setpoint. */
#ifndef NN_SIMULATION_SCORE_H
#define NN_SIMULATION_SCORE_H

#include "../base/fields.h"

#define NN_SETTLING_BAND NN_R(0.02)

/* `setpoint` starts at the plant's first output, and `step` is the size of its last change. Since
 * then the error has been between least_error and most_error, and outside the band at `unsettled`. */
#define NN_SCORE_FIELDS(X)      \
    X(STATE, absolute_error, 0) \
    X(STATE, effort, 0)         \
    X(STATE, last_u, 0)         \
    X(STATE, setpoint, 0)       \
    X(STATE, step, 0)           \
    X(STATE, stepped, 0)        \
    X(STATE, least_error, 0)    \
    X(STATE, most_error, 0)     \
    X(STATE, unsettled, -1)
NN_FIELDS(nn_score, NN_SCORE_FIELDS)

NN_INLINE void nn_score_add(nn_score *s, nn_real k, nn_lane r, nn_lane y, nn_lane u) {
    const nn_mask changed = r != s->setpoint;
    if (NN_RARELY(nn_any(changed))) {
        s->step = nn_select(changed, r - s->setpoint, s->step);
        s->stepped = nn_select(changed, k, s->stepped);
        s->least_error = nn_select(changed, 0, s->least_error);
        s->most_error = nn_select(changed, 0, s->most_error);
        s->setpoint = r;
    }
    const nn_lane e = r - y;
    s->absolute_error += nn_abs(e);
    s->least_error = nn_min(e, s->least_error);
    s->most_error = nn_max(e, s->most_error);
    s->unsettled = nn_select(nn_abs(e) <= NN_SETTLING_BAND * nn_abs(s->step), s->unsettled, k);
    s->effort += nn_abs(u - s->last_u);
    s->last_u = u;
}

#endif
