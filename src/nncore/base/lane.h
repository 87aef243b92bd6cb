/* nn_lane: one value for each loop that a step serves.
 *
 * A single controller has one loop: a lane is a plain number, and vectors run across the units of
 * its network. In a bank (NN_BANKED is 1) a lane is a vector of independent loops, and each unit
 * has a vector of its own. Code written on these types serves both. A comparison gives an nn_mask;
 * combine masks with & and |, never && or ||. */
#ifndef NN_LANE_H
#define NN_LANE_H

#include "vector.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif

#ifndef NN_BANKED
#define NN_BANKED 0
#endif

#if NN_BANKED && NN_WIDTH > 1

#define NN_LANES NN_WIDTH
#define NN_UNITS 1
typedef nn_vec nn_lane;
typedef nn_vec_mask nn_mask;

#define nn_each(x) nn_splat(x)
#define nn_select nn_vec_select
#define nn_min nn_vec_min
#define nn_max nn_vec_max
#define nn_abs nn_vec_abs
#define nn_any nn_vec_any
#define nn_all nn_vec_all
#define nn_not(mask) (~(mask))
#define nn_first_unit(v) (v)
#define nn_sum_units(v) (v)

#else

#define NN_LANES 1
#define NN_UNITS NN_WIDTH
typedef nn_real nn_lane;
typedef int nn_mask;

#define nn_each(x) ((nn_real)(x))
#define nn_select nn_real_select
#define nn_min nn_real_min
#define nn_max nn_real_max
#define nn_abs nn_real_abs
#define nn_any(mask) (mask)
#define nn_all(mask) (mask)
#define nn_not(mask) (!(mask))
#define nn_first_unit nn_vec_first
#define nn_sum_units nn_vec_sum

#endif

/* How many vectors hold this many units. */
#define NN_VECTORS(units) ((int32_t)(((uint32_t)(units) + NN_UNITS - 1) / NN_UNITS))

/* NaN becomes `low`. */
#define nn_clamp(x, low, high) nn_min(nn_max(x, low), high)

NN_INLINE nn_lane nn_bounded(nn_lane x) { return nn_clamp(x, -NN_HUGE, NN_HUGE); }
NN_INLINE nn_mask nn_in_range(nn_lane x) { return nn_abs(x) <= NN_HUGE; }
NN_INLINE nn_lane nn_flush(nn_lane x) {
#if NN_UNITS > 1
    /* A branch that is almost never taken, so that the test adds nothing to the latency of a step.
     * Zero wraps round to the largest integer, and so does not take it. */
    const union {
        nn_real number;
        nn_bits bits;
    } value = {x}, tiny = {NN_TINY};
    if (NN_RARELY((nn_bits)(2 * value.bits - 1) < 2 * tiny.bits - 1)) {
        __asm__ volatile(""); /* keeps it a branch */
        return 0;
    }
    return x;
#else
    return nn_select(nn_abs(x) < NN_TINY, 0, x);
#endif
}
NN_INLINE nn_lane nn_one_if(nn_mask mask) { return nn_select(mask, 1, 0); }
NN_INLINE nn_lane nn_sign(nn_lane x) { return nn_select(x > 0, 1, nn_select(x < 0, -1, 0)); }
NN_INLINE nn_lane nn_round(nn_lane x) { return (x + NN_ROUNDER) - NN_ROUNDER; }

/* The last vector of `units` values, with zero in the places that hold no unit. */
NN_INLINE nn_vec nn_without_padding(nn_vec last, int32_t units) {
#if NN_UNITS > 1
    const nn_real used = (nn_real)(units - (NN_VECTORS(units) - 1) * NN_UNITS);
    return nn_vec_select(nn_vec_positions() < used, last, 0);
#else
    (void)units;
    return last;
#endif
}

#endif
