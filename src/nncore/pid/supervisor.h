/* The supervisor: judges each swing of the error as it ends, and scales the starting gains.
 *
 *   gains = (kp, ki reset, kd) scale,  each times the factor that a neural law gives it
 *
 * Swings of one length that hardly decay are an oscillation, and cut the gains. A cut is only a
 * probe until the oscillation proves to be the loop's own, by growing or by driving the output to
 * both limits, or until the loop comes to rest. Probes do not pile up: they are given back if the
 * oscillation goes on, as one that a disturbance forces does, and otherwise expire slowly. A
 * sluggish setpoint step raises the gains, and well-damped swings win back what was cut.
 * docs/laws/neural-pid.md gives each rule. */
#ifndef NN_PID_SUPERVISOR_H
#define NN_PID_SUPERVISOR_H

#include "swing.h"

#define NN_LEAST_SCALE NN_R(1.0 / 32)
#define NN_MOST_SCALE NN_R(6)
#define NN_LEAST_RESET NN_R(1.0 / 16)

/* Times are whole samples, so the ratios that they are held against are set just off the simple
 * fractions: rounding then decides nothing, and a change of units changes no verdict. */

/* A shorter swing is brief: noise, unless it is regular. */
#define NN_FEWEST_SAMPLES NN_R(6.5)

/* An oscillation keeps more than this part of its height from one period to the next. */
#define NN_POORLY_DAMPED NN_R(0.25)

/* What is left of the noise band after a spell or a swing that it did not need. */
#define NN_BAND_KEPT NN_R(0.9)

/* Evidence of an oscillation: regular swings add up to 1 each, and irregular ones take 2 away. */
#define NN_REGULAR_WITHIN NN_R(0.2)
#define NN_SAMPLES_OF_EVIDENCE NN_R(15.99)
#define NN_LEAST_EVIDENCE NN_R(-4)

/* A peak this much above the record is growth; this many in one unrest prove it the loop's own. */
#define NN_GROWTH NN_R(1.501)
#define NN_RUNAWAY 6

/* Swings for a cut to take effect, to be judged, and to be tried again; the part of the peak that
 * is left if it has helped, and if it has worked. */
#define NN_CUT_SETTLES 2
#define NN_CUT_JUDGED 4
#define NN_CUT_RETRIED 128
#define NN_CUT_HELPED NN_R(0.6)
#define NN_CUT_WORKED NN_R(0.3)
#define NN_DEEPEST_CUT NN_R(0.4)

/* The decay of a steady oscillation. */
#define NN_STEADY_ABOVE NN_R(0.8)
#define NN_STEADY_BELOW NN_R(1.2)

/* Noise can make a loop ring, so an oscillation must be this many noise bands high. */
#define NN_RINGS_ABOVE 5

/* While probes leave less than this part of ki, only a dying oscillation brings another. */
#define NN_PROBED_BELOW NN_R(0.7)

/* The factor by which probes are given back: by a swing that outlasts them, a step, a quiet spell.
 */
#define NN_BACK_BY_SWING NN_R(1.3)
#define NN_BACK_BY_STEP 4
#define NN_BACK_BY_SPELL NN_R(1.002)

/* What each swing or spell leaves of the tolerance for a forced oscillation. */
#define NN_TOLERANCE_KEPT NN_R(0.999)

/* No loop's own oscillation falls this much at once. Wild samples do, and their cuts are undone. */
#define NN_WILD_FALL NN_R(1e4)

/* What a swing may win back, how many of the swings that caused a cut make one overdue, and what
 * that one wins back. */
#define NN_RECOVERY NN_R(0.15)
#define NN_OVERDUE 32
#define NN_OVERDUE_RECOVERY 4

/* A step whose width is more than this many tops is sluggish. A setpoint weight goes with a brisker
 * tuning: once such a loop has been found weak, a weight of 0 takes the second figure off. */
