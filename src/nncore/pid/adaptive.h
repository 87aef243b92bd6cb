/* AdaptivePID: plant models compete to explain normal operation, and the gains follow the winner.
 *
 * After each contest (adaptive_models.h) the gains can move towards the winner's
 * (adaptive_tuning.h) in two ways:
 *
 *   a lesson  The setpoint moved, the winner fits closely, no other delay comes near, and it agrees
 *             with the last winner. The gains go part of the way, up or down.
 *   a cut     The loop oscillates and the winner finds the gains too high. They drop at once, on
 *             trial (adaptive_trial.h).
 *
 * As a last resort, gains that were raised go back to their start if the loop shakes
 * (adaptive_shaking.h), and kd is halved if the output slams between its limits. */
#ifndef NN_PID_ADAPTIVE_H
#define NN_PID_ADAPTIVE_H

#include "adaptive_shaking.h"
#include "adaptive_trial.h"
#include "adaptive_tuning.h"

/* The tick is kept near this share of the delay, and changed when it is off by this factor. A rough
 * fit asks for a longer tick, which filters out more noise and more of the plant's fast modes. */
#define NN_TICKS_PER_DELAY NN_R(4.5)
#define NN_TICK_SLACK NN_R(1.45)
#define NN_TICK_STRETCH NN_R(2)

/* The share of the way that a lesson goes, and how far two winners may differ and still agree. */
#define NN_LESSON_RATE NN_R(0.25)
#define NN_LESSON_AGREEMENT NN_R(0.1)

/* The starting gains have the benefit of the doubt, which each lesson wears down. */
#define NN_FIRST_DOUBT NN_R(2)
#define NN_DOUBT_KEPT NN_R(0.94)

/* A cut needs a gain that is this factor too high, and keeps a share of each between these two. */
#define NN_CUT_EXCESS NN_R(1.5)
#define NN_CUT_LEAST_SHARE NN_R(0.1)
#define NN_CUT_MOST_SHARE NN_R(0.7)

/* A gain that made the loop ring may not go back up at once: the plant may be the same, and only
 * stronger at some operating points. Its ceiling rises by this factor in each contest. */
#define NN_CEILING_RISE NN_R(1.001)

/* Until a close fit is trusted, so many fruitless contests switch between the first time scale and
 * a multiple of it: the larger if it was only a guess. */
#define NN_SEARCH_CONTESTS NN_R(30)
#define NN_SEARCH_FACTOR NN_R(5)
#define NN_SEARCH_FACTOR_GIVEN NN_R(2)

/* The model of the last lesson, whose delay is 0 before the first; the delay that sets the tick;
 * and the same from close fits alone. */
enum { NN_KNOWN_A, NN_KNOWN_B, NN_KNOWN_DELAY, NN_KNOWN_SCALE, NN_KNOWN_ANCHOR, NN_KNOWN };

/* A negative `delay` is not given. `search` is the factor for the next switch, or 0 once the time
 * scale is known. `still` is the time for which the applied output has not changed. */
#define NN_ADAPTIVE_FIELDS(X)                   \
    X(PART, loop, nn_loop)                      \
    X(SETTING, delay, -1, -1, NN_HUGE)          \
    X(STATE, status, NN_QUIET)                  \
    X(STATE, commanded, 0)                      \
    X(STATE, last_applied, 0)                   \
    X(STATE, still, NN_HUGE)                    \
    X(TUPLE, known, STATE, NN_KNOWN)            \
    X(STATE, doubt, NN_FIRST_DOUBT)             \
    X(TUPLE, ceiling, STATE, 3)                 \
    X(STATE, search, 0)                         \
    X(STATE, fruitless, 0)                      \
    X(STATE, last_clear, 0)                     \
    X(STATE, last_strength, 0)                  \
    X(STATE, last_delay, 0)                     \
    X(TUPLE, gains_before_cut, STATE, 3)        \
    X(TUPLE, known_before_cut, STATE, NN_KNOWN) \
    X(PART, shaking, nn_shaking)                \
    X(PART, trial, nn_trial)                    \
    X(PART, models, nn_models)
