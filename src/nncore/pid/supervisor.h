/* The supervisor: judges each swing of the error as it ends, and scales the starting gains.
 *
 *   gains = (kp, ki reset, kd) scale,  each times the factor that a neural law gives it
 *
 * Swings of one length that hardly decay are an oscillation, and cut the gains. A cut is only a
 * probe until the oscillation proves to be the loop's own, by growing or by driving the output to
 * both limits; one that a disturbance forces outlasts the probe, which is then undone. A sluggish
 * setpoint step raises the gains, and well-damped swings win back what was cut.
 * docs/laws/neural-pid.md gives each rule. */
#ifndef NN_PID_SUPERVISOR_H
#define NN_PID_SUPERVISOR_H

#include "swing.h"

/* Bounds, relative to the starting gains: on `scale`, on `reset`, and on a gain with all its factors. */
#define NN_LEAST_SCALE NN_R(1.0 / 32)
#define NN_MOST_SCALE NN_R(6)
#define NN_LEAST_RESET NN_R(1.0 / 16)
#define NN_LEAST_FACTOR (NN_LEAST_SCALE * NN_LEAST_RESET)
#define NN_MOST_FACTOR NN_R(8)

/* A swing says something when its peak is this many noise bands, and it lasts this many samples. */
#define NN_CLEAR_OF_NOISE 3
#define NN_FEWEST_SAMPLES NN_R(6.5)

/* An oscillation keeps more than this part of its height from one period to the next. */
#define NN_POORLY_DAMPED NN_R(0.25)

/* Evidence of an oscillation: regular swings add up to 1 each, and irregular ones take 2 away. */
#define NN_REGULAR_WITHIN NN_R(0.2)
#define NN_SAMPLES_OF_EVIDENCE 16
#define NN_LEAST_EVIDENCE NN_R(-4)

/* A peak this much above the record is growth; this many in one unrest prove it the loop's own. */
#define NN_GROWTH NN_R(1.5)
#define NN_RUNAWAY 6

/* Swings for a cut to take effect, to be judged, and to be tried again; the part of the peak that is
 * left if it has helped. */
#define NN_CUT_SETTLES 2
#define NN_CUT_JUDGED 4
#define NN_CUT_RETRIED 128
#define NN_CUT_HELPED NN_R(0.6)
#define NN_DEEPEST_CUT NN_R(0.4)

/* What a swing may win back, and how many of the swings that caused a cut make one overdue. */
#define NN_RECOVERY NN_R(0.15)
#define NN_OVERDUE 32

/* A step whose width is more than this many tops is sluggish. */
#define NN_SLUGGISH NN_R(2.2)

/* The overshoot after a load that gives about the least absolute error. */
#define NN_BEST_OVERSHOOT NN_R(0.12)

/* `scale_home` and `reset_home` are where an undone probe goes back to. The last lengths are 0
 * unless those swings ended by reversing. `record` is the highest peak of the present unrest. */
#define NN_SUPERVISOR_FIELDS(X)             \
    X(PART, swing, nn_swing)                \
    X(STATE, scale, 1)                      \
    X(STATE, reset, 1)                      \
    X(STATE, scale_home, 1)                 \
    X(STATE, reset_home, 1)                 \
    X(STATE, least_scale, NN_LEAST_SCALE)   \
    X(STATE, most_scale, NN_MOST_SCALE)     \
    X(STATE, last_peak, 0)                  \
    X(STATE, earlier_peak, 0)               \
    X(STATE, last_length, 0)                \
    X(STATE, earlier_length, 0)             \
    X(STATE, evidence, 0)                   \
    X(STATE, record, 0)                     \
    X(STATE, records, 0)                    \
    X(STATE, may_probe, 1)                  \
    X(STATE, peak_at_cut, 0)                \
    X(STATE, since_cut, NN_CUT_JUDGED)
NN_FIELDS(nn_supervisor, NN_SUPERVISOR_FIELDS)

/* The swing that has ended. Every mask is false in the loops where none has.
 *
 *   quiet, spell   it was no swing, but rest; rest that ran for a whole spell
 *   clear          well above the noise
 *   linked         a swing reversed into it, and it is poorly damped
 *   regular        linked, rounded like a sine, and as long as one of the two before
 *   free           the output was applied nearly as asked
 *   step, load     a clean response to a setpoint step, or to a disturbance
 *   lingered       ended for lasting too long
 *   decay          the ratio of peaks over a whole period */
