/* Backs a scheme off when its loop oscillates. The scheme scales its feedback by `boldness`, and
 * its integral by `haste` as well.
 *
 * A swing of the error ends when the error is 0.3 of its peak on the other side. It is the loop's
 * own if it was large, did not die down, and moved y further than the aim has lately moved. After
 * two of those in a row, each further one halves `haste` if it was slow enough for the integral to
 * cause it, and `boldness` if not. An error that lasts four times as long as that swing wins some
 * back, and must last longer the next time if that was a mistake. */
#ifndef NN_SCHEMES_RESTRAINT_H
#define NN_SCHEMES_RESTRAINT_H

#include "../base/fields.h"

/* The shares of an error that the feedback and the integral take out in one sample, at most. */
#define NN_FEEDBACK_SHARE NN_R(0.4)
#define NN_INTEGRAL_SHARE NN_R(0.15)
#define NN_LEAST_BOLDNESS NN_R(1.0 / 4096)

/* `noise` is the usual peak of the brief swings. The loop's own soon outgrow it, or drive u across
 * half of its range. */
#define NN_BRIEF_SWING NN_R(6.5)
#define NN_ABOVE_NOISE 3
#define NN_MOST_NOISE NN_R(0.125)

/* `duration` counts the samples of this swing above 0.3 of its peak, and `age` all of them. */
#define NN_RESTRAINT_FIELDS(X)  \
    X(STATE, boldness, 1)       \
    X(STATE, haste, 1)          \
    X(STATE, strikes, 0)        \
    X(STATE, patience, NN_HUGE) \
    X(STATE, least_patience, 0) \
    X(STATE, won_back, 0)       \
    X(STATE, side, 1)           \
    X(STATE, peak, 0)           \
    X(STATE, last_peak, 0)      \
    X(STATE, duration, 0)       \
    X(STATE, age, 0)            \
    X(STATE, lately_asked, 0)   \
    X(STATE, noise, 0)          \
    X(STATE, waited, 0)         \
    X(TUPLE, y_span, STATE, 2)  \
    X(TUPLE, aim_span, STATE, 2)
NN_FIELDS(nn_restraint, NN_RESTRAINT_FIELDS)

NN_INLINE nn_real nn_restraint_integral(const nn_restraint *s) {
    return NN_INTEGRAL_SHARE * s->boldness * s->haste;
}

/* Another hand has the plant, so what the error does is not the loop's doing. */
NN_INLINE void nn_restraint_excuse(nn_restraint *s) { s->strikes = s->waited = 0; }

NN_INLINE void nn_span_widen(nn_real span[2], nn_real value) {
    span[0] = nn_min(span[0], value);
    span[1] = nn_max(span[1], value);
}

/* Whether it halved `boldness`. `reach` is how much u an error of 1 calls for. */
NN_INLINE int nn_restraint_judge(nn_restraint *s, nn_real reach) {
    const nn_real integral = NN_INTEGRAL_SHARE * s->haste * s->duration;
    const nn_real effort = s->peak * reach * s->boldness * (NN_FEEDBACK_SHARE + integral / 2);
    const nn_real moved = s->y_span[1] - s->y_span[0], asked = s->aim_span[1] - s->aim_span[0];
    s->lately_asked = nn_flush(nn_max(asked, NN_R(0.8) * s->lately_asked));
    const int clear = s->peak > NN_ABOVE_NOISE * s->noise || effort > 1;
    if (s->age < NN_BRIEF_SWING)
        s->noise = nn_flush(s->noise + (nn_min(s->peak, NN_MOST_NOISE) - s->noise) / 64);
    const int own = clear && nn_max(effort, s->peak) > NN_R(0.05) &&
                    s->peak > nn_min(NN_R(0.7) * s->last_peak, 1) && 2 * s->duration >= s->age &&
                    (moved > 8 * asked || moved > NN_R(1.25) * s->lately_asked + s->peak / 2);
    s->strikes = nn_max(s->strikes + (own ? 1 : NN_R(-0.5)), 0);
    if (s->strikes <= 2) return 0;
    const int hasty = integral > NN_FEEDBACK_SHARE;
    nn_real *blamed = hasty ? &s->haste : &s->boldness;
    *blamed = nn_max(*blamed / 2, NN_LEAST_BOLDNESS);
    s->least_patience = 4 * s->age + 16;
    s->patience =
        nn_clamp(4 * s->won_back * s->patience, s->least_patience, 64 * s->least_patience);
    s->won_back = 0;
    s->strikes = 1;
    return !hasty;
}

NN_INLINE int nn_restraint_watch(nn_restraint *s, nn_real aim, nn_real y, nn_real reach,
                                 int moving) {
    int backed_off = 0;
    nn_span_widen(s->y_span, y);
    nn_span_widen(s->aim_span, aim);
    if (s->side * (y - aim) > NN_R(0.3) * s->peak) {
        backed_off = nn_restraint_judge(s, reach);
        s->side = -s->side;
        s->last_peak = s->peak;
        s->peak = s->duration = s->age = s->waited = 0;
        s->y_span[0] = s->y_span[1] = y;
        s->aim_span[0] = s->aim_span[1] = aim;
    }
    const nn_real size = s->side * (aim - y);
    /* A peak fades once it is past, or one wild sample would hide every later swing. */
    s->peak = size > NN_R(0.3) * s->peak ? nn_max(s->peak, size) : nn_flush(NN_R(0.995) * s->peak);
    s->age += 1;
    s->duration += nn_one_if(size > NN_R(0.3) * s->peak);
    s->waited += nn_one_if(size > nn_max(NN_R(0.3) * s->peak, moving ? NN_R(0.05) : NN_R(0.005)));
    if (NN_RARELY(s->waited > s->patience)) {
        /* An error that has hardly fallen means a loop far too slow, or a plant running away. */
        const int stalled = size > NN_R(0.75) * s->peak, slower = s->haste < s->boldness;
        const nn_real more = stalled ? 2 : NN_R(1.25);
        if (stalled || slower) s->haste = nn_min(more * s->haste, 1);
        if (stalled || !slower) s->boldness = nn_min(more * s->boldness, 1);
        if (stalled) s->patience = nn_max(s->patience / 2, s->least_patience);
        s->won_back = 1;
        s->waited = 0;
    }
    return backed_off;
}

#endif