#define NN_SLUGGISH NN_R(2.101)
#define NN_BRISKER NN_R(0.2)

/* The overshoot after a load that gives about the least absolute error. */
#define NN_BEST_OVERSHOOT NN_R(0.12)

/* `scale_home` and `reset_home` are where an undone probe goes back to, and the sound values
 * are those of the last calm spell or clean response. The last lengths are 0 unless
 * those swings ended by reversing. `record` is the highest peak of the present unrest. `doubts` is
 * 1 if the oscillation under a probe was last seen so steady that a disturbance may force it.
 * A steady oscillation below `tolerated` has outlasted a probe already. */
#define NN_SUPERVISOR_FIELDS(X)           \
    X(PART, swing, nn_swing)              \
    X(STATE, scale, 1)                    \
    X(STATE, reset, 1)                    \
    X(STATE, scale_home, 1)               \
    X(STATE, reset_home, 1)               \
    X(STATE, sound_scale, 1)              \
    X(STATE, sound_reset, 1)              \
    X(STATE, least_scale, NN_LEAST_SCALE) \
    X(STATE, most_scale, NN_MOST_SCALE)   \
    X(STATE, last_peak, 0)                \
    X(STATE, earlier_peak, 0)             \
    X(STATE, last_length, 0)              \
    X(STATE, earlier_length, 0)           \
    X(STATE, evidence, 0)                 \
    X(STATE, record, 0)                   \
    X(STATE, records, 0)                  \
    X(STATE, may_probe, 1)                \
    X(STATE, peak_at_cut, 0)              \
    X(STATE, scale_at_cut, 0)             \
    X(STATE, tolerated, 0)                \
    X(STATE, doubts, 0)                   \
    X(STATE, since_cut, NN_CUT_JUDGED)
NN_FIELDS(nn_supervisor, NN_SUPERVISOR_FIELDS)
NN_ONE_LOOP(nn_supervisor, NN_SUPERVISOR_FIELDS)

/* What a neural law may learn from the swing that has ended.
 *
 *   lesson     how far a load's overshoot fell short of the best, from 1 down; least after a cut
 *   clear      the swing stood well above the noise
 *   regular    it went on with an oscillation
 *   free       the output was applied nearly as asked
 *   followed   it was a clean response to a setpoint step */
typedef struct {
    nn_real peak, lesson;
    int clear, regular, free, followed;
} nn_verdict;

/* False among irregular swings, as from a random disturbance: no swing then stands for the loop. */
NN_INLINE int nn_supervisor_is_calm(const nn_supervisor_one *s) {
    return s->evidence > NN_LEAST_EVIDENCE + 1;
}

NN_INLINE void nn_supervisor_keep_cut(nn_supervisor_one *s) {
    s->scale_home = s->scale;
    s->reset_home = s->reset;
}

NN_INLINE void nn_supervisor_note_sound(nn_supervisor_one *s) {
    s->sound_scale = s->scale;
    s->sound_reset = s->reset;
}

NN_INLINE void nn_supervisor_end_unrest(nn_supervisor_one *s) {
    s->record = s->records = 0;
    s->since_cut = NN_CUT_JUDGED;
    s->may_probe = 1;
}

/* An output driven to both limits proves a runaway, or half of it if one wild sample could be the
 * cause. A setpoint that moves as much as the error proves nothing. */
NN_INLINE int nn_supervisor_count_slam(nn_supervisor_one *s, const nn_ending *end, nn_real peak) {
    if (s->swing.met_low * s->swing.met_high == 0 || peak < 2 * s->swing.travel) return 0;
    s->swing.met_low = s->swing.met_high = 0;
    const nn_real shorter = nn_real_min(s->last_length, s->swing.age);
    s->records += shorter > NN_FEWEST_SAMPLES * end->dt ? NN_RUNAWAY : NN_RUNAWAY / 2;
    return 1;
}

