/* AdaptivePID's watch for a loop that shakes. It needs no model: higher gains can wake a resonance
 * that is too fast for the models to see. */
#ifndef NN_PID_ADAPTIVE_SHAKING_H
#define NN_PID_ADAPTIVE_SHAKING_H

#include "adaptive_models.h"

/* The loop shakes if y moves fast in more than this share of so many ticks. A tick in which it
 * turns right round at twice that pace, or goes at ten times, counts several times. */
#define NN_SHAKING_SHARE NN_R(0.6)
#define NN_SHAKING_TICKS NN_R(32)
#define NN_SHAKING_VIOLENT NN_R(8)

/* What a lesson leaves of the size of earlier ones. */
#define NN_TAUGHT_KEPT NN_R(0.94)

/* `taught` is rr in recent lessons: about a thirtieth of the square of their steps. */
#define NN_SHAKING_FIELDS(X) \
    X(STATE, taught, 0)      \
    X(STATE, share, 0)       \
    X(STATE, last_move, 0)
NN_FIELDS(nn_shaking, NN_SHAKING_FIELDS)

static inline void nn_shaking_note_lesson(nn_shaking *s, const nn_models *models, nn_mask lesson) {
    const nn_lane kept = nn_faded(s->taught, nn_each(NN_TAUGHT_KEPT), nn_each(0));
    s->taught = nn_select(lesson, nn_max(models->rr, kept), s->taught);
}

/* At the end of a tick. y is fast if it has moved by more than the setpoint accounts for, and by
 * more than about a twelfth of the steps that taught us. */
NN_INLINE void nn_shaking_feel(nn_shaking *s, const nn_models *models, nn_mask tick) {
    const nn_lane y = models->level[NN_SIGNAL_Y], r = models->level[NN_SIGNAL_R];
    const nn_lane usual = 4 * (r * r + models->rr) + s->taught / 4;
    const nn_mask violent = (-y * s->last_move > 4 * usual) | (y * y > 100 * usual);
    const nn_lane weight = nn_select(violent, NN_SHAKING_VIOLENT, 1);
    const nn_lane fast = nn_select((s->taught > 0) & (y * y > usual), weight, 0);
    s->share = nn_flush(s->share + nn_select(tick, (fast - s->share) * (1 / NN_SHAKING_TICKS), 0));
    s->last_move = nn_select(tick, y, s->last_move);
}

NN_INLINE nn_mask nn_shaking_now(const nn_shaking *s) { return s->share > NN_SHAKING_SHARE; }

#endif
