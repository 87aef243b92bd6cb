/* AdaptivePID's competitive layer: 32 plant models that differ in their dead time.
 *
 *   u(t - delay_j) = a_j y + b_j dy/dt        gain 1 / a, lag b / a; an integrator has a = 0
 *
 * Time runs in ticks of a whole number of samples. The means of y, u and r over a tick are
 * differenced, which removes offsets and steady loads, and pass three equal lags, which remove
 * noise. With p and q the filtered y and its difference, and U_j the filtered u of j ticks ago,
 * each model is the least-squares fit of U_j = a p + b q over a fading window:
 *
 *   [pp pq; pq qq] [a_j; b_j] = [up_j; uq_j];   misfit_j = 1 - (a_j up_j + b_j uq_j) / uu_j */
#ifndef NN_PID_ADAPTIVE_MODELS_H
#define NN_PID_ADAPTIVE_MODELS_H

#include "../base/fields.h"

#define NN_MODELS 32
#define NN_TICKS_PER_CONTEST 4

/* The share of its input that a lag, and the envelope, take up in a tick. */
#define NN_MODELS_LAG_RATE NN_R(0.2)
#define NN_MODELS_ENVELOPE_RATE NN_R(0.25)

/* The window, in ticks. Data that no model explains, such as a load step, are dropped sooner. */
#define NN_MODELS_MEMORY NN_R(40)
#define NN_MODELS_SHORT_MEMORY NN_R(12)
#define NN_MISFIT_UNEXPLAINED NN_R(0.2)

/* A close fit can move the gains; a rough one only tells the time scale. */
#define NN_MISFIT_CLOSE NN_R(0.02)
#define NN_MISFIT_ROUGH NN_R(0.1)

/* Differences of misfit below this say nothing: real plants are not quite first order. */
#define NN_MISFIT_FLOOR NN_R(0.002)

/* A model more than this many ticks from the winner is a rival, not a neighbour. */
#define NN_MODELS_NEIGHBOURHOOD NN_R(4)

enum { NN_SIGNAL_Y, NN_SIGNAL_U, NN_SIGNAL_R, NN_SIGNALS };

/* `interval` is the tick wanted and `spacing` the tick measured. `level` is a signal less its last
 * mean, and `area` its integral over this tick. `window` is how many ticks the sums hold; rr, rc
 * and cc are those of the filtered setpoint and its curvature, and ee of the error. `envelope` is
 * the recent power of y, and `turns` counts its reversals since the last contest. `misfit` is the
 * least of the last contest. */
#define NN_MODELS_FIELDS(X)                \
    X(STATE, interval, 1)                  \
    X(STATE, spacing, 1)                   \
    X(STATE, elapsed, 0)                   \
    X(STATE, ticks, 0)                     \
    X(STATE, blind_ticks, 0)               \
    X(TUPLE, level, STATE, NN_SIGNALS)     \
    X(TUPLE, area, STATE, NN_SIGNALS)      \
    X(TUPLE, lags, STATE, 3 * NN_SIGNALS)  \
    X(STATE, window, 0)                    \
    X(STATE, pp, 0)                        \
    X(STATE, pq, 0)                        \
    X(STATE, qq, 0)                        \
    X(STATE, rr, 0)                        \
    X(STATE, rc, 0)                        \
    X(STATE, cc, 0)                        \
    X(STATE, ee, 0)                        \
    X(STATE, envelope, 0)                  \
    X(STATE, turns, 0)                     \
    X(STATE, setpoint_turns, 0)            \
    X(STATE, misfit, 1)                    \
    X(TUPLE, inputs, STATE, NN_MODELS + 1) \
    X(VECTORS, up, STATE, NN_MODELS)       \
    X(VECTORS, uq, STATE, NN_MODELS)       \
    X(VECTORS, uu, STATE, NN_MODELS)
NN_FIELDS(nn_models, NN_MODELS_FIELDS)

