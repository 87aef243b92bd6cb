/* The PID under the supervisor alone, with no neural law. */
#ifndef NN_PID_SUPERVISED_H
#define NN_PID_SUPERVISED_H

#include "supervised_family.h"

#define NN_SUPERVISED_PID_FIELDS(X)    \
    X(PART, loop, nn_loop)             \
    X(PART, supervisor, nn_supervisor) \
    X(TUPLE, factors, STATE, 3)
NN_FIELDS(nn_supervised_pid, NN_SUPERVISED_PID_FIELDS)

NN_KERNEL void nn_supervised_pid_review(nn_supervised_pid *s, nn_sensed now, nn_turn turn) {
    NN_EACH_LANE (lane, turn.ends) {
        nn_supervisor_one *supervisor = nn_supervisor_of(&s->supervisor, lane);
        const nn_ending end = nn_ending_of(&s->supervisor.swing, &s->loop, now, turn, lane);
        nn_supervisor_judge(supervisor, &end);
        nn_supervisor_resume(supervisor, &end);
    }
    nn_supervisor_apply(&s->supervisor, &s->loop, s->factors);
}

NN_INLINE nn_lane nn_supervised_pid_update(nn_supervised_pid *s, nn_sample in) {
    const nn_sensed now = nn_loop_sense(&s->loop, in);
    const nn_turn turn = nn_swing_watch(&s->supervisor.swing, &s->loop, now);
    if (NN_RARELY(nn_any(turn.ends))) nn_supervised_pid_review(s, now, turn);
    nn_swing_extend(&s->supervisor.swing, turn);
    return nn_loop_act(&s->loop, now);
}

static inline void nn_supervised_pid_unlearn(nn_supervised_pid *s) {
    for (int i = 0; i < 3; i++) s->factors[i] = nn_each(1);
}

#define NN_SUPERVISED_PID_VERBS(X, A) X(ACTION, nn_supervised_pid_forget, )

NN_SUPERVISED_FAMILY(nn_supervised_pid)
NN_CONTROLLER(nn_supervised_pid, loop.port)
NN_VERBS(nn_supervised_pid, NN_SUPERVISED_PID_VERBS)
NN_BANK(nn_supervised_pid)

#endif
