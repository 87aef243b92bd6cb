/* The shell of the guarded schemes that learn to act on the next sample.
 *
 * It works in units where y_range is +-1 and the limits are 2 apart, with u measured from u0 and
 * signed so that the plant's slope is positive. The loop follows an `aim`:
 *
 *   aim(k+1) = pole aim(k) + (1 - pole) r;   e = aim(k) - y(k)
 *   u = offset + what the scheme asks for
 *
 * `offset` is the loop's integral, and runs even while frozen. Networks learn only while the aim
 * is moving, or was a moment ago, and never from a sample far outside y_range.
 * restraint.h backs the gains off if the loop oscillates, and the scheme then halves what it has
 * learnt, which may be the cause. */
#ifndef NN_SCHEMES_ONLINE_H
#define NN_SCHEMES_ONLINE_H

#include "../base/controller.h"
#include "restraint.h"

/* Signals count for no more than this, and weights stay within NN_ONLINE_WEIGHT. */
#define NN_ONLINE_REACH 3
#define NN_ONLINE_WEIGHT 16

/* `slope` is the plant's dy(k+1)/du(k) at the start. `u` is the last input as it was applied, and
 * `excess` what was taken off it. */
#define NN_ONLINE_FIELDS(X)                    \
    X(PART, port, nn_port)                     \
    X(PART, restraint, nn_restraint)           \
    X(SETTING, y_centre, 0, -NN_HUGE, NN_HUGE) \
    X(SETTING, per_y, 1, NN_TINY, NN_HUGE)     \
    X(SETTING, u_centre, 0, -NN_HUGE, NN_HUGE) \
    X(SETTING, u_unit, 1, -NN_HUGE, NN_HUGE)   \
    X(SETTING, slope, 1, NN_TINY, NN_HUGE)     \
    X(SETTING, pole, 0, 0, 1)                  \
    X(SETTING, rate, 0.2, 0, 1)                \
    X(STATE, started, 0)                       \
    X(STATE, y, 0)                             \
    X(STATE, u, 0)                             \
    X(STATE, excess, 0)                        \
    X(STATE, applied, s->port.output)          \
    X(STATE, aim, 0)                           \
    X(STATE, offset, 0)                        \
    X(STATE, motion, 0)
NN_FIELDS(nn_online, NN_ONLINE_FIELDS)

/* One sample in the shell's units. `move` is aim(k+1) - aim(k). */
typedef struct {
    nn_real y, dy, e, move;
    int learns, backed_off;
} nn_online_sample;

NN_INLINE nn_real nn_within(nn_real x, nn_real bound) { return nn_clamp(x, -bound, bound); }

NN_INLINE nn_online_sample nn_online_sense(nn_online *s, nn_sample in, nn_real reach) {
    const nn_real r = nn_flush(nn_within((in.r - s->y_centre) * s->per_y, NN_ONLINE_REACH));
    const nn_real y = nn_flush(nn_within((in.y - s->y_centre) * s->per_y, NN_ONLINE_REACH));
    if (NN_RARELY(s->started == 0)) {
        s->y = s->aim = y;
        s->started = 1;
    }
    const int awake = s->port.learning > 0;
    const nn_real aim = nn_flush(r + s->pole * (s->aim - r));
    const int moving = s->motion > NN_R(1e-4);
    const int backed_off = awake && nn_restraint_watch(&s->restraint, s->aim, y, reach, moving);
    const int sane = nn_max(nn_abs(r), nn_abs(y)) < NN_ONLINE_REACH;
    const int learns = awake && sane && moving;
    const nn_online_sample now = {y, y - s->y, s->aim - y, aim - s->aim, learns, backed_off};
    s->motion = sane ? nn_flush(nn_max(NN_R(0.8) * s->motion, nn_abs(now.move))) : 0;
    /* If the error calls for less while the output is still past a limit, the surplus is windup. */
    if (NN_RARELY(s->excess * now.e < 0 && s->motion < NN_R(0.01))) s->offset -= s->excess;
    s->aim = aim;
    s->y = y;
    return now;
}

NN_INLINE nn_real nn_online_act(nn_online *s, nn_real asked, nn_real feedforward) {
    s->offset = nn_flush(nn_within(s->offset, 16 * NN_ONLINE_WEIGHT));
    s->u = s->offset + asked;
    const nn_real wanted = s->u_centre + s->u_unit * s->u + feedforward;
    s->applied = nn_port_emit(&s->port, wanted);
    s->excess = 0;
    if (s->applied != wanted) {
        const nn_real u =
            nn_within((s->applied - feedforward - s->u_centre) / s->u_unit, NN_ONLINE_REACH);
        s->excess = nn_within(s->u - u, NN_HUGE);
        s->u = u;
    }
    return s->applied;
}

/* Another hand has the plant: the offset goes on from its value, and the error teaches nothing. */
static inline void nn_online_follow(nn_online *s, nn_real u) {
    if (u == s->applied) return;
    const nn_real gap = nn_within((u - s->applied) / s->u_unit, NN_ONLINE_REACH);
    s->offset +=
        (nn_port_emit(&s->port, u) - nn_clamp(s->applied, s->port.low, s->port.high)) / s->u_unit -
        s->excess;
    s->offset = nn_within(s->offset, 16 * NN_ONLINE_WEIGHT);
    s->u = nn_within(s->u + gap, NN_ONLINE_REACH);
    s->excess = s->motion = 0;
    nn_restraint_excuse(&s->restraint);
    s->applied = u;
}

/* The rest of what NN_CONTROLLER asks of a law T with an nn_port at `port`, and a T_forget that
 * puts back its starting weights. */
#define NN_SCHEME(T, port)                                                           \
    static inline void T##_refresh(T *s) { nn_port_emit(&s->port, s->port.output); } \
    static inline void T##_reset(T *s) {                                             \
        T##_clear(s);                                                                \
        T##_forget(s);                                                               \
    }

#endif
