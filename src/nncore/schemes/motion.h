/* The speed and acceleration of a setpoint, per sample, from its differences.
 *
 * A smooth signal's difference is about 2 dr(k-1) - dr(k-2). One far beyond that is a jump, which
 * has no speed. So is the first sample of a ramp. */
#ifndef NN_SCHEMES_MOTION_H
#define NN_SCHEMES_MOTION_H

#include "../base/fields.h"

#define NN_MOTION_FIELDS(X)   \
    X(STATE, speed, 0)        \
    X(STATE, acceleration, 0) \
    X(STATE, jumped, 0)       \
    X(TUPLE, changes, STATE, 2)
NN_FIELDS(nn_motion, NN_MOTION_FIELDS)

NN_INLINE void nn_motion_sense(nn_motion *s, nn_real dr) {
    const nn_real before = nn_abs(s->changes[0]), earlier = nn_abs(s->changes[1]);
    /* The way back from one wild sample is a jump too. */
    const int returns = s->jumped > 0 && dr * s->changes[0] < 0;
    const int jumps = returns || nn_abs(dr) > 16 * (before + earlier);
    s->acceleration = jumps || s->jumped > 0 ? 0 : dr - s->speed;
    s->speed = jumps ? 0 : dr;
    s->jumped = nn_one_if(jumps);
    s->changes[1] = s->changes[0];
    s->changes[0] = dr;
}

#endif
