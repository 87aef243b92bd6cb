/* The PID with fixed gains: the loop shell and nothing else. */
#ifndef NN_PID_FIXED_H
#define NN_PID_FIXED_H

#include "loop.h"

#define NN_PID_FIELDS(X) X(PART, loop, nn_loop)
NN_FIELDS(nn_pid, NN_PID_FIELDS)

NN_INLINE nn_lane nn_pid_update(nn_pid *s, nn_sample in) {
    return nn_loop_act(&s->loop, nn_loop_sense(&s->loop, in));
}

static inline void nn_pid_forget(nn_pid *s) { nn_loop_restore_gains(&s->loop); }

#define NN_PID_VERBS(X, A) X(ACTION, nn_pid_forget, )

NN_PID_FAMILY(nn_pid)
NN_CONTROLLER(nn_pid, loop.port)
NN_VERBS(nn_pid, NN_PID_VERBS)
NN_BANK(nn_pid)

#endif
