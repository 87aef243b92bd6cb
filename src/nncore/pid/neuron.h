/* The guarded single-neuron PID. The supervisor sets the overall gain, and the neuron's weights,
 * its `factors`, set the mix of the three terms.
 *
 * Each response to a load is one training example for a rule of neuron_rules.h. Its inputs x are
 * the shares that P, I and D had in the effort, its output is u = w.x, and its error is 1, the
 * peak. The load's lesson m (positive for too little overshoot) rewards or punishes the change:
 *
 *   w_i = clamp(1 + (1 - leak)(w_i - 1) + m rate_i z_i,  1,  1.5 for I and 1.25 for P and D)
 *
 * The weights of P and D do not rise while the supervisor holds the gains down.
 * The unsupervised Hebb rule has no teacher, so its m is always 1. */
#ifndef NN_PID_NEURON_H
#define NN_PID_NEURON_H

#include "neuron_rules.h"
#include "supervised_family.h"

#define NN_NEURON_PID_FIELDS(X)        \
    X(PART, loop, nn_loop)             \
    X(PART, supervisor, nn_supervisor) \
    X(PART, learner, nn_neuron_rule)   \
    X(TUPLE, factors, STATE, 3)
NN_FIELDS(nn_neuron_pid, NN_NEURON_PID_FIELDS)

NN_INLINE void nn_neuron_pid_learn(nn_neuron_pid *s, nn_lane lesson, nn_lane width) {
    nn_lane x[3] = {nn_abs(s->loop.kp), nn_abs(s->loop.ki) * width, nn_abs(s->loop.kd) / width};
    const nn_lane effort = x[NN_P] + x[NN_I] + x[NN_D];
    for (int i = 0; i < 3; i++) x[i] = nn_clamp(x[i] / effort, 0, 1);

    const nn_lane one = nn_each(1);
    const nn_neuron_cause cause = {one, nn_dot3(s->factors, x), one, one};
    const nn_lane reward = s->learner.rule == NN_RULE_HEBB ? one : lesson;
    const nn_mask held_down = s->supervisor.scale < 1;
    nn_lane change[3];
    nn_neuron_rule_change(&s->learner, s->factors, x, cause, change);
    for (int i = 0; i < 3; i++) {
        const nn_lane weight = 1 + (1 - s->learner.leak) * (s->factors[i] - 1) + reward * change[i];
        const nn_real most = i == NN_I ? NN_R(1.5) : NN_R(1.25);
        const nn_lane allowed =
            i == NN_I ? nn_each(most) : nn_select(held_down, s->factors[i], most);
        s->factors[i] = nn_select(lesson != 0, nn_clamp(weight, 1, allowed), s->factors[i]);
    }
}

NN_KERNEL void nn_neuron_pid_review(nn_neuron_pid *s, nn_sensed now, nn_turn turn) {
    const nn_lane width = nn_max(s->supervisor.swing.width, s->loop.port.dt);
    nn_lane lesson = nn_each(0);
    NN_EACH_LANE (lane, turn.ends) {
        nn_supervisor_one *supervisor = nn_supervisor_of(&s->supervisor, lane);
        const nn_ending end = nn_ending_of(&s->supervisor.swing, &s->loop, now, turn, lane);
        nn_at(lesson, lane) = nn_supervisor_judge(supervisor, &end).lesson;
        nn_supervisor_resume(supervisor, &end);
    }
    if (nn_any(lesson != 0)) nn_neuron_pid_learn(s, lesson, width);
    nn_supervisor_apply(&s->supervisor, &s->loop, s->factors);
}

NN_INLINE nn_lane nn_neuron_pid_update(nn_neuron_pid *s, nn_sample in) {
    const nn_sensed now = nn_loop_sense(&s->loop, in);
    const nn_turn turn = nn_swing_watch(&s->supervisor.swing, &s->loop, now);
    if (NN_RARELY(nn_any(turn.ends))) nn_neuron_pid_review(s, now, turn);
    nn_swing_extend(&s->supervisor.swing, turn);
    return nn_loop_act(&s->loop, now);
}

static inline void nn_neuron_pid_unlearn(nn_neuron_pid *s) {
    for (int i = 0; i < 3; i++) s->factors[i] = nn_each(1);
}

#define NN_NEURON_PID_VERBS(X, A) X(ACTION, nn_neuron_pid_forget, )

NN_SUPERVISED_FAMILY(nn_neuron_pid)
NN_CONTROLLER(nn_neuron_pid, loop.port)
NN_VERBS(nn_neuron_pid, NN_NEURON_PID_VERBS)
NN_BANK(nn_neuron_pid)

#endif