/* The cut falls on ki in full, and on kp and kd by the part that kp plays in swings of this length:
 * on a plant that integrates, less kp would make a slow oscillation worse. */
NN_INLINE void nn_supervisor_cut(nn_supervisor_one *s, const nn_ending *end, nn_verdict *v,
                                 nn_real decay, nn_real length, int proven) {
    const nn_real cut =
        nn_real_clamp(1 / (1 + decay * decay), NN_DEEPEST_CUT, proven ? NN_R(0.5) : 1);
    const nn_real lag = end->ki * length / (NN_R(3.14) * end->kp);
    const nn_real share = nn_real_max(1 / (1 + lag * lag), 0);
    const nn_real reset = nn_real_max(s->reset * cut / (1 - (1 - cut) * share), NN_LEAST_RESET);
    s->scale_at_cut = s->scale;
    s->scale = nn_real_max(s->scale * cut * s->reset / reset, s->least_scale);
    s->reset = reset;
    s->may_probe = NN_R(proven);
    if (proven) nn_supervisor_keep_cut(s), s->tolerated = 0;
    s->record = s->peak_at_cut = v->peak;
    s->records = s->records >= NN_RUNAWAY ? NN_RUNAWAY / 2 : 0;
    s->since_cut = s->evidence = 0;
    s->swing.longest = NN_OVERDUE * length + end->dt / 2;
    v->lesson = 1 - NN_SWING_FOOT / NN_BEST_OVERSHOOT;
}

NN_INLINE nn_real nn_grown(nn_real value, nn_real by, nn_real goal) {
    return nn_real_clamp(goal, value, value * by);
}

NN_INLINE void nn_supervisor_give_back(nn_supervisor_one *s, nn_real by) {
    s->scale = nn_grown(s->scale, by, nn_real_min(s->scale_home, s->most_scale));
    s->reset = nn_grown(s->reset, by, s->reset_home);
}

/* Weighs the swing as part of an oscillation, and cuts the gains or undoes a probe. Tells if it
 * did. */
