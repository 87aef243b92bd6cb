/* The incremental PID that the textbook laws print:
 *
 *   x(k) = [e(k) - e(k-1),  e(k),  e(k) - 2 e(k-1) + e(k-2)]
 *   u(k) = u(k-1) + gains . x(k),  within the limits
 *
 * Its gains are per sample, so a measured dt has no effect. Feedforward is added outside the sum.
 */
#ifndef NN_PID_INCREMENT_H
#define NN_PID_INCREMENT_H

#include "loop.h"

#define NN_INCREMENT_FIELDS(X) \
    X(PART, port, nn_port)     \
    X(TUPLE, x, STATE, 3)      \
    X(STATE, feedforward, 0)
NN_FIELDS(nn_increment, NN_INCREMENT_FIELDS)

/* From x(k-1) to x(k). */
NN_INLINE void nn_increment_shift(nn_lane x[3], nn_lane e) {
    const nn_lane difference = e - x[NN_I];
    x[NN_D] = difference - x[NN_P];
    x[NN_P] = difference;
    x[NN_I] = e;
}

NN_INLINE nn_lane nn_dot3(const nn_lane a[3], const nn_lane b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

NN_INLINE nn_lane nn_abs_sum(const nn_lane a[3]) {
    return nn_abs(a[0]) + nn_abs(a[1]) + nn_abs(a[2]);
}

NN_INLINE nn_lane nn_increment_act(nn_increment *s, nn_lane change, nn_sample in) {
    const nn_lane held = s->port.output + (in.feedforward - s->feedforward);
    s->feedforward = in.feedforward;
    return nn_port_emit(&s->port, held + change);
}

/* For a law T with a PART `loop` of this type and a T_forget: the rest of what NN_CONTROLLER asks
 * for. */
#define NN_TEXTBOOK_FAMILY(T)                                                          \
    static inline void T##_follow(T *s, nn_lane u) { nn_port_emit(&s->loop.port, u); } \
    static inline void T##_refresh(T *s) { T##_follow(s, s->loop.port.output); }       \
    static inline void T##_reset(T *s) {                                               \
        T##_clear(s);                                                                  \
        T##_forget(s);                                                                 \
    }

#endif
