/* From the supervisor to the gains, and the housekeeping that all supervised laws share. */
#ifndef NN_PID_SUPERVISED_FAMILY_H
#define NN_PID_SUPERVISED_FAMILY_H

#include "supervisor.h"

/* Bounds on a gain with all its factors, relative to its starting value. */
#define NN_LEAST_FACTOR (NN_LEAST_SCALE * NN_LEAST_RESET)
#define NN_MOST_FACTOR NN_R(8)

/* The gains that the supervisor and a law's `factors` give, before the user's bounds. */
NN_INLINE void nn_supervisor_gains(const nn_supervisor *s, const nn_loop *loop,
                                   const nn_lane factors[3], nn_lane gains[3]) {
    const nn_lane start[3] = {loop->kp, loop->ki, loop->kd};
    NN_UNROLL
    for (int i = 0; i < 3; i++) {
        const nn_lane factor = factors[i] * (i == NN_I ? s->scale * s->reset : s->scale);
        gains[i] = start[i] * nn_clamp(factor, NN_LEAST_FACTOR, NN_MOST_FACTOR);
    }
}

NN_INLINE void nn_supervisor_apply(const nn_supervisor *s, nn_loop *loop,
                                   const nn_lane factors[3]) {
    nn_lane gains[3];
    nn_supervisor_gains(s, loop, factors, gains);
    nn_loop_set_gains(loop, gains[NN_P], gains[NN_I], gains[NN_D]);
}

/* Keeps `scale` where it still moves kp or ki within the user's bounds, so that it cannot wind up.
 */
static inline void nn_supervisor_refresh(nn_supervisor *s, const nn_loop *loop) {
    const nn_lane start[2] = {loop->kp, loop->ki};
    const nn_lane least[2] = {loop->kp_least, loop->ki_least},
                  most[2] = {loop->kp_most, loop->ki_most};
    nn_lane low = nn_each(1), high = nn_each(1);
    for (int i = 0; i < 2; i++) {
        const nn_lane a = least[i] / start[i], b = most[i] / start[i];
        low = nn_select(start[i] != 0, nn_min(low, nn_min(a, b)), low);
        high = nn_select(start[i] != 0, nn_max(high, nn_max(a, b)), high);
    }
    s->least_scale = nn_max(low, NN_LEAST_SCALE);
    s->most_scale = nn_min(high, NN_MOST_SCALE);
    s->scale = nn_clamp(s->scale, s->least_scale, s->most_scale);
}

/* For a law T with PARTs `loop` and `supervisor`, a TUPLE `factors`, and a T_unlearn that brings
 * the factors back to 1: the rest of what NN_CONTROLLER asks for, and T_forget. */
#define NN_SUPERVISED_FAMILY(T)                                                          \
    static inline void T##_follow(T *s, nn_lane u) {                                     \
        const nn_lane told =                                                             \
            nn_select(u == s->loop.applied, NN_R(NN_OBEYED), NN_R(NN_OVERRIDDEN));       \
        s->supervisor.swing.tracked = nn_max(s->supervisor.swing.tracked, told);         \
        nn_loop_follow(&s->loop, u);                                                     \
    }                                                                                    \
    static inline void T##_refresh(T *s) {                                               \
        nn_lane gains[3];                                                                \
        nn_loop_refresh(&s->loop);                                                       \
        nn_supervisor_refresh(&s->supervisor, &s->loop);                                 \
        nn_supervisor_gains(&s->supervisor, &s->loop, s->factors, gains);                \
        nn_loop_retune(&s->loop, gains[NN_P], gains[NN_I], gains[NN_D]);                 \
    }                                                                                    \
    static inline void T##_forget(T *s) {                                                \
        const nn_lane band = s->supervisor.swing.band;                                   \
        nn_supervisor_clear(&s->supervisor);                                             \
        s->supervisor.swing.band = band;                                                 \
        s->supervisor.swing.started = nn_one_if(s->loop.phase == NN_R(NN_LOOP_RUNNING)); \
        T##_unlearn(s);                                                                  \
        T##_refresh(s);                                                                  \
    }                                                                                    \
    static inline void T##_reset(T *s) {                                                 \
        T##_clear(s);                                                                    \
        T##_forget(s);                                                                   \
    }

#endif