/* In time units, for a plant whose output rises with u. The delay includes the hold, one sample. */
typedef struct {
    nn_lane a, b, delay;
} nn_plant_model;

/* `rival` is the least misfit outside the winner's neighbourhood. Unless the setpoint drives the
 * loop, unstable models count too: a lone oscillation fits them all, and tells no delay. */
typedef struct {
    nn_plant_model model;
    nn_lane rival;
} nn_winner;

/* Sums are squares, so they are flushed at the square of the bound for signals. */
#define NN_TINY_SUM (NN_TINY * NN_TINY)

NN_INLINE nn_lane nn_faded(nn_lane sum, nn_lane keep, nn_lane term) {
    const nn_lane next = keep * sum + term;
    return nn_select(nn_abs(next) < NN_TINY_SUM, 0, next);
}

NN_INLINE nn_vec nn_models_where(nn_mask mask, nn_vec a, nn_vec b) {
    return nn_vec_select(nn_splat(nn_one_if(mask)) > 0, a, b);
}

/* The numbers j of the models in vector i. */
NN_INLINE nn_vec nn_models_numbers(int i) {
    return nn_splat((nn_real)(i * NN_UNITS)) +
           (NN_UNITS > 1 ? nn_vec_positions() : nn_splat(NN_R(0)));
}

NN_INLINE nn_lane nn_models_least(nn_vec v) {
    nn_lane *const values = (nn_lane *)&v;
    NN_UNROLL
    for (int half = NN_UNITS / 2; half > 0; half /= 2) {
        NN_UNROLL
        for (int i = 0; i < half; i++) values[i] = nn_min(values[i], values[i + half]);
    }
    return values[0];
}

/* Drops all data, in the chosen loops. */
NN_KERNEL void nn_models_empty(nn_models *s, nn_mask chosen) {
    nn_lane *const sums[] = {&s->window,
                             &s->pp,
                             &s->pq,
                             &s->qq,
                             &s->rr,
                             &s->rc,
                             &s->cc,
                             &s->ee,
                             &s->envelope,
                             &s->turns,
                             &s->setpoint_turns};
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++)
        *sums[i] = nn_select(chosen, 0, *sums[i]);
    for (int i = 0; i < 3 * NN_SIGNALS; i++) s->lags[i] = nn_select(chosen, 0, s->lags[i]);
    for (int j = 0; j <= NN_MODELS; j++) s->inputs[j] = nn_select(chosen, 0, s->inputs[j]);
    for (int i = 0; i < NN_VECTORS(NN_MODELS); i++) {
        s->up[i] = nn_models_where(chosen, nn_splat(NN_R(0)), s->up[i]);
        s->uq[i] = nn_models_where(chosen, nn_splat(NN_R(0)), s->uq[i]);
        s->uu[i] = nn_models_where(chosen, nn_splat(NN_R(0)), s->uu[i]);
    }
    s->misfit = nn_select(chosen, 1, s->misfit);
}

/* Starts again with another tick. The plant may be moving, so nothing counts until the delay line
 * has filled. */
static inline void nn_models_rescale(nn_models *s, nn_mask chosen, nn_lane interval) {
    nn_models_empty(s, chosen);
    s->interval = nn_select(chosen, interval, s->interval);
    s->spacing = nn_select(chosen, interval, s->spacing);
    s->blind_ticks = nn_select(chosen, NN_MODELS, s->blind_ticks);
}

NN_INLINE void nn_models_filter(nn_models *s, nn_mask tick) {
    const nn_lane per_time = 1 / nn_select(tick, s->elapsed, 1);
    NN_UNROLL
    for (int signal = 0; signal < NN_SIGNALS; signal++) {
        nn_lane x = s->area[signal] * per_time, *const lags = s->lags + 3 * signal;
        s->level[signal] = nn_select(tick, nn_flush(s->level[signal] - x), s->level[signal]);
        s->area[signal] = nn_select(tick, 0, s->area[signal]);
        NN_UNROLL
        for (int i = 0; i < 3; i++) {
            x = nn_flush(lags[i] + NN_MODELS_LAG_RATE * (x - lags[i]));
            lags[i] = nn_select(tick, x, lags[i]);
        }
    }
    s->spacing += nn_select(tick, (s->elapsed - s->spacing) * (1 / NN_MODELS_SHORT_MEMORY), 0);
    s->elapsed = nn_select(tick, 0, s->elapsed);
}

