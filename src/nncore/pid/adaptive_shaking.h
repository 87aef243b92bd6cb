/* AdaptivePID's watch for a loop that shakes. It needs no model: higher gains can wake a resonance
 * that is too fast for the models to see. */
#ifndef NN_PID_ADAPTIVE_SHAKING_H
#define NN_PID_ADAPTIVE_SHAKING_H

#include "adaptive_models.h"
#include "loop.h"

/* The loop shakes if y moves fast in more than this share of so many ticks. A tick in which it
 * turns right round at twice that pace, or goes at ten times, counts several times. */
#define NN_SHAKING_SHARE NN_R(0.6)
#define NN_SHAKING_TICKS NN_R(32)
#define NN_SHAKING_VIOLENT NN_R(8)

/* What a lesson leaves of the size of earlier ones. */
#define NN_TAUGHT_KEPT NN_R(0.94)

/* What a contest leaves of the count of slams, and the count at which they come too fast for the
 * models: three in two contests. */
#define NN_SLAMS_KEPT NN_R(0.75)
#define NN_MOST_SLAMS NN_R(6.01)

/* Only a wild sample asks for an output this many ranges beyond a limit. */
#define NN_WILD_EXCESS 4

/* `taught` is rr in recent lessons: about a thirtieth of the square of their steps. A slam takes
 * the output from one limit to the other; `last_excess` tells which it met last. */
#define NN_SHAKING_FIELDS(X) \
    X(STATE, taught, 0)      \
    X(STATE, share, 0)       \
    X(STATE, last_move, 0)   \
    X(STATE, last_excess, 0) \
    X(STATE, slams, 0)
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

NN_INLINE void nn_shaking_note_limit(nn_shaking *s, const nn_loop *loop, nn_mask ours) {
    const nn_port *port = &loop->port;
    const nn_mask met = ours & (loop->excess != 0) &
                        ((port->output <= port->low) | (port->output >= port->high)) &
                        (nn_abs(loop->excess) / NN_WILD_EXCESS < port->high - port->low);
    s->slams += nn_one_if(met & (loop->excess * s->last_excess < 0));
    s->last_excess = nn_select(met, loop->excess, s->last_excess);
}

/* At a contest: whether the output slams too fast. The count then starts afresh. */
NN_INLINE nn_mask nn_shaking_slams(nn_shaking *s, nn_mask scheduled) {
    const nn_mask slams = scheduled & (s->slams > NN_MOST_SLAMS);
    s->slams = nn_select(slams, 0, nn_flush(s->slams * nn_select(scheduled, NN_SLAMS_KEPT, 1)));
    return slams;
}

#endif