typedef struct {
    nn_mask quiet, spell, clear, linked, regular, reversed, brief, free, step, load, lingered;
    nn_lane peak, decay, overshoot;
} nn_verdict;

/* False among irregular swings, as from a random disturbance: no swing then stands for the loop. */
NN_INLINE nn_mask nn_supervisor_is_calm(const nn_supervisor *s) {
    return s->evidence > NN_LEAST_EVIDENCE + 1;
}

NN_INLINE nn_verdict nn_supervisor_classify(const nn_supervisor *s, const nn_loop *loop, nn_turn turn) {
    const nn_swing *swing = &s->swing;
    const nn_lane dt = loop->port.dt, age = swing->age;
    const nn_mask rest = nn_swing_is_quiet(swing), swung = turn.ends & nn_not(rest);
    const nn_mask unprompted = swung & (swing->step == 0);
    nn_verdict v;
    v.peak = nn_bounded(nn_max(swing->peak, -swing->trough));
    v.quiet = turn.ends & rest;
    v.spell = v.quiet & (age > swing->grace);
    v.clear = swung & (v.peak > NN_CLEAR_OF_NOISE * swing->band);
    v.reversed = swung & turn.reversed & nn_not(turn.stepped);
    v.brief = age < NN_FEWEST_SAMPLES * dt;
    v.lingered = swung & (swing->width > nn_min(swing->patience * swing->top, swing->longest));
    const nn_lane ratio = v.peak / s->last_peak;
    v.decay = nn_select(s->earlier_length > 0, v.peak / s->earlier_peak, ratio * ratio);
    v.linked = unprompted & (s->last_length > 0) & (v.decay > NN_POORLY_DAMPED);

    const nn_lane mismatch = nn_min(nn_abs(age - s->last_length), nn_abs(age - s->earlier_length));
    v.regular = v.linked & v.reversed & (3 * swing->top + NN_R(11.9) * dt > age) &
                (mismatch < NN_REGULAR_WITHIN * age + NN_R(1.1) * dt);

    /* Noise alone takes the trough most of a band below zero. */
    const nn_lane beyond = (-swing->trough - NN_R(0.7) * swing->band) / v.peak;
    v.overshoot = nn_select(v.reversed, NN_SWING_FOOT, nn_clamp(beyond, -NN_SWING_FOOT, NN_SWING_FOOT));

    const nn_lane effort = v.peak * (nn_abs(loop->gains[NN_P]) + nn_abs(loop->gains[NN_I]) * swing->width);
    v.free = 4 * swing->denied <= effort;

    const nn_mask usable = v.clear & (5 * swing->travel < v.peak) & (loop->port.learning > 0);
    const nn_mask calm = nn_supervisor_is_calm(s);
    v.step = usable & (v.peak < NN_GROWTH * swing->step) & (swing->top > NN_R(1.5) * dt) &
             (calm | (2 * s->last_peak < v.peak));
    /* A flat top is a sensor's next level, and a swing that a step cut short shows no overshoot. */
    v.load = usable & unprompted & v.free & nn_not(v.brief) & (s->last_length == 0) &
             (v.peak > NN_SWING_FOOT * s->last_peak) & (swing->top < NN_R(0.9) * swing->width) &
             (nn_not(turn.stepped) | (age > NN_R(1.55) * swing->width)) & calm;
    return v;
}

