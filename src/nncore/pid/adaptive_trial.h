/* AdaptivePID's test of an oscillation that the setpoint did not cause.
 *
 * A loop that oscillates by itself and a loop under a periodic load give the very same data. They
 * differ in what a cut of the gains does: the first oscillation dies and the models go on fitting;
 * the second lives on, and the models stop fitting. So a cut is a trial, which is undone unless it
 * works. */
#ifndef NN_PID_ADAPTIVE_TRIAL_H
#define NN_PID_ADAPTIVE_TRIAL_H

#include "adaptive_models.h"

/* An oscillation is this many swings that the models fit. It then has so many more swings in which
 * to fall to a share of its power. */
#define NN_TRIAL_SWINGS NN_R(2)
#define NN_TRIAL_LENGTH NN_R(10)
#define NN_TRIAL_DIED NN_R(0.15)

/* An oscillation with several modes does not reach a limit in every swing. */
#define NN_TRIAL_CLIP_MEMORY NN_R(4)

/* What a trial showed fades by this factor in each contest. */
#define NN_TRIAL_KEPT NN_R(0.9995)

/* `swings` counts the reversals of y that the models fit, less those that the setpoint ordered;
 * `free_swings` all since the output was stuck at a limit; and `left` those that remain of a trial;
 * it is 0 with none on. `level` is the size of the oscillation at the cut, as a value of pp, and
 * `clipped` says if it reached a limit. `peak` and `worst_misfit` are the greatest envelope and misfit since. After a failed
 * trial, oscillations up to `tolerated` are left alone. A `suspicion` above 1/2 stands for other
 * evidence that the loop itself oscillates. */
#define NN_TRIAL_FIELDS(X)                      \
    X(STATE, swings, 0)                         \
    X(STATE, free_swings, NN_TRIAL_CLIP_MEMORY) \
    X(STATE, left, 0)                           \
    X(STATE, level, 0)                          \
    X(STATE, clipped, 0)                        \
    X(STATE, peak, 0)                           \
    X(STATE, worst_misfit, 0)                   \
    X(STATE, tolerated, 0)                      \
    X(STATE, suspicion, 0)
NN_FIELDS(nn_trial, NN_TRIAL_FIELDS)

/* Whether the output reached a limit in the last few swings. */
NN_INLINE nn_mask nn_trial_clipping(const nn_trial *s) {
    return s->free_swings < NN_TRIAL_CLIP_MEMORY;
}

/* Keeps the counts, at each contest. */
NN_INLINE void nn_trial_watch(nn_trial *s, const nn_models *models, nn_mask due, nn_mask fresh) {
    const nn_lane turns = nn_select(due, models->turns, 0);
    s->free_swings += turns;
    s->left = nn_select(s->left > 0, nn_max(s->left - turns, 1), 0);

    /* Clipping makes harmonics, which first-order models miss. */
    const nn_lane allowed = nn_select(nn_trial_clipping(s), NN_MISFIT_ROUGH, NN_MISFIT_CLOSE);
    const nn_mask fits = fresh & (models->misfit < allowed) & nn_models_filled(models);
    const nn_lane ordered = nn_select(due & nn_models_driven(models), models->setpoint_turns, 0);
    s->swings = nn_select(due & nn_not(fits), 0, nn_max(s->swings + turns - ordered, -1));

    /* Tolerance also ends when the oscillation has fallen to a hundredth of its amplitude. */
    const nn_lane kept = nn_select(due, NN_TRIAL_KEPT, 1);
    s->tolerated = nn_min(nn_faded(s->tolerated, kept, nn_each(0)),
                          nn_select(due, NN_R(1e4) * models->pp, s->tolerated));
    s->suspicion = nn_flush(kept * s->suspicion);
}

/* Whether there is an oscillation to try a cut on. One that has begun to clip is a new one. */
NN_INLINE nn_mask nn_trial_wanted(const nn_trial *s, const nn_models *models) {
    return (s->left == 0) & (s->swings >= NN_TRIAL_SWINGS) & nn_not(nn_models_driven(models)) &
           ((models->pp > s->tolerated) | (nn_trial_clipping(s) & (s->clipped == 0)));
}

/* Whether a trial has run out with the oscillation still clipping, four times as large, or
 * fitted closely all along, as only the loop's own can be. */
NN_INLINE nn_mask nn_trial_too_mild(const nn_trial *s, const nn_models *models) {
    return (s->left == 1) & (nn_trial_clipping(s) | (models->pp > 16 * s->level) |
                             (s->worst_misfit < NN_MISFIT_CLOSE));
}

/* Begins a trial, or begins it again after a further cut. */
static inline void nn_trial_begin(nn_trial *s, const nn_models *models, nn_mask chosen) {
    /* A steady oscillation settles at pp = envelope * memory / 2. */
    const nn_lane level = nn_max(models->pp, models->envelope * (NN_MODELS_MEMORY / 2));
    const nn_mask outgrew = (s->tolerated > s->level) & (level > 2 * s->level);
    s->suspicion = nn_select(chosen & (outgrew | nn_trial_clipping(s)), 1, s->suspicion);
    s->level = nn_select(chosen, level, s->level);
    s->clipped = nn_select(chosen, nn_one_if(nn_trial_clipping(s)), s->clipped);
    s->peak = nn_select(chosen, models->envelope, s->peak);
    s->worst_misfit = nn_select(chosen, 0, s->worst_misfit);
    s->left = nn_select(chosen, NN_TRIAL_LENGTH, s->left);
}

/* Ends the trials that have an outcome, and says in which loops the cut must be undone. An
 * oscillation that dies with a poor fit may have been a burst of load that ended by chance: the
 * first time, the gains go back to see whether it returns. */
static inline nn_mask nn_trial_review(nn_trial *s, const nn_models *models, nn_mask running) {
    /* The response to a setpoint or a load step dies too, which proves nothing. */
    const nn_mask driven = nn_models_driven(models), explained = models->misfit <= NN_MISFIT_ROUGH;
    const nn_mask spoilt = running & driven & (s->clipped == 0);
    running &= nn_not(spoilt);
    s->peak = nn_select(running & explained, nn_max(s->peak, models->envelope), s->peak);
    s->worst_misfit = nn_max(s->worst_misfit, nn_select(running, models->misfit, 0));
    const nn_mask innocent = s->suspicion < NN_R(0.5);
    const nn_mask late = (s->left == 1) & nn_not(nn_trial_too_mild(s, models));
    const nn_mask refuted = (s->clipped == 0) & nn_not(explained);
    const nn_mask failed = running & (late | refuted);
    const nn_mask died = running & nn_not(failed) & (models->envelope < NN_TRIAL_DIED * s->peak);

    s->tolerated = nn_select(failed, 4 * s->level, s->tolerated); /* twice the amplitude */
    s->suspicion = nn_select(failed | died, nn_one_if(died), s->suspicion);
    s->left = nn_select(spoilt | failed | died, 0, s->left);
    s->swings = nn_select(spoilt | failed | died, 0, s->swings);
    return spoilt | failed | (died & innocent & (models->misfit > NN_MISFIT_CLOSE / 2));
}

#endif