/* Ends a tick in the chosen loops, and says in which of them a contest is due. */
NN_INLINE nn_mask nn_models_tick(nn_models *s, nn_mask tick) {
    const nn_lane *const y = s->lags + 3 * NN_SIGNAL_Y, *const r = s->lags + 3 * NN_SIGNAL_R;
    const nn_lane before = y[2], setpoint_before = r[2];
    nn_models_filter(s, tick);

    const nn_mask counts = tick & (s->blind_ticks == 0);
    s->blind_ticks = nn_max(s->blind_ticks - nn_one_if(tick), 0);
    const nn_lane weight = nn_one_if(counts);
    const nn_lane keep = 1 - weight * nn_select(s->misfit > NN_MISFIT_UNEXPLAINED,
                                                1 / NN_MODELS_SHORT_MEMORY, 1 / NN_MODELS_MEMORY);
    const nn_lane p = nn_flush(weight * (y[2] + before) / 2),
                  q = nn_flush(weight * (y[2] - before));
    const nn_lane setpoint = weight * r[2], curvature = nn_flush(weight * (r[0] - 2 * r[1] + r[2]));
    s->window = keep * s->window + weight;
    s->pp = nn_faded(s->pp, keep, p * p);
    s->pq = nn_faded(s->pq, keep, p * q);
    s->qq = nn_faded(s->qq, keep, q * q);
    s->rr = nn_faded(s->rr, keep, setpoint * setpoint);
    s->rc = nn_faded(s->rc, keep, setpoint * curvature);
    s->cc = nn_faded(s->cc, keep, curvature * curvature);
    const nn_lane error = nn_flush(setpoint - weight * y[2]);
    s->ee = nn_faded(s->ee, keep, error * error);

    /* With q scaled to the size of p, the power of a steady oscillation has no ripple. */
    const nn_lane power = p * p + s->pp * (q * q / nn_max(s->qq, NN_TINY_SUM));
    s->envelope = nn_faded(s->envelope, 1 - weight * NN_MODELS_ENVELOPE_RATE,
                           NN_MODELS_ENVELOPE_RATE * power);
    s->turns += nn_one_if(counts & (y[2] * before < 0));
    s->setpoint_turns += nn_one_if(counts & (r[2] * setpoint_before < 0));

    /* inputs[j + 1] is U_j. From the far end, so that each value is read before it is replaced. */
    s->inputs[0] = s->lags[3 * NN_SIGNAL_U + 2];
    NN_UNROLL
    for (int i = NN_VECTORS(NN_MODELS) - 1; i >= 0; i--) {
        const nn_vec u = *(nn_unaligned_vec *)(s->inputs + i * NN_UNITS);
        nn_unaligned_vec *const older = (nn_unaligned_vec *)(s->inputs + i * NN_UNITS + 1);
        *older = NN_LANES > 1 ? nn_models_where(tick, u, *older) : u;
        s->up[i] = keep * s->up[i] + u * p;
        s->uq[i] = keep * s->uq[i] + u * q;
        s->uu[i] = keep * s->uu[i] + u * weight * u;
    }

    s->ticks += weight;
    const nn_mask due = s->ticks >= NN_TICKS_PER_CONTEST;
    s->ticks = nn_select(due, 0, s->ticks);
    return due;
}

/* Takes a sample's changes of y, u and r, and says in which loops a tick has ended. */
NN_INLINE nn_mask nn_models_observe(nn_models *s, const nn_lane changes[NN_SIGNALS], nn_lane dt) {
    NN_UNROLL
    for (int signal = 0; signal < NN_SIGNALS; signal++) {
        s->level[signal] += changes[signal];
        s->area[signal] += s->level[signal] * dt;
    }
    s->elapsed += dt;
    return s->elapsed + dt / 2 >= s->interval;
}

