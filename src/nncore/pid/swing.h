/* Cuts the error into swings, and measures the one in progress.
 *
 * A swing begins when the error leaves the noise band or the setpoint steps. It ends when the error
 * reverses, dies away or lingers, or at the next step. Between swings the loop is quiet, which is
 * measured in the same way, in spells. This is all that a supervised law does in a usual sample. */
#ifndef NN_PID_SWING_H
#define NN_PID_SWING_H

#include "loop.h"
#include "one_loop.h"

/* Levels, as parts of the swing's peak. */
#define NN_SWING_TOP NN_R(0.8)
#define NN_SWING_FOOT NN_R(0.3)

/* A swing says something when its peak is this many noise bands. */
#define NN_CLEAR_OF_NOISE 3

/* A swing has died away at this many widths, and a step's lingers at a width of this many tops. */
#define NN_SWING_DIES NN_R(2.5)
#define NN_SWING_LINGERS NN_R(3.499)

/* In nominal samples: a quiet spell, and the time constant of the offset that ki = 0 leaves. */
#define NN_QUIET_SPELL 128
#define NN_OFFSET_SAMPLES 256

/* Undoing a setpoint weight multiplies the noise by its inverse, so a smaller one counts as this.
 */
#define NN_LEAST_UNDONE_WEIGHT NN_R(0.25)

/* What `track` has told in this swing: nothing, only other values than ours, or ours at least once.
 */
enum { NN_UNTRACKED, NN_OVERRIDDEN, NN_OBEYED };

/* Errors are taken along `side`, and times are in the user's units. `top` and `width` are the times
 * spent above NN_SWING_TOP and NN_SWING_FOOT. A limit can keep an oscillation on one side of
 * zero, so once a held swing has fallen by half, `rebound` counts as a reversal.
 * `step` is the size of the setpoint step that began the
 * swing, and `travel` the furthest that the setpoint has gone since. `denied` sums the output that
 * was asked for and not applied.
 * `stirred` is 1 from a step for as long as the error keeps reversing. `outlook` is the loop's
 * status once the swing is clear of the noise. */
#define NN_SWING_FIELDS(X)          \
    X(STATE, side, 1)               \
    X(STATE, peak, 0)               \
    X(STATE, trough, 0)             \
    X(STATE, rebound, NN_HUGE)      \
    X(STATE, age, 0)                \
    X(STATE, top, 0)                \
    X(STATE, width, 0)              \
    X(STATE, band, 0)               \
    X(STATE, ceiling, 0)            \
    X(STATE, grace, 0)              \
    X(STATE, patience, NN_HUGE)     \
    X(STATE, longest, NN_HUGE)      \
    X(STATE, step, 0)               \
    X(STATE, shift, 0)              \
    X(STATE, travel, 0)             \
    X(STATE, denied, 0)             \
    X(STATE, tracked, NN_UNTRACKED) \
    X(STATE, met_low, 0)            \
    X(STATE, met_high, 0)           \
    X(STATE, stirred, 0)            \
    X(STATE, offset, 0)             \
    X(STATE, outlook, NN_LEARNING)  \
    X(STATE, started, 0)
NN_FIELDS(nn_swing, NN_SWING_FIELDS)
NN_ONE_LOOP(nn_swing, NN_SWING_FIELDS)

/* What a sample does to the swing in progress. */
typedef struct {
    nn_lane e, dt;
    nn_mask ends, stepped;
} nn_turn;

NN_INLINE nn_lane nn_swing_foot(const nn_swing *s) {
    return nn_max(NN_SWING_FOOT * s->peak, s->band);
}

/* Whether the error has gone a foot past zero, or above `most`. */
NN_INLINE nn_mask nn_swing_leaves(const nn_swing *s, nn_lane along, nn_lane most) {
    return (along < -nn_swing_foot(s)) | (along > most);
}

NN_INLINE void nn_swing_note_limits(nn_swing *s, const nn_loop *loop) {
    const nn_mask held = loop->excess != 0;
    s->denied = nn_min(s->denied + nn_abs(loop->excess), NN_HUGE);
    s->met_low = nn_select(held & (loop->port.output <= loop->port.low), 1, s->met_low);
    s->met_high = nn_select(held & (loop->port.output >= loop->port.high), 1, s->met_high);
    const nn_mask fell =
        s->side * loop->e < nn_min(s->peak / 2, s->peak - NN_CLEAR_OF_NOISE * s->band);
    s->rebound = nn_select((s->denied > 0) & fell, NN_SWING_TOP * s->peak, s->rebound);
    s->outlook = nn_select(held, NN_R(NN_SATURATED), s->outlook);
}

/* What to take off the error so that it swings as that of a plain PID would.
 *
 * With no integral, the error need not return to zero: its slow mean comes off. A setpoint weight b
 * filters a step by (1 + b Ti s) / (1 + Ti s), which hides the loop's own pace: that is undone. */