NN_INLINE int nn_supervisor_check_oscillation(nn_supervisor_one *s, const nn_ending *end,
                                              nn_verdict *v) {
    nn_swing_one *swing = &s->swing;
    const nn_real age = swing->age, ratio = v->peak / s->last_peak;
    const nn_real decay = s->earlier_length > 0 ? v->peak / s->earlier_peak : ratio * ratio;
    if (s->last_length > 0 && decay > NN_POORLY_DAMPED) {
        const nn_real mismatch =
            nn_real_min(nn_real_abs(age - s->last_length), nn_real_abs(age - s->earlier_length));
        /* A long swing must be rounded as a sine is, unlike the response to a load that alternates.
         */
        v->regular = end->reversed && mismatch < NN_REGULAR_WITHIN * age + NN_R(1.11) * end->dt &&
                     age < NN_R(2.5) * swing->top + NN_R(11.75) * end->dt;
        /* Noise often makes narrow swings that look regular, so those count half. */
        const nn_real samples = (swing->width < NN_R(4.5) * end->dt ? age / 2 : age) / end->dt;
        if (v->regular)
            s->evidence =
                nn_real_min(s->evidence + nn_real_min(samples / NN_SAMPLES_OF_EVIDENCE, 1), 1);
        else if (!end->stepped && s->earlier_length > 0)
            s->evidence = nn_real_max(s->evidence - 2, NN_LEAST_EVIDENCE);
    }

    s->since_cut += 1;
    if (s->since_cut > NN_CUT_RETRIED) s->may_probe = 1;
    /* Less gain lets a forced oscillation rise once, and a spike lifts one swing: neither is
     * growth. */
    const nn_real lasting = nn_real_min(v->peak, s->last_peak);
    const int grew =
        s->since_cut > NN_CUT_SETTLES && end->reversed && lasting > NN_GROWTH * s->record;
    if (grew) s->records += 1, s->record = lasting;
    if (s->since_cut <= NN_CUT_SETTLES) s->record = nn_real_max(s->record, v->peak);

    /* If another hand held the output all along, the swing was not ours. */
    if (!end->learns || !end->reversed || (!v->free && swing->tracked == NN_R(NN_OVERRIDDEN)))
        return 0;
    /* A limiter outside ours, which `track` tells of, counts as a limit. */
    if (!v->free && swing->tracked == NN_R(NN_OBEYED))
        *((swing->side < 0) == end->inverts ? &swing->met_high : &swing->met_low) = 1;
    nn_supervisor_count_slam(s, end, v->peak);
    if (v->regular && s->may_probe > 0 &&
        nn_real_max(v->peak, s->last_peak) < NN_CUT_WORKED * s->record)
        nn_supervisor_keep_cut(s);
    const int known = v->peak < s->tolerated;
    const int oscillates = v->regular && s->evidence >= 1 &&
                           v->peak > nn_real_max(NN_RINGS_ABOVE * swing->band, 2 * swing->travel);
    const int proven =
        s->since_cut >= NN_CUT_SETTLES &&
        (s->records >= NN_RUNAWAY || (oscillates && grew && !known && s->may_probe == 0));
    if (!proven && !(oscillates && s->since_cut >= NN_CUT_JUDGED)) return 0;
    const int probed = s->scale * s->reset < NN_PROBED_BELOW * s->scale_home * s->reset_home;
    s->doubts = NN_R(decay > NN_STEADY_ABOVE && decay < NN_STEADY_BELOW);
    if (proven || (s->may_probe > 0 && !((probed || known) && decay > NN_STEADY_ABOVE))) {
        nn_supervisor_cut(s, end, v, decay, age, proven);
    } else {
        if (s->doubts > 0 && v->peak < NN_GROWTH * s->peak_at_cut)
            s->tolerated = NN_GROWTH * v->peak;
        s->may_probe = s->peak_at_cut = 0;
        nn_supervisor_give_back(s, NN_BACK_BY_SWING);
    }
    return 1;
}

/* How far the error went past zero, as a part of the peak; negative if it has not come back yet.
 * Noise alone takes the trough most of a band down. */
NN_INLINE nn_real nn_supervisor_overshoot(const nn_swing_one *swing, const nn_ending *end,
                                          nn_real peak) {
    const nn_real beyond = (-swing->trough - NN_R(0.7) * swing->band) / peak;
    return end->reversed ? NN_SWING_FOOT : nn_real_clamp(beyond, -NN_SWING_FOOT, NN_SWING_FOOT);
}

/* A step from near rest, with a top long enough to time. An unrest before it must be far smaller.
 */
NN_INLINE int nn_supervisor_saw_step(const nn_supervisor_one *s, const nn_ending *end,
                                     nn_real peak) {
    return 4 * nn_real_abs(peak - s->swing.step) < s->swing.step &&
           s->swing.top > NN_R(1.5) * end->dt &&
           (s->evidence == 0 || 8 * nn_real_max(s->last_peak, s->earlier_peak) < peak);
}

/* A new swing, not the tail of the last. A flat top is only a sensor's next level, and a swing that
 * a step has cut short shows no overshoot. */
NN_INLINE int nn_supervisor_saw_load(const nn_supervisor_one *s, const nn_ending *end,
                                     nn_real peak) {
    const nn_swing_one *swing = &s->swing;
    return nn_supervisor_is_calm(s) && s->last_length == 0 && peak > NN_SWING_FOOT * s->last_peak &&
           swing->age > NN_FEWEST_SAMPLES * end->dt && swing->top < NN_R(0.901) * swing->width &&
           (!end->stepped || swing->age > NN_R(1.501) * swing->width);
}