/* Keeps the evidence and the record of the present unrest. Tells whether this swing broke it. */
NN_INLINE nn_mask nn_supervisor_weigh(nn_supervisor *s, const nn_loop *loop, nn_turn turn, nn_verdict v) {
    const nn_mask prompted = turn.ends & (s->swing.step > 0);
    const nn_mask irregular = v.linked & nn_not(v.regular | turn.stepped) & (s->earlier_length > 0);
    const nn_lane weight = nn_min(s->swing.age / (NN_SAMPLES_OF_EVIDENCE * loop->port.dt), 1);
    nn_lane evidence = s->evidence + nn_select(v.regular, weight, nn_select(irregular, -2, 0));
    evidence = nn_select(v.spell, nn_min(evidence + 2, 0), evidence);
    evidence = nn_select(prompted & v.clear, 0, evidence);
    s->evidence = nn_clamp(evidence, NN_LEAST_EVIDENCE, 1);

    const nn_mask helped = turn.ends & (v.peak < NN_CUT_HELPED * s->peak_at_cut);
    s->scale_home = nn_select(helped, s->scale, s->scale_home);
    s->reset_home = nn_select(helped, s->reset, s->reset_home);
    s->peak_at_cut = nn_select(helped, 0, s->peak_at_cut);

    const nn_mask anew = prompted | (v.spell & (4 * v.peak < s->record));
    s->record = nn_select(anew, 0, s->record);
    s->records = nn_select(anew, 0, s->records);
    s->since_cut += nn_select(anew, NN_CUT_JUDGED, nn_one_if(turn.ends & nn_not(v.quiet)));
    s->since_cut = nn_min(s->since_cut, NN_CUT_RETRIED);
    s->may_probe = nn_select(anew | helped | (s->since_cut >= NN_CUT_RETRIED), 1, s->may_probe);

    /* Less gain lets a forced oscillation rise once; that is no growth. */
    const nn_mask settling = s->since_cut <= NN_CUT_SETTLES;
    const nn_mask grew = v.reversed & nn_not(settling) & (v.peak > NN_GROWTH * s->record);
    s->record = nn_select(grew | (turn.ends & settling), nn_max(s->record, v.peak), s->record);
    s->records = nn_min(s->records + nn_one_if(grew), NN_RUNAWAY);
    return grew;
}

/* The cut falls on ki in full, and on kp and kd by the part that kp plays at this frequency: on a
 * plant that integrates, less kp would make a slow oscillation worse. */
NN_INLINE void nn_supervisor_cut(nn_supervisor *s, const nn_loop *loop, nn_verdict v, nn_mask cuts,
                                 nn_mask proven) {
    const nn_lane cut = nn_clamp(1 / (1 + v.decay), NN_DEEPEST_CUT, nn_select(proven, NN_R(0.5), 1));
    const nn_lane length = nn_select(v.spell, loop->port.dt, s->swing.age);
    const nn_lane lag = loop->ki * s->reset * length / (NN_R(3.14) * loop->kp);
    const nn_lane share = nn_clamp(1 / (1 + lag * lag), 0, 1);
    const nn_lane reset = nn_max(s->reset * cut / (1 - (1 - cut) * share), NN_LEAST_RESET);
    s->scale = nn_select(cuts, nn_max(s->scale * cut * s->reset / reset, s->least_scale), s->scale);
    s->reset = nn_select(cuts, reset, s->reset);

    s->scale_home = nn_select(proven, s->scale, s->scale_home);
    s->reset_home = nn_select(proven, s->reset, s->reset_home);
    s->may_probe = nn_select(cuts, nn_one_if(proven), s->may_probe);
    s->record = nn_select(cuts, v.peak, s->record);
    s->peak_at_cut = nn_select(cuts, v.peak, s->peak_at_cut);
    s->records = nn_select(cuts, 0, s->records);
    s->evidence = nn_select(cuts, 0, s->evidence);
    s->since_cut = nn_select(cuts, 0, s->since_cut);
    s->swing.longest = nn_select(cuts, nn_bounded(NN_OVERDUE * s->swing.age), s->swing.longest);
}

/* Wins back what was cut, and hastens a sluggish step. */
NN_INLINE void nn_supervisor_raise(nn_supervisor *s, const nn_loop *loop, nn_verdict v, nn_mask forced) {
    const nn_swing *swing = &s->swing;
    const nn_mask may = v.free & (loop->port.learning > 0);
    const nn_mask overdue = may & v.lingered & (swing->width > swing->longest);
    /* A swing much slower than those that were cut is not of their making. */
    const nn_lane length = nn_select(nn_supervisor_is_calm(s), swing->width * NN_R(0.67), swing->age);
    const nn_mask slow = may & v.clear & (swing->step == 0) & nn_not(v.regular | v.load) &
                         (NN_OVERDUE * length > swing->longest + loop->port.dt);
    const nn_lane damping = nn_select(v.load | (v.step & may), 1 - v.overshoot / NN_SWING_FOOT,
                                      nn_one_if(forced | slow));
    const nn_lane recovery = nn_select(overdue, 2, 1 + NN_RECOVERY * damping);
    const nn_lane scale_goal = nn_select(forced, s->scale_home, 1);
    const nn_lane reset_goal = nn_select(forced, s->reset_home, 1);
    const nn_lane recovered = nn_max(s->scale, nn_min(s->scale * recovery, scale_goal));
    const nn_lane reset = nn_max(s->reset, nn_min(s->reset * recovery, reset_goal));
    s->reset = nn_select(slow & v.reversed, s->reset, reset);

    /* Without an integral a step may linger for good, and the first step may not start from rest. */
    const nn_mask timed = v.step & may & ((v.lingered & (loop->ki != 0)) |
                                          (nn_not(v.lingered) & (swing->started > 0)));
    const nn_lane slowness = swing->width / (NN_SLUGGISH * swing->top);
    const nn_lane hastened = s->scale * nn_select(timed, nn_clamp(slowness * slowness, 1, 2), 1);
    s->scale = nn_min(nn_select(v.step & nn_not(overdue), hastened, recovered), s->most_scale);

    s->scale_home = nn_max(s->scale_home, s->scale);
    s->reset_home = nn_max(s->reset_home, s->reset);
    s->swing.longest = nn_select((s->scale >= 1) & (s->reset >= 1), NN_HUGE, swing->longest);
}