NN_FIELDS(nn_adaptive, NN_ADAPTIVE_FIELDS)

NN_INLINE nn_lane nn_adaptive_direction(const nn_adaptive *s) {
    return nn_select(s->loop.kp + s->loop.ki + s->loop.kd < 0, -1, 1);
}

/* The tick that suits the known delay: a whole number of samples. */
NN_INLINE nn_lane nn_adaptive_interval(const nn_adaptive *s) {
    const nn_lane dt = s->loop.port.dt,
                  samples = s->known[NN_KNOWN_SCALE] / (NN_TICKS_PER_DELAY * dt);
    return nn_bounded(dt * nn_round(nn_clamp(samples, 1, NN_R(1e6))));
}

/* Takes magnitudes. With no integral action, the offset of a bumpless change would stay for good.
 */
static inline void nn_adaptive_apply(nn_adaptive *s, nn_mask chosen, const nn_lane gains[3]) {
    nn_loop *const loop = &s->loop;
    const nn_lane direction = nn_adaptive_direction(s), integral = loop->integral;
    nn_lane next[3];
    for (int i = 0; i < 3; i++) next[i] = nn_select(chosen, direction * gains[i], loop->gains[i]);
    nn_loop_retune(loop, next[NN_P], next[NN_I], next[NN_D]);
    loop->integral = nn_select(loop->ki == 0, integral, loop->integral);
}

/* The ceiling is never below the start. */
NN_INLINE void nn_adaptive_cap(nn_adaptive *s, nn_mask chosen, int which, nn_lane gain) {
    const nn_lane start = nn_abs(nn_tuning_start(&s->loop, which));
    s->ceiling[which] = nn_select(chosen, nn_max(gain, start), s->ceiling[which]);
}

/* Each gain goes a share of the way, by a bounded factor. A first-order model can be too cautious,
 * so none goes below its start unless the loop is seen to ring. */
static inline void nn_adaptive_learn(nn_adaptive *s, nn_mask lesson, nn_plant_model model,
                                     const nn_tuning *tuning) {
    /* A ripple in the tail of a response is not ringing. */
    const nn_mask rings = (s->trial.swings >= NN_TRIAL_SWINGS) &
                          (s->models.envelope * NN_MODELS_MEMORY > s->models.pp / 2);
    nn_lane gains[3];
    for (int i = 0; i < 3; i++) {
        const nn_lane now = nn_abs(s->loop.gains[i]), start = nn_abs(nn_tuning_start(&s->loop, i));
        const nn_lane least = nn_select(rings, 0, nn_min(now, start));
        const nn_lane target = nn_max(nn_min(tuning->gains[i], s->ceiling[i]), least);
        nn_adaptive_cap(s, lesson & rings & (now > NN_CUT_EXCESS * target), i, target);
        gains[i] =
            now + 2 * NN_LESSON_RATE * now * ((target - now) / nn_max(target + now, NN_TINY));
    }
    nn_adaptive_apply(s, lesson, gains);
    nn_shaking_note_lesson(&s->shaking, &s->models, lesson);
    s->doubt = nn_select(lesson, nn_flush(NN_DOUBT_KEPT * s->doubt), s->doubt);
    s->known[NN_KNOWN_A] = nn_select(lesson, model.a, s->known[NN_KNOWN_A]);
    s->known[NN_KNOWN_B] = nn_select(lesson, model.b, s->known[NN_KNOWN_B]);
    s->known[NN_KNOWN_DELAY] = nn_select(lesson, model.delay, s->known[NN_KNOWN_DELAY]);
}

