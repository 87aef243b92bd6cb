/* The guarded BP-PID with a predictive model. It learns from the measured error, as bp.h does, and
 * the model's slope weighs each lesson:  weight = clamp(1 + J, 0.5, 2).
 *
 * The model of slope_model.h takes the changes dy and du / (kp + ki dt), so it has no units or
 * offsets, and J is the part of an error that the starting gains remove in one sample. It learns
 * only within a swing that is clear of the noise, on signals divided by the swing's peak. */
#ifndef NN_PID_BP_MODEL_H
#define NN_PID_BP_MODEL_H

#include "bp.h"
#include "slope_model.h"

/* In peaks of the swing: no sound sample holds a larger change. */
#define NN_MOST_MODEL_CHANGE 16

#define NN_BP_MODEL_PID_FIELDS(X)  \
    X(PART, bp, nn_bp_pid)         \
    X(PART, model, nn_slope_model) \
    X(STATE, last_dy, 0)           \
    X(STATE, earlier_u, nn_clamp(s->bp.loop.port.u0, s->bp.loop.port.low, s->bp.loop.port.high))
NN_FIELDS(nn_bp_model_pid, NN_BP_MODEL_PID_FIELDS)

NN_INLINE nn_mask nn_bp_model_pid_informed(const nn_bp_model_pid *s, nn_lane dy) {
    const nn_swing *swing = &s->bp.supervisor.swing;
    nn_lane largest = nn_abs(dy);
    for (int32_t i = 0; i < s->model.linear.inputs; i++)
        largest = nn_max(largest, nn_abs(NN_ARRAY(&s->model, past)[i]));
    return (s->bp.loop.port.learning > 0) &
           (swing->peak > NN_CLEAR_OF_NOISE * swing->band + NN_TINY) &
           (largest < NN_MOST_MODEL_CHANGE * swing->peak);
}

NN_INLINE nn_lane nn_bp_model_pid_update(nn_bp_model_pid *s, nn_sample in) {
    nn_loop *loop = &s->bp.loop;
    const nn_lane du = (loop->port.output - s->earlier_u) / (loop->kp + loop->ki * loop->port.dt);
    nn_slope_model_shift(&s->model, s->last_dy, nn_flush(nn_bounded(du)));
    s->earlier_u = loop->port.output;

    const nn_sensed now = nn_loop_sense(loop, in);
    s->last_dy = now.dy;
    const nn_mask informed = nn_bp_model_pid_informed(s, now.dy);
    if (nn_any(informed)) {
        const nn_lane scale = nn_select(informed, 1 / s->bp.supervisor.swing.peak, 0);
        nn_slope_model_learn(&s->model, now.dy, scale, NN_MOST_MODEL_CHANGE);
    }
    return nn_bp_pid_respond(&s->bp, now, nn_clamp(1 + s->model.slope, NN_R(0.5), 2));
}

static inline void nn_bp_model_pid_follow(nn_bp_model_pid *s, nn_lane u) {
    nn_bp_pid_follow(&s->bp, u);
}
static inline void nn_bp_model_pid_refresh(nn_bp_model_pid *s) { nn_bp_pid_refresh(&s->bp); }

static inline void nn_bp_model_pid_forget(nn_bp_model_pid *s) {
    nn_bp_pid_forget(&s->bp);
    nn_slope_model_unlearn(&s->model);
}

static inline void nn_bp_model_pid_reset(nn_bp_model_pid *s) {
    nn_bp_model_pid_clear(s);
    nn_bp_model_pid_forget(s);
}

#define NN_BP_MODEL_PID_VERBS(X, A) X(ACTION, nn_bp_model_pid_forget, )

NN_CONTROLLER(nn_bp_model_pid, bp.loop.port)
NN_VERBS(nn_bp_model_pid, NN_BP_MODEL_PID_VERBS)
NN_BANK(nn_bp_model_pid)

#endif