/* Brief irregular swings are noise, and widen the band; quiet narrows it. */
NN_INLINE void nn_supervisor_track_noise(nn_supervisor *s, const nn_loop *loop, nn_turn turn,
                                         nn_verdict v) {
    nn_swing *swing = &s->swing;
    const nn_mask swung = turn.ends & nn_not(v.quiet);
    const nn_mask noise = swung & v.brief & (swing->step == 0) & nn_not(v.regular);
    const nn_mask narrows = v.spell | (swung & nn_not(v.brief)) | (v.regular & (s->evidence >= 1));
    nn_lane band = swing->band * nn_select(narrows, NN_R(0.9), 1);
    band = nn_select(swung, nn_max(band, v.peak / 32), band) + nn_select(noise, v.peak / 5, 0);
    band = nn_select(v.spell, nn_min(band, swing->peak - swing->trough), band);
    const nn_lane rounding = 16 * NN_EPSILON * nn_abs(loop->y) + NN_TINY;
    swing->band = nn_select(turn.ends, nn_clamp(band, rounding, NN_HUGE / 2), swing->band);
}

/* Judges the swings that `turn` ends. The caller learns from the verdict, then calls
 * nn_supervisor_resume and nn_supervisor_apply. */
NN_KERNEL nn_verdict nn_supervisor_judge(nn_supervisor *s, const nn_loop *loop, nn_turn turn) {
    nn_swing *swing = &s->swing;
    nn_verdict v = nn_supervisor_classify(s, loop, turn);
    const nn_mask grew = nn_supervisor_weigh(s, loop, turn, v);

    /* If another hand held the output all along, the swing was not ours. */
    const nn_mask ours = (loop->port.learning > 0) & (v.free | (swing->overridden < NN_R(0.9) * swing->age));
    const nn_mask oscillates = ours & v.regular & v.clear & (s->evidence >= 1) & (v.peak > 2 * swing->travel);
    const nn_mask slams = (swing->met_low * swing->met_high > 0) & (swing->step == 0);
    const nn_mask proven = ours & (v.spell | (v.reversed & (s->since_cut >= NN_CUT_SETTLES))) &
                           (slams | (s->records >= NN_RUNAWAY) | (oscillates & grew & (s->may_probe == 0)));
    const nn_mask due = oscillates & (s->since_cut >= NN_CUT_JUDGED);
    const nn_mask cuts = proven | (due & (s->may_probe > 0));
    const nn_mask forced = due & nn_not(cuts);
    v.load &= nn_not(cuts);
    v.step &= ours;
    nn_supervisor_cut(s, loop, v, cuts, proven);
    s->peak_at_cut = nn_select(forced, 0, s->peak_at_cut);
    nn_supervisor_raise(s, loop, v, forced);
    v.load |= cuts;
    v.overshoot = nn_select(cuts, NN_SWING_FOOT, v.overshoot);

    /* Limits met in one swing count in the next while the error keeps reversing. */
    const nn_mask parted = cuts | v.spell | (turn.ends & ((swing->step > 0) | nn_not(v.quiet | v.reversed)));
    swing->met_low = nn_select(parted, 0, swing->met_low);
    swing->met_high = nn_select(parted, 0, swing->met_high);
    return v;
}

