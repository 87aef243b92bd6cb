/* The guarded RBF-identifier PID. The supervisor sets the overall gain, and an RBF network learns
 * how strongly the plant responds at each setpoint, relative to what the gains expect.
 *
 *   h = the Gaussians at the setpoint's place in its range, from -1 to 1
 *   factor of kp and kd = F(-w.h);   factor of ki = F(-v.h);   F as in schedule.h
 *
 * So w.h is the plant's prompt gain and v.h its lasting gain, each as 3/4 of a logarithm. A lesson
 * of schedule.h is the error of these estimates, and steps w and v at the rate 0.75 / |h|^2. */
#ifndef NN_PID_RBF_PID_H
#define NN_PID_RBF_PID_H

#include "../networks/rbf.h"
#include "schedule.h"

#define NN_RBF_PID_FIELDS(X)                           \
    X(PART, loop, nn_loop)                             \
    X(PART, supervisor, nn_supervisor)                 \
    X(PART, schedule, nn_schedule)                     \
    X(PART, network, nn_rbf)                           \
    X(ARRAY, lasting_weights, STATE, s->network.units) \
    X(TUPLE, factors, STATE, 3)                        \
    X(REQUIRE, s->network.inputs == 1, "the network has one input")
NN_FIELDS(nn_rbf_pid, NN_RBF_PID_FIELDS)

NN_KERNEL void nn_rbf_pid_look_up(nn_rbf_pid *s, nn_mask due, nn_mask stepped) {
    nn_rbf *network = &s->network;
    *NN_ARRAY(network, input) =
        nn_position(s->loop.r, s->schedule.range_low, s->schedule.range_high);
    const nn_lane prompt = nn_clamp(nn_rbf_run(network), -1, 1);
    const nn_lane lasting =
        nn_dot(NN_VECS(s, lasting_weights), NN_VECS(network, hidden), NN_VECTORS(network->units));
    const nn_lane outputs[3] = {-prompt, -nn_clamp(lasting, -1, 1), -prompt};
    nn_schedule_apply(&s->schedule, &s->supervisor, &s->loop, outputs, due, stepped, s->factors);
}

NN_INLINE void nn_rbf_pid_learn(nn_rbf_pid *s, const nn_lane lessons[3]) {
    const int32_t length = NN_VECTORS(s->network.units);
    const nn_vec *h = NN_VECS(&s->network, hidden);
    const nn_lane rate = NN_R(-0.75) / nn_max(nn_dot(h, h, length), NN_R(0.25));
    nn_vec *w = NN_VECS(&s->network, weights), *v = NN_VECS(s, lasting_weights);
    nn_rbf_step(&s->network, rate * lessons[NN_P]);
    for (int32_t j = 0; j < length; j++) {
        w[j] = nn_vec_clamp(w[j], -1, 1);
        v[j] = nn_vec_clamp(v[j] + rate * lessons[NN_I] * h[j], -1, 1);
    }
}

NN_KERNEL void nn_rbf_pid_review(nn_rbf_pid *s, nn_sensed now, nn_turn turn) {
    nn_lane lessons[3] = {nn_each(0), nn_each(0), nn_each(0)};
    nn_schedule_review(&s->schedule, &s->supervisor, &s->loop, now, turn, s->factors, lessons);
    if (nn_any(nn_schedule_taught(lessons))) nn_rbf_pid_learn(s, lessons);
}

NN_INLINE nn_lane nn_rbf_pid_update(nn_rbf_pid *s, nn_sample in) {
    const nn_sensed now = nn_loop_sense(&s->loop, in);
    const nn_turn turn = nn_swing_watch(&s->supervisor.swing, &s->loop, now);
    if (NN_RARELY(nn_any(turn.ends))) nn_rbf_pid_review(s, now, turn);
    const nn_mask due = turn.ends | (now.dr != 0);
    if (nn_any(due)) nn_rbf_pid_look_up(s, due, turn.stepped);
    nn_swing_extend(&s->supervisor.swing, turn);
    nn_schedule_extend(&s->schedule, turn);
    return nn_loop_act(&s->loop, now);
}

static inline void nn_rbf_pid_unlearn(nn_rbf_pid *s) {
    nn_schedule_clear(&s->schedule);
    for (int32_t j = 0; j < NN_VECTORS(s->network.units); j++)
        NN_VECS(&s->network, weights)[j] = NN_VECS(s, lasting_weights)[j] = nn_splat(NN_R(0));
    for (int i = 0; i < 3; i++) s->factors[i] = nn_each(1);
}

#define NN_RBF_PID_VERBS(X, A) X(ACTION, nn_rbf_pid_forget, )

NN_SUPERVISED_FAMILY(nn_rbf_pid)
NN_CONTROLLER(nn_rbf_pid, loop.port)
NN_VERBS(nn_rbf_pid, NN_RBF_PID_VERBS)
NN_BANK(nn_rbf_pid)

#endif