/* Begins a trial, or goes further with one that was too mild. */
static inline void nn_adaptive_cut(nn_adaptive *s, nn_mask chosen, nn_plant_model model,
                                   const nn_tuning *tuning) {
    const nn_mask begins = chosen & (s->trial.left == 0);
    nn_lane gains[3];
    for (int i = 0; i < 3; i++) {
        const nn_lane now = nn_abs(s->loop.gains[i]);
        s->gains_before_cut[i] = nn_select(begins, now, s->gains_before_cut[i]);
        gains[i] = nn_min(NN_CUT_MOST_SHARE * now, tuning->gains[i]);
    }
    for (int i = 0; i < NN_KNOWN; i++)
        s->known_before_cut[i] = nn_select(begins, s->known[i], s->known_before_cut[i]);
    gains[NN_I] = nn_min(gains[NN_I], nn_tuning_damped_ki(model, gains[NN_P]));
    for (int i = 0; i < 3; i++) {
        const nn_lane least = NN_CUT_LEAST_SHARE * nn_abs(s->loop.gains[i]);
        gains[i] = nn_tuning_allowed(&s->loop, i, nn_max(gains[i], least));
        nn_adaptive_cap(s, chosen, i, gains[i]);
    }
    nn_adaptive_apply(s, chosen, gains);
    nn_trial_begin(&s->trial, &s->models, chosen);
}

static inline void nn_adaptive_undo_cut(nn_adaptive *s, nn_mask chosen) {
    nn_adaptive_apply(s, chosen, s->gains_before_cut);
    for (int i = 0; i < 3; i++) s->ceiling[i] = nn_select(chosen, NN_HUGE, s->ceiling[i]);
    for (int i = 0; i < NN_KNOWN; i++)
        s->known[i] = nn_select(chosen, s->known_before_cut[i], s->known[i]);
}

/* The last resort: whatever shakes the loop, it must not be gains that we raised. Where it
 * `slams`, kd falls further. That costs little if it is only noise that slams. */
static inline void nn_adaptive_retreat(nn_adaptive *s, nn_mask chosen, nn_mask slams) {
    nn_lane gains[3];
    for (int i = 0; i < 3; i++) {
        const nn_lane start = nn_abs(nn_tuning_start(&s->loop, i));
        const nn_lane kept =
            nn_abs(s->loop.gains[i]) * nn_select(slams, i == NN_D ? NN_R(0.5) : 1, 1);
        gains[i] = nn_tuning_allowed(&s->loop, i, nn_min(kept, start));
        nn_adaptive_cap(s, chosen, i, start);
    }
    nn_adaptive_apply(s, chosen, gains);
}

/* Weighs the winner as a guide to the time scale, and says where it is good enough for a lesson. */
static inline nn_mask nn_adaptive_weigh(nn_adaptive *s, nn_mask fitted, nn_winner winner) {
    const nn_models *const models = &s->models;
    const nn_lane delay = winner.model.delay, strength = nn_tuning_strength(winner.model);
    const nn_mask driven = nn_models_driven(models), close = models->misfit < NN_MISFIT_CLOSE;

    /* A cut is itself a test signal. */
    const nn_mask excited =
        (driven & nn_models_varied(models)) | (nn_not(driven) & (s->trial.left > 0));
    const nn_mask clear = winner.rival > 3 * models->misfit + NN_MISFIT_CLOSE / 2;
    const nn_mask trusted = fitted & excited & clear & (s->last_clear > 0) &
                            nn_models_ripe(models) & nn_models_lagging(models, delay);
    const nn_mask agrees = (nn_abs(strength - s->last_strength) < NN_LESSON_AGREEMENT * strength) &
                           (nn_abs(delay - s->last_delay) < NN_LESSON_AGREEMENT * delay);
    s->last_clear = nn_select(fitted, nn_one_if(clear), s->last_clear);
    s->last_strength = nn_select(fitted, strength, s->last_strength);
    s->last_delay = nn_select(fitted, delay, s->last_delay);

    /* A rough fit may owe its delay to a load, so only close ones say what it is. */
    nn_lane *const anchor = s->known + NN_KNOWN_ANCHOR;
    *anchor += nn_select(trusted & close, NN_LESSON_RATE * (delay - *anchor), 0);
    const nn_lane scale = nn_select(close, delay, NN_TICK_STRETCH * *anchor);
    s->known[NN_KNOWN_SCALE] +=
        nn_select(trusted, NN_LESSON_RATE * (scale - s->known[NN_KNOWN_SCALE]), 0);
    s->search = nn_select(trusted & close, 0, s->search);
    /* Within a tick or two the filters hide what the plant does, and the tick must shorten first.
     */
    const nn_mask resolved = (delay > 2 * models->spacing) | (models->interval <= s->loop.port.dt);
    return trusted & close & agrees & resolved & (s->status != NN_R(NN_SATURATED));
}

