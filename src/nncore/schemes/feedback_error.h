/* Feedback-error learning around each member of the PID family: feedforward.h, then the PID. */
#ifndef NN_SCHEMES_FEEDBACK_ERROR_H
#define NN_SCHEMES_FEEDBACK_ERROR_H

#include "../pid/adaptive.h"
#include "../pid/bp.h"
#include "../pid/fixed.h"
#include "../pid/neuron.h"
#include "../pid/rbf_pid.h"
#include "feedforward.h"

/* The law T around the PID `Inner`. */
#define NN_FEEDBACK_ERROR(T, Inner)                                                     \
    NN_INLINE nn_real T##_update(T *s, nn_sample in) {                                  \
        const nn_real u =                                                               \
            Inner##_update(&s->pid, nn_feedforward_act(&s->learner, &s->pid.loop, in)); \
        nn_feedforward_watch(&s->learner, &s->pid.loop);                                \
        return u;                                                                       \
    }                                                                                   \
    static inline void T##_follow(T *s, nn_real u) {                                    \
        if (u != s->pid.loop.applied) nn_lap_clear(&s->learner.lap);                    \
        Inner##_follow(&s->pid, u);                                                     \
    }                                                                                   \
    static inline void T##_refresh(T *s) { Inner##_refresh(&s->pid); }                  \
    static inline void T##_reset(T *s) {                                                \
        Inner##_reset(&s->pid);                                                         \
        nn_feedforward_clear(&s->learner);                                              \
        nn_feedforward_drop(&s->learner);                                               \
    }

#define NN_TAUGHT_PID_FIELDS(X) X(PART, learner, nn_feedforward) X(PART, pid, nn_pid)
NN_FIELDS(nn_taught_pid, NN_TAUGHT_PID_FIELDS)
NN_FEEDBACK_ERROR(nn_taught_pid, nn_pid)
NN_CONTROLLER(nn_taught_pid, pid.loop.port)

#define NN_TAUGHT_NEURON_PID_FIELDS(X) X(PART, learner, nn_feedforward) X(PART, pid, nn_neuron_pid)
NN_FIELDS(nn_taught_neuron_pid, NN_TAUGHT_NEURON_PID_FIELDS)
NN_FEEDBACK_ERROR(nn_taught_neuron_pid, nn_neuron_pid)
NN_CONTROLLER(nn_taught_neuron_pid, pid.loop.port)

#define NN_TAUGHT_BP_PID_FIELDS(X) X(PART, learner, nn_feedforward) X(PART, pid, nn_bp_pid)
NN_FIELDS(nn_taught_bp_pid, NN_TAUGHT_BP_PID_FIELDS)
NN_FEEDBACK_ERROR(nn_taught_bp_pid, nn_bp_pid)
NN_CONTROLLER(nn_taught_bp_pid, pid.loop.port)

#define NN_TAUGHT_RBF_PID_FIELDS(X) X(PART, learner, nn_feedforward) X(PART, pid, nn_rbf_pid)
NN_FIELDS(nn_taught_rbf_pid, NN_TAUGHT_RBF_PID_FIELDS)
NN_FEEDBACK_ERROR(nn_taught_rbf_pid, nn_rbf_pid)
NN_CONTROLLER(nn_taught_rbf_pid, pid.loop.port)

#define NN_TAUGHT_ADAPTIVE_FIELDS(X) X(PART, learner, nn_feedforward) X(PART, pid, nn_adaptive)
NN_FIELDS(nn_taught_adaptive, NN_TAUGHT_ADAPTIVE_FIELDS)
NN_FEEDBACK_ERROR(nn_taught_adaptive, nn_adaptive)
NN_CONTROLLER(nn_taught_adaptive, pid.loop.port)

#endif