/* Hastens a sluggish step, and wins back what was cut when a swing shows that there is room. */
NN_INLINE void nn_supervisor_check_response(nn_supervisor_one *s, const nn_ending *end,
                                            nn_verdict *v) {
    nn_swing_one *swing = &s->swing;
    const int calm = nn_supervisor_is_calm(s), held = v->clear && 5 * swing->travel < v->peak;
    const nn_real overshoot = nn_supervisor_overshoot(swing, end, v->peak);
    const nn_real damped = 1 + NN_RECOVERY - NN_RECOVERY / NN_SWING_FOOT * overshoot;
    nn_real scale_by = 1, reset_by = 1, goal = 1;

    if (swing->width > swing->longest) {
        scale_by = reset_by = NN_OVERDUE_RECOVERY;
    } else if (swing->step > 0) {
        if (!held || !nn_supervisor_saw_step(s, end, v->peak)) return;
        /* Without an integral a step may linger for good, and the first may not start from rest. */
        const int lingered = swing->width > NN_SWING_LINGERS * swing->top;
        const nn_real brisker = s->scale > 1 ? NN_BRISKER * (1 - end->weight) : 0;
        const nn_real slowness = swing->width / ((NN_SLUGGISH - brisker) * swing->top);
        if (lingered ? end->ki > 0 : swing->started > 0)
            scale_by = nn_real_clamp(slowness * slowness, 1, 2);
        reset_by = damped;
        /* While ki is held back, the slowness is no fault of kp's. */
        if (s->reset > NN_R(0.9)) {
            v->followed = !lingered && !end->stepped && swing->started > 0;
            goal = s->most_scale;
        }
    } else if (held && v->free && nn_supervisor_saw_load(s, end, v->peak)) {
        v->lesson = nn_real_min(1 - overshoot / NN_BEST_OVERSHOOT, 1);
        scale_by = reset_by = damped;
    } else if (v->clear && !v->regular && swing->width > NN_SAMPLES_OF_EVIDENCE * end->dt &&
               NN_OVERDUE * (calm ? NN_R(0.667) * swing->width : swing->age) > swing->longest) {
        /* Slower than the swings that were cut, so not of their making. */
        scale_by = 1 + NN_RECOVERY;
        if (!end->reversed) reset_by = scale_by;
    }
    if (!v->free) return;

    /* The way back to a gain that oscillated is slow, or the loop would ring in bursts. */
    const int nears_cut = s->scale < s->scale_at_cut && NN_GROWTH * s->scale > s->scale_at_cut;
    if (nears_cut && calm && swing->step == 0) scale_by = 1 + (scale_by - 1) / 4;
    s->scale = nn_grown(s->scale, scale_by, goal);
    s->reset = nn_grown(s->reset, reset_by, 1);
    s->scale_home = nn_real_max(s->scale_home, s->scale);
    s->reset_home = nn_real_max(s->reset_home, s->reset);
    if (v->followed || v->lesson != 0) nn_supervisor_note_sound(s);
    if (s->scale >= 1 && s->reset >= 1) swing->longest = NN_HUGE;
}

NN_INLINE void nn_supervisor_judge_swing(nn_supervisor_one *s, const nn_ending *end,
                                         nn_verdict *v) {
    nn_swing_one *swing = &s->swing;
    v->clear = v->peak > NN_CLEAR_OF_NOISE * swing->band;
    v->free = 4 * swing->denied <= v->peak * (end->kp + end->ki * swing->width);
    const int acted = swing->step == 0 && nn_supervisor_check_oscillation(s, end, v);
    if (end->learns && !acted) nn_supervisor_check_response(s, end, v);
    if (swing->step > 0) {
        nn_supervisor_end_unrest(s);
        if (v->clear) s->evidence = 0;
    }

    /* Brief irregular swings are noise, and widen the band. The others narrow it. */
    const int brief = swing->age < NN_FEWEST_SAMPLES * end->dt;
    if (!brief || (v->regular && s->evidence >= 1)) swing->band *= NN_BAND_KEPT;
    swing->band = nn_real_max(swing->band, v->peak / 32);
    if (brief && !v->regular && swing->step == 0) swing->band += v->peak / 5;

    /* Limits met in one swing count in the next while the error keeps reversing. */
    if (swing->step > 0 || !end->reversed) swing->met_low = swing->met_high = 0;
}