/* Acts on the winner, in the loops where it fits at least roughly. */
NN_KERNEL void nn_adaptive_follow_winner(nn_adaptive *s, nn_mask fitted, const nn_fits *fits) {
    nn_trial *const trial = &s->trial;
    const nn_winner winner = nn_models_winner(&s->models, fits, s->loop.port.dt);
    const nn_mask lesson = nn_adaptive_weigh(s, fitted, winner);
    const nn_mask oscillates =
        fitted & nn_not(lesson) &
        (nn_trial_wanted(trial, &s->models) | nn_trial_too_mild(trial, &s->models));
    if (!nn_any(lesson | oscillates)) return;

    const nn_tuning tuning = nn_tuning_for(&s->loop, winner.model, s->doubt);
    nn_mask too_high = nn_trial_clipping(trial) | (trial->left > 0);
    for (int i = 0; i < 3; i++)
        too_high |= nn_abs(s->loop.gains[i]) > NN_CUT_EXCESS * tuning.gains[i];
    const nn_mask cut = oscillates & too_high;
    if (nn_any(cut)) nn_adaptive_cut(s, cut, winner.model, &tuning);
    if (nn_any(lesson)) nn_adaptive_learn(s, lesson, winner.model, &tuning);

    /* A lesson from the setpoint is better evidence than a trial can give. */
    trial->left = nn_select(lesson & nn_models_driven(&s->models), 0, trial->left);
    s->status = nn_select(lesson & tuning.at_bound, NN_R(NN_AT_BOUND),
                          nn_select(lesson | cut, NN_R(NN_LEARNING), s->status));
}

/* Keeps the tick in step with the delay. It changes only while there is nothing to learn from. */
NN_INLINE void nn_adaptive_keep_scale(nn_adaptive *s, nn_mask due, nn_mask fitted) {
    nn_models *const models = &s->models;
    if (nn_any(s->search > 0)) {
        const nn_mask excited = nn_models_driven(models) & nn_models_varied(models);
        s->fruitless += nn_one_if(due & (s->search > 0) & excited);
        const nn_mask elsewhere = s->fruitless > NN_SEARCH_CONTESTS;
        const nn_lane back = 1 / nn_max(s->search, NN_TINY);
        s->known[NN_KNOWN_ANCHOR] *= nn_select(elsewhere, s->search, 1);
        s->known[NN_KNOWN_SCALE] =
            nn_select(elsewhere, s->known[NN_KNOWN_ANCHOR], s->known[NN_KNOWN_SCALE]);
        s->search = nn_select(elsewhere, back, s->search);
        s->fruitless = nn_select(elsewhere, 0, s->fruitless);
    }
    const nn_lane scale = s->known[NN_KNOWN_SCALE], covered = NN_TICKS_PER_DELAY * models->interval;
    const nn_mask off = due & nn_not(fitted) & (s->trial.left == 0) &
                        ((scale > NN_TICK_SLACK * covered) | (NN_TICK_SLACK * scale < covered));
    if (nn_any(off)) {
        const nn_lane interval = nn_adaptive_interval(s);
        const nn_mask changed = off & (interval != models->interval);
        if (nn_any(changed)) nn_models_rescale(models, changed, interval);
    }
}

