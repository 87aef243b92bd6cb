/* What every controller has: a sample time, limits, and the rule that a bad sample changes nothing.
 *
 * A controller T holds an nn_port and writes
 *
 *   nn_lane T_update(T *, nn_sample)   the law, for a sample that has passed the checks
 *   void T_follow(T *, nn_lane u)      goes on from u, the value that was really applied
 *   void T_refresh(T *)                brings the state in line with changed settings
 *   void T_reset(T *)                  as new, with the present settings
 *
 * NN_CONTROLLER(T, path to the port) adds the checked entry points T_step, T_step_with and T_track.
 */
#ifndef NN_CONTROLLER_H
#define NN_CONTROLLER_H

#include "fields.h"

/* The most values of r, or of y, in one sample. */
#define NN_MOST_VALUES 256

/* `references` and `measurements` are how many values of r and y the law can use in one sample. */
#define NN_PORT_FIELDS(X)                              \
    X(OPTION, references, 1, 1, NN_MOST_VALUES)        \
    X(OPTION, measurements, 1, 1, NN_MOST_VALUES)      \
    X(SETTING, dt, 1, NN_TINY, NN_HUGE)                \
    X(SETTING, low, -NN_HUGE, -NN_HUGE, NN_HUGE)       \
    X(SETTING, high, NN_HUGE, -NN_HUGE, NN_HUGE)       \
    X(SETTING, u0, 0, -NN_HUGE, NN_HUGE)               \
    X(SETTING, learning, 1, 0, 1)                      \
    X(STATE, output, nn_clamp(s->u0, s->low, s->high)) \
    X(STATE, faults, 0)
NN_FIELDS(nn_port, NN_PORT_FIELDS)

/* Values that follow r or y: a preview, or derivatives. A law uses as many as it is given. */
typedef struct {
    const nn_real *values;
    int32_t count;
} nn_extra;

/* `nominal` says that dt is the port's own. It is a constant, which lets the compiler drop work. */
typedef struct {
    nn_lane r, y, dt, feedforward;
    nn_extra more_r, more_y;
    int nominal;
} nn_sample;

NN_INLINE nn_sample nn_plain_sample(const nn_port *port, nn_lane r, nn_lane y) {
    const nn_sample sample = {r, y, port->dt, nn_each(0), {NULL, 0}, {NULL, 0}, 1};
    return sample;
}

NN_INLINE nn_mask nn_signals_valid(nn_lane r, nn_lane y) { return nn_in_range(r) & nn_in_range(y); }

NN_INLINE nn_mask nn_sample_valid(nn_sample in) {
    nn_mask valid = nn_signals_valid(in.r, in.y) & nn_in_range(in.feedforward) & (in.dt >= 0) &
                    nn_in_range(in.dt);
    for (int32_t i = 0; i < in.more_r.count; i++)
        valid &= nn_in_range(nn_each(in.more_r.values[i]));
    for (int32_t i = 0; i < in.more_y.count; i++)
        valid &= nn_in_range(nn_each(in.more_y.values[i]));
    return valid;
}

/* Counts a fault in the loops that are not valid, and gives the output to hold. */
NN_INLINE nn_lane nn_port_refuse(nn_port *port, nn_mask valid) {
    port->faults += nn_one_if(nn_not(valid));
    return port->output;
}

NN_INLINE nn_lane nn_port_emit(nn_port *port, nn_lane u) {
    return port->output = nn_clamp(u, port->low, port->high);
}

#if NN_LANES == 1
#define NN_CHECKED_STEPS(T)                                                            \
    NN_INLINE nn_real T##_step(T *s, nn_real r, nn_real y) {                           \
        if (NN_RARELY(!nn_signals_valid(r, y))) return nn_port_refuse(T##_port(s), 0); \
        return T##_update(s, nn_plain_sample(T##_port(s), r, y));                      \
    }                                                                                  \
    NN_INLINE nn_real T##_step_with(T *s, nn_sample in) {                              \
        if (NN_RARELY(!nn_sample_valid(in))) return nn_port_refuse(T##_port(s), 0);    \
        return T##_update(s, in);                                                      \
    }                                                                                  \
    static inline void T##_track(T *s, nn_real u) {                                    \
        if (nn_in_range(u))                                                            \
            T##_follow(s, u);                                                          \
        else                                                                           \
            nn_port_refuse(T##_port(s), 0);                                            \
    }
#else
/* Refusing some loops of a vector takes spare memory: see catalog/controller_role.h. */
#define NN_CHECKED_STEPS(T)
#endif

#define NN_CONTROLLER(T, port)                             \
    NN_INLINE nn_port *T##_port(T *s) { return &s->port; } \
    NN_CHECKED_STEPS(T)

#endif