/* Before each contest: nothing may fade into the subnormal numbers, and data that dwarf the
 * present, such as a wild sample, must not blind the models for as long as they take to fade. */
NN_INLINE void nn_models_tidy(nn_models *s, nn_mask due) {
    NN_UNROLL
    for (int i = 0; i < NN_VECTORS(NN_MODELS); i++) {
        s->up[i] = nn_vec_select(nn_vec_abs(s->up[i]) < NN_TINY_SUM, 0, s->up[i]);
        s->uq[i] = nn_vec_select(nn_vec_abs(s->uq[i]) < NN_TINY_SUM, 0, s->uq[i]);
        s->uu[i] = nn_vec_select(s->uu[i] < NN_TINY_SUM, 0, s->uu[i]);
    }
    const nn_mask dwarfed = due & (s->envelope * NN_R(1e10) < s->pp);
    if (NN_RARELY(nn_any(dwarfed))) nn_models_empty(s, dwarfed);
}

/* Whether y is still moving, so that the window holds something new. */
NN_INLINE nn_mask nn_models_fresh(const nn_models *s) {
    return s->envelope * NN_MODELS_MEMORY > NN_R(0.15) * s->pp;
}

/* A short window fits anything. */
NN_INLINE nn_mask nn_models_filled(const nn_models *s) { return s->window > NN_MODELS_MEMORY / 2; }

/* Whether it holds more than the start of a response, when any plant looks like an integrator. */
NN_INLINE nn_mask nn_models_ripe(const nn_models *s) {
    return nn_models_filled(s) & (s->envelope * NN_MODELS_MEMORY < 8 * s->pp);
}

/* Whether the setpoint moved enough to be the cause. If only loads move y, the data describe the
 * controller as well as they do the plant. */
NN_INLINE nn_mask nn_models_driven(const nn_models *s) { return s->rr > NN_R(0.2) * s->pp; }

/* Whether the setpoint is more than one sine, which any delay can fit. A sine is proportional to
 * its curvature. */
NN_INLINE nn_mask nn_models_varied(const nn_models *s) {
    return s->rc * (s->rc / nn_max(s->rr, NN_TINY_SUM)) < NN_R(0.7) * s->cc;
}

/* Whether the error is as large as this delay would make it. A periodic setpoint also fits delays
 * of some part of its period, although the loop follows it promptly. */
NN_INLINE nn_mask nn_models_lagging(const nn_models *s, nn_lane delay) {
    const nn_lane ticks = delay / s->spacing;
    return 4 * s->ee > nn_min(ticks * ticks * s->qq, s->pp);
}

/* `score` is the misfit, or 1 for a model that is unstable. */
typedef struct {
    nn_vec a[NN_VECTORS(NN_MODELS)], b[NN_VECTORS(NN_MODELS)];
    nn_vec misfit[NN_VECTORS(NN_MODELS)], score[NN_VECTORS(NN_MODELS)];
} nn_fits;

/* Fits every model, with b in ticks, and gives the least score.
 * Eliminating p first forms no product of two sums, which could overflow. */