NN_KERNEL void nn_adaptive_contest(nn_adaptive *s, nn_mask scheduled, nn_mask saturated) {
    nn_models *const models = &s->models;
    nn_models_tidy(models, scheduled);
    const nn_mask due = scheduled & (s->loop.port.learning != 0),
                  fresh = due & nn_models_fresh(models);
    nn_fits fits;
    if (nn_any(fresh))
        models->misfit = nn_select(fresh, nn_models_fit(models, &fits), models->misfit);
    const nn_mask fitted = fresh & (models->misfit < NN_MISFIT_ROUGH);

    nn_trial_watch(&s->trial, models, due, fresh);
    models->turns = nn_select(scheduled, 0, models->turns);
    models->setpoint_turns = nn_select(scheduled, 0, models->setpoint_turns);
    const nn_mask running = due & (s->trial.left > 0);
    if (nn_any(running)) nn_adaptive_undo_cut(s, nn_trial_review(&s->trial, models, running));
    const nn_mask slams = nn_shaking_slams(&s->shaking, scheduled);
    const nn_mask shakes = due & (slams | nn_shaking_now(&s->shaking));
    if (NN_RARELY(nn_any(shakes))) nn_adaptive_retreat(s, shakes, slams);
    for (int i = 0; i < 3; i++)
        s->ceiling[i] = nn_min(s->ceiling[i] * nn_select(due, NN_CEILING_RISE, 1), NN_HUGE);

    const nn_lane idle =
        nn_select(fresh & nn_models_driven(models), NN_R(NN_UNCERTAIN), NN_R(NN_QUIET));
    const nn_lane unsaturated = nn_select(s->trial.left > 0, NN_R(NN_LEARNING), idle);
    s->status = nn_select(due, nn_select(saturated, NN_R(NN_SATURATED), unsaturated), s->status);
    s->last_clear = nn_select(due & nn_not(fitted), 0, s->last_clear);
    if (nn_any(fitted)) nn_adaptive_follow_winner(s, fitted, &fits);
    nn_adaptive_keep_scale(s, due, fitted);
}

/* A step that another hand makes in a resting output teaches as much as a setpoint step. This is
 * its size as one. */
static inline nn_lane nn_adaptive_manual_step(const nn_adaptive *s, nn_mask overridden,
                                              nn_lane du) {
    const nn_lane gain = nn_abs(s->loop.kp) + nn_abs(s->loop.ki) * s->known[NN_KNOWN_SCALE];
    const nn_mask manual = overridden & (s->still >= 2 * s->models.interval);
    return nn_select(manual, nn_bounded(du / nn_max(gain, NN_TINY)), 0);
}

NN_INLINE nn_lane nn_adaptive_update(nn_adaptive *s, nn_sample in) {
    nn_loop *const loop = &s->loop;
    const nn_mask first = loop->phase != NN_R(NN_LOOP_RUNNING);
    const nn_sensed now = nn_loop_sense(loop, in);
    const nn_lane dt = nn_loop_counted_time(loop, now);

    /* The first error counts as a setpoint step. */
    const nn_lane du =
        nn_select(first, 0, nn_adaptive_direction(s) * (loop->applied - s->last_applied));
    nn_lane changes[NN_SIGNALS] = {now.dy, du, nn_select(first, now.e, now.dr)};
    const nn_mask overridden = loop->applied != s->commanded, held = du == 0;
    if (NN_RARELY(nn_any(overridden)))
        changes[NN_SIGNAL_R] += nn_adaptive_manual_step(s, overridden, du);
    const nn_mask stuck = held & (loop->excess != 0) & nn_not(first);
    s->trial.free_swings = nn_select(stuck, 0, s->trial.free_swings);
    if (NN_RARELY(now.special)) nn_shaking_note_limit(&s->shaking, loop, nn_not(overridden));
    s->still = nn_select(held, s->still + dt, 0);
    s->last_applied = loop->applied;

    const nn_mask tick = nn_models_observe(&s->models, changes, dt);
    if (nn_any(tick)) {
        nn_shaking_feel(&s->shaking, &s->models, tick);
        const nn_mask due = nn_models_tick(&s->models, tick);
        if (nn_any(due)) nn_adaptive_contest(s, due, stuck & nn_not(overridden));
    }
    return s->commanded = nn_loop_act(loop, now);
}

