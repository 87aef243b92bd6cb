/* Signals as a network of past values sees them: standardised, and kept on timelines. */
#ifndef NN_SCHEMES_SIGNALS_H
#define NN_SCHEMES_SIGNALS_H

#include "../base/fields.h"

/* Standardised samples are held within this, so that an absurd one is soon forgotten. */
#define NN_FAR NN_R(100)
NN_INLINE nn_real nn_near(nn_real x) { return nn_flush(nn_clamp(x, -NN_FAR, NN_FAR)); }

#define NN_SCALE_FIELDS(X)                   \
    X(SETTING, centre, 0, -NN_HUGE, NN_HUGE) \
    X(SETTING, spread, 1, NN_TINY, NN_HUGE)
NN_FIELDS(nn_scale, NN_SCALE_FIELDS)

NN_INLINE nn_real nn_scale_in(const nn_scale *s, nn_real x) {
    return nn_near((x - s->centre) / s->spread);
}

/* The user's value after a standardised change. In this form no change is exactly no change. */
NN_INLINE nn_real nn_scale_moved(const nn_scale *s, nn_real x, nn_real change) {
    const nn_real far = NN_FAR * s->spread;
    return nn_clamp(x + s->spread * change, s->centre - far, s->centre + far);
}

/* A timeline keeps a signal oldest first. This drops the oldest of `count`, and puts `value` last.
 */
NN_INLINE void nn_timeline_push(nn_real *line, int32_t count, nn_real value) {
    for (int32_t i = count - 1; i >= 0; i--) {
        const nn_real older = line[i];
        line[i] = value;
        value = older;
    }
}

NN_INLINE void nn_timeline_fill(nn_real *line, int32_t count, nn_real value) {
    for (int32_t i = 0; i < count; i++) line[i] = value;
}

#define NN_TREND_FIELDS(X) \
    X(STATE, last, 0)      \
    X(TUPLE, changes, STATE, 2)
NN_FIELDS(nn_trend, NN_TREND_FIELDS)

/* The smaller of two changes in the same direction; otherwise zero. */
NN_INLINE nn_real nn_minmod(nn_real a, nn_real b) {
    return nn_clamp(a, nn_min(b, 0), nn_max(b, 0));
}

/* Takes the next value of a signal, and gives the least of its last three changes: a ramp or a sine
 * has a trend, and a step has none. */
NN_INLINE nn_real nn_trend_of(nn_trend *s, nn_real value, int first) {
    const nn_real change = first ? 0 : value - s->last;
    const nn_real trend = nn_minmod(change, nn_minmod(s->changes[0], s->changes[1]));
    nn_timeline_push(s->changes, 2, change);
    s->last = value;
    return trend;
}

#define NN_MOST_LAGS 32
#define NN_MOST_DELAY 10000

#endif