NN_INLINE nn_lane nn_swing_offset(nn_swing *s, const nn_loop *loop, nn_sensed now, nn_lane dt) {
    const nn_lane mean =
        nn_select(s->step == 0, (now.e - s->offset) * NN_R(1.0 / NN_OFFSET_SAMPLES), 0);
    const nn_lane weight = nn_max(loop->setpoint_weight, NN_LEAST_UNDONE_WEIGHT);
    const nn_lane lag = weight * nn_abs(loop->gains[NN_P]), spent = dt * nn_abs(loop->gains[NN_I]);
    const nn_lane lead =
        nn_select(s->stirred > 0, (1 - loop->setpoint_weight) / weight * now.dy, 0);
    const nn_lane led = (s->offset + lead) * nn_clamp(lag / (lag + spent), 0, 1);
    return s->offset = nn_flush(nn_bounded(nn_select(loop->ki == 0, s->offset + mean, led)));
}

NN_INLINE nn_turn nn_swing_watch(nn_swing *s, nn_loop *loop, nn_sensed now) {
    nn_turn turn;
    turn.e = now.e;
    turn.dt = now.nominal ? now.dt : nn_min(now.dt, NN_LONGEST_SAMPLE * loop->port.dt);
    if (NN_RARELY(now.special)) {
        if (nn_any((loop->excess != 0) | (s->denied > 0))) nn_swing_note_limits(s, loop);
        if (nn_any((loop->ki == 0) | (loop->setpoint_weight < 1) | (s->offset != 0)))
            turn.e -= nn_swing_offset(s, loop, now, turn.dt);
        /* These two outlast their causes. */
        loop->special = nn_select((s->denied > 0) | (s->offset != 0), 1, loop->special);
    }
    turn.stepped = nn_abs(now.dr) > nn_max(s->peak / 2, s->band);
    if (nn_any(now.dr != 0)) {
        s->shift += nn_select(turn.stepped, 0, now.dr);
        s->travel = nn_max(s->travel, nn_abs(s->shift));
    }
    const nn_lane along = s->side * turn.e;
    const nn_mask overdue = (s->age > s->grace + NN_SWING_DIES * s->width) |
                            (s->width > nn_min(s->patience * s->top, s->longest));
    turn.ends = overdue | turn.stepped | nn_swing_leaves(s, along, nn_min(s->rebound, s->ceiling));
    return turn;
}

NN_INLINE void nn_swing_extend(nn_swing *s, nn_turn turn) {
    const nn_lane along = s->side * turn.e;
    /* A new peak is above its own levels, so the old ones give the same answer, and sooner. */
    s->top += nn_select(along > NN_SWING_TOP * s->peak, turn.dt, 0);
    s->width += nn_select(along > nn_swing_foot(s), turn.dt, 0);
    s->peak = nn_max(s->peak, along);
    s->trough = nn_min(s->trough, along);
    s->age += turn.dt;
}

/* The end of a swing in one loop, and what that loop's shell holds. `dt` is the nominal one. */
typedef struct {
    nn_real e, jump, r, dt, kp, ki, weight;
    int stepped, reversed, learns, inverts;
} nn_ending;

NN_INLINE nn_ending nn_ending_of(const nn_swing *swings, const nn_loop *loop, nn_sensed now,
                                 nn_turn turn, int lane) {
    const nn_mask reversed = nn_swing_leaves(swings, swings->side * turn.e, swings->rebound);
    nn_ending end;
    (void)lane;
    end.e = nn_at(turn.e, lane);
    end.jump = nn_at(now.dr, lane);
    end.r = nn_at(loop->r, lane);
    end.dt = nn_at(loop->port.dt, lane);
    end.kp = nn_real_abs(nn_at(loop->gains[NN_P], lane));
    end.ki = nn_real_abs(nn_at(loop->gains[NN_I], lane));
    end.weight = nn_at(loop->setpoint_weight, lane);
    end.stepped = nn_at(turn.stepped, lane) != 0;
    end.reversed = nn_at(reversed, lane) && !end.stepped;
    end.learns = nn_at(loop->port.learning, lane) > 0;
    end.inverts = nn_at(loop->kp, lane) + nn_at(loop->ki, lane) < 0;
    return end;
}

NN_INLINE int nn_swing_is_quiet(const nn_swing_one *s) { return s->ceiling < NN_HUGE; }

/* Begins the next swing, or a quiet spell. */
NN_INLINE void nn_swing_begin(nn_swing_one *s, const nn_ending *end) {
    const nn_real size = nn_real_abs(end->e);
    if (s->age > 0) s->started = 1;
    if (!end->reversed || nn_swing_is_quiet(s)) s->stirred = 0;
    s->side = end->e < 0 ? -1 : 1;
    s->trough = size;
    s->ceiling = s->rebound = s->patience = NN_HUGE;
    s->peak = s->age = s->top = s->width = s->step = 0;
    s->shift = s->travel = s->denied = s->tracked = 0;
    if (size <= s->band) {
        s->ceiling = s->band;
        s->grace = (NN_QUIET_SPELL - NN_R(0.5)) * end->dt;
        return;
    }
    s->grace = NN_R(2.25) * end->dt;
    /* An error at the first sample is a step as well, though perhaps not from rest. */
    if (end->stepped || s->started == 0) {
        s->step = end->stepped ? nn_real_abs(end->jump) : size;
        s->patience = NN_SWING_LINGERS;
        s->stirred = 1;
    }
}

#endif
