/* The guarded BP-network PID. The supervisor sets the overall gain, and the network of
 * gain_network.h gives each gain a factor that depends on the operating point.
 *
 * Its inputs lie within +-1: r, y and e on the range of the setpoints, u on the limits. Each lesson
 * of schedule.h is propagated back at the rate 1.5 / |h|^2, which changes the factors at that point
 * by the lesson, whatever the network's size. With only r as input, a pass is due only when the
 * setpoint or a weight has changed. */
#ifndef NN_PID_BP_H
#define NN_PID_BP_H

#include "gain_network.h"
#include "schedule.h"

#define NN_BP_MOST_WEIGHT NN_R(4)

/* The wiring of the inputs r and 1. */
#define NN_BP_SETPOINT_WIRING (NN_NET_INPUT_R | NN_NET_INPUT_ONE << 3)

#define NN_BP_PID_FIELDS(X)            \
    X(PART, loop, nn_loop)             \
    X(PART, supervisor, nn_supervisor) \
    X(PART, schedule, nn_schedule)     \
    X(PART, network, nn_gain_network)  \
    X(TUPLE, factors, STATE, 3)
NN_FIELDS(nn_bp_pid, NN_BP_PID_FIELDS)

NN_KERNEL void nn_bp_pid_look_up(nn_bp_pid *s, nn_lane e, nn_mask due, nn_mask stepped) {
    const nn_loop *loop = &s->loop;
    const nn_lane low = s->schedule.range_low, high = s->schedule.range_high;
    nn_lane signals[NN_NET_INPUTS] = {nn_position(loop->r, low, high)};
    signals[NN_NET_INPUT_ONE] = nn_each(1);
    if (s->network.wiring != NN_BP_SETPOINT_WIRING) {
        const nn_lane u = nn_position(loop->port.output, loop->port.low, loop->port.high);
        signals[NN_NET_INPUT_Y] = nn_position(loop->r - e, low, high);
        signals[NN_NET_INPUT_E] = nn_position(e, low - high, high - low);
        signals[NN_NET_INPUT_LAST_U] = nn_select(loop->kp + loop->ki < 0, -u, u);
    }
    const nn_lane *outputs = nn_gain_network_run(&s->network, signals);
    nn_schedule_apply(&s->schedule, &s->supervisor, &s->loop, outputs, due, stepped, s->factors);
}

/* `weight` scales the lessons. */
NN_KERNEL void nn_bp_pid_review(nn_bp_pid *s, nn_sensed now, nn_turn turn, nn_lane weight) {
    nn_lane lessons[3] = {nn_each(0), nn_each(0), nn_each(0)};
    nn_schedule_review(&s->schedule, &s->supervisor, &s->loop, now, turn, s->factors, lessons);
    if (!nn_any(nn_schedule_taught(lessons))) return;
    const nn_vec *h = NN_VECS(&s->network, hidden);
    const nn_lane activity = nn_max(nn_dot(h, h, NN_VECTORS(s->network.units)), NN_R(0.25));
    for (int i = 0; i < 3; i++) lessons[i] *= NN_R(1.5) * weight / activity;
    nn_gain_network_step(&s->network, lessons, nn_each(0), NN_BP_MOST_WEIGHT, 0);
}

NN_INLINE nn_lane nn_bp_pid_respond(nn_bp_pid *s, nn_sensed now, nn_lane weight) {
    const nn_turn turn = nn_swing_watch(&s->supervisor.swing, &s->loop, now);
    if (NN_RARELY(nn_any(turn.ends))) nn_bp_pid_review(s, now, turn, weight);
    const nn_lane wiring = nn_each(NN_R(s->network.wiring != NN_BP_SETPOINT_WIRING));
    const nn_mask due = turn.ends | (now.dr != 0) | (wiring > 0);
    if (nn_any(due)) nn_bp_pid_look_up(s, now.e, due, turn.stepped);
    nn_swing_extend(&s->supervisor.swing, turn);
    nn_schedule_extend(&s->schedule, turn);
    return nn_loop_act(&s->loop, now);
}

NN_INLINE nn_lane nn_bp_pid_update(nn_bp_pid *s, nn_sample in) {
    return nn_bp_pid_respond(s, nn_loop_sense(&s->loop, in), nn_each(1));
}

static inline void nn_bp_pid_unlearn(nn_bp_pid *s) {
    nn_schedule_clear(&s->schedule);
    nn_gain_network_unlearn(&s->network);
    for (int i = 0; i < 3; i++) s->factors[i] = nn_each(1);
}

#define NN_BP_PID_VERBS(X, A) X(ACTION, nn_bp_pid_forget, )

NN_SUPERVISED_FAMILY(nn_bp_pid)
NN_CONTROLLER(nn_bp_pid, loop.port)
NN_VERBS(nn_bp_pid, NN_BP_PID_VERBS)
NN_BANK(nn_bp_pid)

#endif
