/* Plain code on one loop of a bank, for work so rare and branching that selects would not pay.
 *
 * NN_ONE_LOOP(T, TABLE) defines T_one, the fields of T as plain numbers, and T_of(s, lane), which
 * points at those of one loop. The table may hold STATE, SETTING and PART rows. In a bank each
 * number is followed by room for the other loops, so the view needs no copy. */
#ifndef NN_PID_ONE_LOOP_H
#define NN_PID_ONE_LOOP_H

#include "../base/fields.h"

#if NN_LANES > 1

#define nn_at(lanes, lane) ((lanes)[lane])

#define NN_ONE_MEMBER(kind, name, ...) NN_ONE_##kind(name, __VA_ARGS__)
#define NN_ONE_STATE(name, ...) nn_real name, name##_others[NN_LANES - 1];
#define NN_ONE_SETTING NN_ONE_STATE
#define NN_ONE_PART(name, type) type##_one name;

#define NN_ONE_LOOP(T, TABLE)                   \
    typedef struct __attribute__((may_alias)) { \
        TABLE(NN_ONE_MEMBER)                    \
    } T##_one;                                  \
    NN_INLINE T##_one *T##_of(T *s, int lane) { return (T##_one *)((nn_real *)s + lane); }

#else

#define nn_at(lanes, lane) (lanes)

#define NN_ONE_LOOP(T, TABLE) \
    typedef T T##_one;        \
    NN_INLINE T##_one *T##_of(T *s, int lane) { return (void)lane, s; }

#endif

/* Runs its body for each `lane` in the mask, of which the caller knows there is one. */
#define NN_EACH_LANE(lane, mask)                \
    for (int lane = 0; lane < NN_LANES; lane++) \
        if (NN_LANES == 1 || nn_at(mask, lane))

/* NaN becomes `low`. */
NN_INLINE nn_real nn_real_clamp(nn_real x, nn_real low, nn_real high) {
    return nn_real_min(nn_real_max(x, low), high);
}

#endif