NN_INLINE nn_lane nn_models_fit(const nn_models *s, nn_fits *fits) {
    const nn_lane per_pp = 1 / nn_max(s->pp, NN_TINY_SUM), overlap = s->pq * per_pp;
    const nn_lane per_qq = 1 / nn_max(s->qq * NN_R(1.00001) - overlap * s->pq, NN_TINY_SUM);
    nn_vec least = nn_splat(NN_R(1));
    NN_UNROLL
    for (int i = 0; i < NN_VECTORS(NN_MODELS); i++) {
        const nn_vec along_p = s->up[i] * per_pp, rest = s->uq[i] - overlap * s->up[i];
        const nn_vec b = rest * per_qq, a = along_p - overlap * b;
        const nn_vec misfit =
            1 - (along_p * s->up[i] + b * rest) / nn_vec_max(s->uu[i], NN_TINY_SUM);
        /* An integrator's a lies a little to either side of 0. */
        const nn_vec_mask stable = (b > 0) & (a > NN_R(-0.05) * b);
        fits->a[i] = nn_vec_clamp(a, -NN_HUGE, NN_HUGE);
        fits->b[i] = nn_vec_clamp(b, -NN_HUGE, NN_HUGE);
        fits->misfit[i] = nn_vec_clamp(misfit, 0, 1);
        fits->score[i] = nn_vec_select(stable, fits->misfit[i], 1);
        least = nn_vec_min(least, fits->score[i]);
    }
    return nn_models_least(least);
}

/* The best model. A small handicap on delay settles the tie between models a whole period of an
 * oscillation apart. A parabola through its misfit and its neighbours' gives a delay between ticks.
 */
static inline nn_winner nn_models_winner(const nn_models *s, const nn_fits *fits,
                                         nn_lane sample_time) {
    nn_vec best = nn_splat(NN_HUGE), best_number = nn_splat(NN_R(0));
    for (int i = 0; i < NN_VECTORS(NN_MODELS); i++) {
        const nn_vec j = nn_models_numbers(i);
        const nn_vec rank = (fits->score[i] + NN_MISFIT_FLOOR) * (1 + j * (NN_R(1) / NN_MODELS));
        best_number = nn_vec_select(rank < best, j, best_number);
        best = nn_vec_min(rank, best);
    }
    const nn_lane first =
        nn_models_least(nn_vec_select(best == nn_models_least(best), best_number, NN_MODELS));

    nn_vec rival = nn_splat(NN_R(1)), slope = nn_splat(NN_R(0)), bend = slope, a = slope, b = slope;
    for (int i = 0; i < NN_VECTORS(NN_MODELS); i++) {
        const nn_vec offset = nn_models_numbers(i) - first, distance = nn_vec_abs(offset);
        const nn_vec misfit = nn_vec_select(distance <= 1, fits->misfit[i], 0);
        slope += offset * misfit;
        bend += (3 * distance - 2) * misfit; /* 1, -2, 1 */
        const nn_vec standing =
            nn_models_where(nn_models_driven(s), fits->score[i], fits->misfit[i]);
        rival = nn_vec_min(rival, nn_vec_select(distance > NN_MODELS_NEIGHBOURHOOD, standing, 1));
    }
    const nn_lane curvature = nn_max(nn_sum_units(bend), 0) + NN_MISFIT_FLOOR / 2;
    const nn_lane shift = nn_clamp(nn_sum_units(slope) / (-2 * curvature), NN_R(-0.5), NN_R(0.5));
    const nn_lane number = first + nn_select((first > 0) & (first < NN_MODELS - 1), shift, 0);
    for (int i = 0; i < NN_VECTORS(NN_MODELS); i++) {
        const nn_vec weight = nn_vec_max(1 - nn_vec_abs(nn_models_numbers(i) - number), 0);
        a += weight * fits->a[i];
        b += weight * fits->b[i];
    }
    /* p and q lie half a tick back, and the u applied over a sample half a sample back. */
    const nn_lane delay = (number - NN_R(0.5)) * s->spacing + NN_R(1.5) * sample_time;
    /* Sampled, a plant with no lag at all seems to have one of half a sample. */
    const nn_lane stiffness = nn_max(nn_sum_units(a), 0), seeming = stiffness * sample_time / 2;
    const nn_lane inertia = nn_max(nn_sum_units(b) * s->spacing, nn_max(seeming, NN_TINY));
    const nn_winner winner = {{stiffness,
                               nn_clamp(inertia - seeming * (seeming / inertia), 0, NN_HUGE),
                               nn_clamp(delay, s->spacing, NN_HUGE)},
                              nn_models_least(rival)};
    return winner;
}

#endif