/* Files the swings that have ended, and begins the next. */
NN_KERNEL void nn_supervisor_resume(nn_supervisor *s, nn_loop *loop, nn_turn turn, nn_verdict v,
                                    nn_lane dr) {
    nn_supervisor_track_noise(s, loop, turn, v);
    const nn_lane earlier_length = nn_select(v.reversed, s->last_length, 0);
    s->earlier_length = nn_select(turn.ends, earlier_length, s->earlier_length);
    s->last_length = nn_select(turn.ends, nn_select(v.reversed, s->swing.age, 0), s->last_length);
    s->earlier_peak = nn_select(turn.ends, s->last_peak, s->earlier_peak);
    s->last_peak = nn_select(turn.ends, v.peak, s->last_peak);
    nn_swing_begin(&s->swing, loop, turn, dr);

    const nn_mask bound = (s->scale <= s->least_scale) | (s->scale >= s->most_scale);
    const nn_lane active = nn_select(nn_supervisor_is_calm(s),
                                     nn_select(bound, NN_R(NN_AT_BOUND), NN_R(NN_LEARNING)),
                                     NN_R(NN_UNCERTAIN));
    const nn_mask noise = nn_swing_is_quiet(&s->swing) | ((s->swing.step == 0) & nn_not(v.clear));
    loop->status = nn_select(turn.ends, nn_select(noise, NN_R(NN_QUIET), active), loop->status);
}

/* How far a load's overshoot fell short of the best: from 1 for none, down to -1.5. 0 if no load. */
NN_INLINE nn_lane nn_verdict_load_lesson(nn_verdict v) {
    return nn_select(v.load, nn_min(1 - v.overshoot / NN_BEST_OVERSHOOT, 1), 0);
}

/* The gains that the supervisor and a law's `factors` give, before the user's bounds. */
NN_INLINE void nn_supervisor_gains(const nn_supervisor *s, const nn_loop *loop, const nn_lane factors[3],
                                   nn_lane gains[3]) {
    const nn_lane start[3] = {loop->kp, loop->ki, loop->kd};
    NN_UNROLL
    for (int i = 0; i < 3; i++) {
        const nn_lane factor = factors[i] * (i == NN_I ? s->scale * s->reset : s->scale);
        gains[i] = start[i] * nn_clamp(factor, NN_LEAST_FACTOR, NN_MOST_FACTOR);
    }
}

NN_INLINE void nn_supervisor_apply(const nn_supervisor *s, nn_loop *loop, const nn_lane factors[3]) {
    nn_lane gains[3];
    nn_supervisor_gains(s, loop, factors, gains);
    nn_loop_set_gains(loop, gains[NN_P], gains[NN_I], gains[NN_D]);
}

/* Keeps `scale` where it still moves kp or ki within the user's bounds, so that it cannot wind up. */
static inline void nn_supervisor_refresh(nn_supervisor *s, const nn_loop *loop) {
    const nn_lane start[2] = {loop->kp, loop->ki};
    const nn_lane least[2] = {loop->kp_least, loop->ki_least}, most[2] = {loop->kp_most, loop->ki_most};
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
#define NN_SUPERVISED_FAMILY(T)                                                            \
    static inline void T##_follow(T *s, nn_lane u) {                                       \
        s->supervisor.swing.overridden += nn_select(u != s->loop.applied, s->loop.port.dt, 0); \
        nn_loop_follow(&s->loop, u);                                                       \
    }                                                                                      \
    static inline void T##_refresh(T *s) {                                                 \
        nn_lane gains[3];                                                                  \
        nn_loop_refresh(&s->loop);                                                         \
        nn_supervisor_refresh(&s->supervisor, &s->loop);                                   \
        nn_supervisor_gains(&s->supervisor, &s->loop, s->factors, gains);                  \
        nn_loop_retune(&s->loop, gains[NN_P], gains[NN_I], gains[NN_D]);                   \
    }                                                                                      \
    static inline void T##_forget(T *s) {                                                  \
        const nn_lane band = s->supervisor.swing.band;                                     \
        nn_supervisor_clear(&s->supervisor);                                               \
        s->supervisor.swing.band = band;                                                   \
        s->supervisor.swing.started = nn_one_if(s->loop.phase == NN_R(NN_LOOP_RUNNING));   \
        T##_unlearn(s);                                                                    \
        T##_refresh(s);                                                                    \
    }                                                                                      \
    static inline void T##_reset(T *s) {                                                   \
        T##_clear(s);                                                                      \
        T##_forget(s);                                                                     \
    }

#endif
