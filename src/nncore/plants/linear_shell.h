/* What the linear plants share: an operating point, and dead time as a ring of past inputs. */
#ifndef NN_PLANTS_LINEAR_SHELL_H
#define NN_PLANTS_LINEAR_SHELL_H

#include "../base/fields.h"

#define NN_MOST_DELAY 10000000

/* `delay` is in whole samples. With delays_differ, each loop of a bank has its own in `delays`. */
#define NN_LINEAR_SHELL_FIELDS(X)            \
    X(SIZE, history, 1, NN_MOST_DELAY + 1)   \
    X(OPTION, delay, 0, 0, s->history - 1)   \
    X(OPTION, delays_differ, 0, 0, 1)        \
    X(INDEX, newest, s->history)             \
    X(SETTING, delays, 0, 0, s->history - 1) \
    X(SETTING, u0, 0, -NN_HUGE, NN_HUGE)     \
    X(SETTING, y0, 0, -NN_HUGE, NN_HUGE)     \
    X(STATE, y, s->y0)                       \
    X(ARRAY, past_inputs, STATE, s->history)
NN_FIELDS(nn_linear_shell, NN_LINEAR_SHELL_FIELDS)

NN_INLINE nn_lane nn_linear_shell_past(const nn_linear_shell *s, int32_t age) {
    return NN_ARRAY(s, past_inputs)[s->newest - age + (age > s->newest ? s->history : 0)];
}

#if NN_LANES > 1
NN_KERNEL nn_lane nn_linear_shell_gather(const nn_linear_shell *s) {
    nn_lane past = {0};
    for (int i = 0; i < NN_LANES; i++) past[i] = nn_linear_shell_past(s, (int32_t)s->delays[i])[i];
    return past;
}
#endif

/* Takes u(k), and gives u(k - delay) - u0. */
NN_INLINE nn_lane nn_linear_shell_delay(nn_linear_shell *s, nn_lane u) {
    u -= s->u0;
    if (s->history == 1) return u;
    s->newest = s->newest + 1 < s->history ? s->newest + 1 : 0;
    NN_ARRAY(s, past_inputs)[s->newest] = u;
#if NN_LANES > 1
    if (s->delays_differ) return nn_linear_shell_gather(s);
#endif
    return nn_linear_shell_past(s, s->delay);
}

/* For a plant T with one input, one output and a PART `shell`. */
#define NN_LINEAR_PLANT(T)                                           \
    NN_INLINE int32_t T##_inputs(const T *s) { return (void)s, 1; }  \
    NN_INLINE int32_t T##_outputs(const T *s) { return (void)s, 1; } \
    NN_INLINE const nn_lane *T##_output(const T *s) { return &s->shell.y; }

#endif