/* A whole spell within the band. If the output slammed between its limits, that was no noise. */
NN_INLINE void nn_supervisor_judge_rest(nn_supervisor_one *s, const nn_ending *end, nn_verdict *v) {
    nn_swing_one *swing = &s->swing;
    s->evidence = nn_real_min(s->evidence + 2, 0);
    if (4 * v->peak < s->record) {
        nn_supervisor_keep_cut(s);
        nn_supervisor_end_unrest(s);
    }
    if (!nn_supervisor_count_slam(s, end, v->peak))
        nn_supervisor_note_sound(s);
    else if (end->learns && s->records >= NN_RUNAWAY)
        nn_supervisor_cut(s, end, v, 1, end->dt, 1);
    if (end->learns) nn_supervisor_give_back(s, NN_BACK_BY_SPELL);
    swing->met_low = swing->met_high = 0;
    swing->band = nn_real_min(NN_BAND_KEPT * swing->band, swing->peak - swing->trough);
}

/* Judges what has just ended. The caller learns from the verdict, then calls nn_supervisor_resume.
 */
NN_KERNEL nn_verdict nn_supervisor_judge(nn_supervisor_one *s, const nn_ending *end) {
    nn_swing_one *swing = &s->swing;
    nn_verdict v = {nn_real_max(swing->peak, -swing->trough), 0, 0, 0, 0, 0};
    if (NN_WILD_FALL * v.peak < s->last_peak && end->learns) {
        s->scale = nn_real_clamp(s->sound_scale, s->scale, s->most_scale);
        s->reset = nn_real_max(s->reset, s->sound_reset);
    }
    if (nn_real_max(v.peak, s->last_peak) < NN_CUT_HELPED * s->peak_at_cut) {
        /* A load or a spike can fake this, so it gives up only what was above the starting gains.
         */
        s->scale_home = nn_real_clamp(1, s->scale, s->scale_home);
        s->may_probe = 1;
        s->peak_at_cut = 0;
    }
    const int swung = !nn_swing_is_quiet(swing);
    if (swung)
        nn_supervisor_judge_swing(s, end, &v);
    else if (swing->age > swing->grace)
        nn_supervisor_judge_rest(s, end, &v);
    /* An oscillation as large as the steps may well be of their making. */
    const int outweighed = nn_real_abs(end->jump) > NN_GROWTH * nn_real_max(v.peak, s->last_peak);
    if (end->stepped && outweighed && end->learns && s->may_probe == 0 && s->doubts > 0) {
        nn_supervisor_give_back(s, NN_BACK_BY_STEP);
        s->peak_at_cut = 0;
    }

    const int goes_on = swung && end->reversed;
    s->earlier_length = goes_on ? s->last_length : 0;
    s->last_length = goes_on ? swing->age : 0;
    s->earlier_peak = s->last_peak;
    s->tolerated = s->tolerated > NN_TINY ? NN_TOLERANCE_KEPT * s->tolerated : 0;
    s->last_peak = v.peak;
    const nn_real rounding = 16 * NN_EPSILON * nn_real_abs(end->r) + NN_TINY;
    swing->band = nn_real_clamp(swing->band, rounding, NN_HUGE / 2);
    return v;
}

NN_INLINE void nn_supervisor_resume(nn_supervisor_one *s, const nn_ending *end) {
    const int has_room = s->scale > s->least_scale && s->scale < s->most_scale;
    s->swing.outlook = NN_R(!nn_supervisor_is_calm(s) ? NN_UNCERTAIN
                            : has_room                ? NN_LEARNING
                                                      : NN_AT_BOUND);
    nn_swing_begin(&s->swing, end);
}

#endif