/* Common tuning rules give Td = delay / 2 or less, and Ti between 0.4 and 13 delays. The guess errs
 * on the short side: the models reach seven times further, but cannot see within a tick. */
static inline nn_lane nn_adaptive_guess_delay(const nn_loop *loop) {
    const nn_lane kp = nn_abs(loop->kp), ki = nn_abs(loop->ki), kd = nn_abs(loop->kd);
    const nn_lane derivative_time = nn_select(kp > 0, kd / nn_max(kp, NN_TINY), 0);
    const nn_lane integral_time = nn_select(ki > 0, kp / nn_max(ki, NN_TINY), 0);
    return nn_max(nn_max(2 * derivative_time, integral_time / 6),
                  NN_TICKS_PER_DELAY * loop->port.dt);
}

static inline void nn_adaptive_forget(nn_adaptive *s) {
    const nn_mask given = s->delay >= 0;
    nn_models_clear(&s->models);
    nn_trial_clear(&s->trial);
    nn_shaking_clear(&s->shaking);
    for (int i = 0; i < NN_KNOWN; i++) s->known[i] = nn_each(0);
    s->known[NN_KNOWN_SCALE] =
        nn_bounded(nn_select(given, s->delay, nn_adaptive_guess_delay(&s->loop)));
    s->known[NN_KNOWN_ANCHOR] = s->known[NN_KNOWN_SCALE];
    s->models.interval = s->models.spacing = nn_adaptive_interval(s);
    s->models.blind_ticks = nn_select(s->loop.phase == NN_R(NN_LOOP_RUNNING), NN_MODELS, 0);
    s->search = nn_select(given, NN_SEARCH_FACTOR_GIVEN, NN_SEARCH_FACTOR);
    s->doubt = nn_each(NN_FIRST_DOUBT);
    for (int i = 0; i < 3; i++) s->ceiling[i] = nn_each(NN_HUGE);
    s->fruitless = s->last_clear = s->last_strength = s->last_delay = nn_each(0);
    s->status = nn_each(NN_R(NN_QUIET));
    nn_loop_restore_gains(&s->loop);
}

NN_PID_FAMILY(nn_adaptive)
NN_CONTROLLER(nn_adaptive, loop.port)

#if NN_LANES == 1
/* Shadows a log, in which u[k] was applied after y[k] was read, dt[k] after the row before. Each
 * row of `history` gets the three gains, then the model's a, b and delay. */
static inline void nn_adaptive_replay(nn_adaptive *s, int64_t rows, const nn_real *r,
                                      const nn_real *y, const nn_real *u, const nn_real *dt,
                                      nn_real *history) {
    for (int64_t k = 0; k < rows; k++, history += 6) {
        const nn_sample sample = {r[k], y[k], dt[k], 0, {NULL, 0}, {NULL, 0}, 0};
        const nn_real held = s->loop.applied;
        nn_adaptive_step_with(s, sample);
        if (!nn_in_range(u[k])) nn_adaptive_track(s, held);
        nn_adaptive_track(s, u[k]);
        for (int i = 0; i < 3; i++) {
            history[i] = s->loop.gains[i];
            history[3 + i] = s->known[i];
        }
    }
}

#define NN_ADAPTIVE_REPLAY(X, A)                                                  \
    X(ACTION, nn_adaptive_replay,                                                 \
      A(COUNT, rows) A(IN, r, rows) A(IN, y, rows) A(IN, u, rows) A(IN, dt, rows) \
          A(OUT, history, 6 * rows))
#else
#define NN_ADAPTIVE_REPLAY(X, A)
#endif

#define NN_ADAPTIVE_VERBS(X, A) X(ACTION, nn_adaptive_forget, ) NN_ADAPTIVE_REPLAY(X, A)
NN_VERBS(nn_adaptive, NN_ADAPTIVE_VERBS)
NN_BANK(nn_adaptive)

#endif
