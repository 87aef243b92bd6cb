/* Feedback-error learning, guarded: a feedforward that takes over the work of a PID loop.
 *
 *   u = PID + w.h(x) + c.[v, sgn v, a]      x, v, a: the setpoint, its speed and its acceleration,
 *                                           each over the range that the motion covers
 *
 * The weights move once a lap, which is four reversals of the setpoint:
 *
 *   [w, c] += rate boldness (the least-squares fit of u_fb to f)
 *
 * f is the weights' inputs, lagged as the loop lags its setpoint, and u_fb the PID's output less
 * the mean of its integral. The first lap finds the ranges. The second finds that lag, sum(e v) /
 * sum(v v), and the PID's own cost, sum |e| / sum |v|. A later lap that costs a tenth more than the
 * best brings back the best weights and halves `boldness`. Each lap adds its gain over the PID to a
 * `credit`; when that runs out, or the motion leaves its ranges, all starts again from zero
 * weights, after a pause that grows with each failure. A jump of the setpoint is left to the PID.
 */
#ifndef NN_SCHEMES_FEEDFORWARD_H
#define NN_SCHEMES_FEEDFORWARD_H

#include "../pid/loop.h"
#include "approximator.h"
#include "motion.h"
#include "online.h"

enum { NN_LAP_RANGING, NN_LAP_MEASURING, NN_LAP_LEARNING };

/* Extremes and sums over the moving samples of a lap. `pulls`, `masses` and `products` are the sums
 * of f u_fb, f and f f^T. */
#define NN_LAP_FIELDS(X)               \
    X(SIZE, inputs, 4, 256)            \
    X(STATE, reversals, 0)             \
    X(STATE, samples, 0)               \
    X(STATE, least, NN_HUGE)           \
    X(STATE, most, -NN_HUGE)           \
    X(STATE, fastest, 0)               \
    X(STATE, sharpest, 0)              \
    X(STATE, worst, 0)                 \
    X(STATE, effort, 0)                \
    X(STATE, error, 0)                 \
    X(STATE, distance, 0)              \
    X(STATE, behind, 0)                \
    X(STATE, travel, 0)                \
    X(STATE, integral, 0)              \
    X(ARRAY, pulls, STATE, s->inputs)  \
    X(ARRAY, masses, STATE, s->inputs) \
    X(MATRIX, products, STATE, s->inputs, s->inputs, 1)
NN_FIELDS(nn_lap, NN_LAP_FIELDS)

/* `scales` are 1 / range for x, v and a. u_fb is summed from `level`, the integral's last mean. */
#define NN_FEEDFORWARD_FIELDS(X)                 \
    X(PART, basis, nn_rbf)                       \
    X(PART, lap, nn_lap)                         \
    X(PART, motion, nn_motion)                   \
    X(SETTING, rate, 0.5, 0, 1)                  \
    X(STATE, stage, NN_LAP_RANGING)              \
    X(STATE, heading, 1)                         \
    X(STATE, farthest, 0)                        \
    X(STATE, centre, 0)                          \
    X(TUPLE, scales, STATE, 3)                   \
    X(TUPLE, coefficients, STATE, 3)             \
    X(ARRAY, best_weights, STATE, s->lap.inputs) \
    X(ARRAY, lagged, STATE, s->lap.inputs)       \
    X(STATE, promptness, 1)                      \
    X(STATE, r_rate, 0)                          \
    X(STATE, level, 0)                           \
    X(STATE, bound, 0)                           \
    X(STATE, baseline, 0)                        \
    X(STATE, best, 0)                            \
    X(STATE, pause, 0)                           \
    X(STATE, credit, 0)                          \
    X(STATE, boldness, 1)                        \
    X(STATE, learnt, 0)                          \
    X(REQUIRE, s->basis.inputs == 1 && s->basis.units + 3 == s->lap.inputs, "a sum for each weight")
NN_FIELDS(nn_feedforward, NN_FEEDFORWARD_FIELDS)

static inline void nn_feedforward_drop(nn_feedforward *s) {
    nn_zero(NN_VECS(&s->basis, weights), (size_t)NN_ARRAY_BYTES(s->basis.units));
    nn_zero(s->coefficients, sizeof s->coefficients);
    s->stage = NN_LAP_RANGING;
    s->promptness = 1;
}

/* The weights of the Gaussians, then the three coefficients. */
NN_INLINE nn_real *nn_feedforward_weight(nn_feedforward *s, int32_t i) {
    const int32_t units = s->basis.units;
    return i < units ? NN_ARRAY(&s->basis, weights) + i : s->coefficients + (i - units);
}

/* Solves the lap's normal equations by elimination, and leaves the fit in `pulls`. The ridge keeps
 * inputs that were hardly active, or that move together, from taking large steps. */
static inline void nn_lap_fit(nn_lap *s) {
    const int32_t n = s->inputs, stride = NN_VECTORS(n) * NN_UNITS;
    const nn_real ridge = s->samples / 1024, mean = s->integral / s->samples;
    nn_real *a = NN_ARRAY(s, products), *x = NN_ARRAY(s, pulls);
    for (int32_t i = 0; i < n; i++) x[i] -= mean * NN_ARRAY(s, masses)[i];
    for (int32_t i = 0; i < n; i++) {
        nn_real *row = a + i * stride;
        row[i] = nn_max(row[i], 0) + ridge;
        for (int32_t j = i + 1; j < n; j++) {
            const nn_real factor = row[j] / row[i];
            for (int32_t k = j; k < n; k++) a[j * stride + k] -= factor * row[k];
            x[j] -= factor * x[i];
        }
    }
    for (int32_t i = n - 1; i >= 0; i--) {
        for (int32_t k = i + 1; k < n; k++) x[i] -= a[i * stride + k] * x[k];
        x[i] /= a[i * stride + i];
    }
}

/* Moves the weights after a lap with this cost. */
static inline void nn_feedforward_improve(nn_feedforward *s, nn_real cost) {
    nn_real *best = NN_ARRAY(s, best_weights);
    const int32_t n = s->lap.inputs;
    if (cost > NN_R(1.1) * s->best) {
        for (int32_t i = 0; i < n; i++) *nn_feedforward_weight(s, i) = best[i];
        s->boldness = nn_max(s->boldness / 2, NN_R(1.0 / 64));
        s->best = NN_HUGE;
        return;
    }
    if (cost < s->best) {
        for (int32_t i = 0; i < n; i++) best[i] = *nn_feedforward_weight(s, i);
        if (s->best < NN_HUGE) s->boldness = nn_min(NN_R(1.5) * s->boldness, 1);
        s->best = cost;
    }
    nn_lap_fit(&s->lap);
    for (int32_t i = 0; i < n; i++) {
        nn_real *weight = nn_feedforward_weight(s, i);
        const nn_real step = s->rate * s->boldness * NN_ARRAY(&s->lap, pulls)[i];
        *weight = nn_flush(nn_within(*weight + step, s->bound));
    }
}

/* Whether a lap's range is near enough to the one that `scale` was made for. */
NN_INLINE int nn_feedforward_fits(nn_real range, nn_real scale) {
    return range * scale < 2 && range * scale > NN_R(1.0 / 16);
}

NN_KERNEL void nn_feedforward_end_lap(nn_feedforward *s, const nn_port *port) {
    nn_lap *lap = &s->lap;
    const nn_real half = (lap->most - lap->least) / 2, travel = nn_max(lap->travel, NN_TINY);
    const nn_real cost = nn_clamp(lap->error / nn_max(lap->distance, NN_TINY), NN_TINY, NN_HUGE);
    const nn_real extent = nn_max(lap->most - s->centre, s->centre - lap->least);
    if (!nn_feedforward_fits(extent, s->scales[0]) ||
        !nn_feedforward_fits(lap->fastest, s->scales[1]))
        nn_feedforward_drop(s);

    /* An error far beyond the motion itself is a wild sample or a lost loop, and teaches nothing.
     */
    const int sound = lap->worst < 8 * half;
    if (s->stage == NN_LAP_RANGING) {
        s->centre = lap->least + half;
        s->scales[0] = 1 / nn_max(half, 1 / NN_HUGE);
        s->scales[1] = 1 / nn_max(lap->fastest, 1 / NN_HUGE);
        s->scales[2] = 1 / nn_max(lap->sharpest, nn_max(lap->fastest / lap->samples, 1 / NN_HUGE));
        s->stage = NN_LAP_MEASURING;
    } else if (s->stage == NN_LAP_LEARNING) {
        s->credit = nn_clamp(s->credit + 1 - cost / s->baseline, -1, 2);
        if (s->credit < 0) {
            nn_feedforward_drop(s);
            s->boldness = nn_max(s->boldness / 4, NN_R(1.0 / 64));
            s->pause = 1 / s->boldness - 4;
        } else if (sound) {
            nn_feedforward_improve(s, cost);
        }
    } else if (s->pause > 0) {
        s->pause -= 1;
    } else if (sound) {
        const nn_real lag = lap->behind / travel * s->scales[1] / s->scales[0];
        s->promptness = 1 / (1 + nn_clamp(lag, 0, lap->samples));
        s->baseline = cost;
        s->bound = nn_bounded(4 * nn_min(lap->effort, port->high - port->low));
        s->credit = NN_R(0.125);
        s->best = NN_HUGE;
        s->stage = NN_LAP_LEARNING;
        nn_feedforward_improve(s, cost);
    }
    s->level = nn_bounded(s->level + lap->integral / lap->samples);
    nn_lap_clear(lap);
}

NN_INLINE void nn_feedforward_inputs(const nn_feedforward *s, nn_real f[3]) {
    f[0] = nn_within(s->motion.speed * s->scales[1], 2);
    f[1] = nn_within(16 * f[0], 1);
    f[2] = nn_within(s->motion.acceleration * s->scales[2], 2);
}

/* Before the PID acts: the sample with the learnt feedforward added. */
NN_INLINE nn_sample nn_feedforward_act(nn_feedforward *s, nn_loop *loop, nn_sample in) {
    nn_real dr = nn_flush(in.r) - loop->r, f[3];
    if (NN_RARELY(loop->phase != NN_R(NN_LOOP_RUNNING))) dr = 0, s->farthest = in.r;
    if (NN_RARELY(loop->wrap > 0)) dr = nn_wrapped(dr, loop->wrap);
    nn_motion_sense(&s->motion, dr);
    const nn_real travelled = loop->filter_time * s->r_rate + s->motion.speed;
    s->r_rate = nn_flush(nn_bounded(travelled * loop->per_span));
    nn_feedforward_inputs(s, f);
    NN_ARRAY(&s->basis, input)[0] = nn_within((in.r - s->centre) * s->scales[0], 1);
    const nn_real *c = s->coefficients;
    const nn_real learnt =
        nn_bounded(nn_rbf_run(&s->basis) + c[0] * f[0] + c[1] * f[1] + c[2] * f[2]);
    if (NN_RARELY(s->motion.jumped > 0 && loop->ki != 0))
        loop->integral = nn_bounded(loop->integral - (learnt - s->learnt));
    s->learnt = learnt;
    in.feedforward += learnt;
    return in;
}

NN_INLINE void nn_lap_correlate(nn_lap *s, const nn_vec *f, nn_real feedback) {
    const int32_t length = NN_VECTORS(s->inputs);
    for (int32_t j = 0; j < length; j++) {
        NN_VECS(s, pulls)[j] += feedback * f[j];
        NN_VECS(s, masses)[j] += f[j];
        /* The fit reads only the upper triangle. */
        const int32_t rows = j + 1 < length ? (j + 1) * NN_UNITS : s->inputs;
        const nn_vec column = f[j];
        nn_vec *product = NN_VECS(s, products) + j;
        for (int32_t i = 0; i < rows; i++, product += length)
            *product += ((const nn_real *)f)[i] * column;
    }
}

/* `lagged` has the Gaussians, then the three values of f. */
NN_INLINE void nn_feedforward_lag(nn_feedforward *s, const nn_real f[3]) {
    const int32_t units = s->basis.units;
    nn_vec *lagged = NN_VECS(s, lagged);
    for (int32_t j = 0; j < NN_VECTORS(units + 3); j++) {
        nn_vec input = j < NN_VECTORS(units) ? NN_VECS(&s->basis, hidden)[j] : nn_splat(NN_R(0));
        if ((j + 1) * NN_UNITS > units) {
            const nn_vec place = nn_vec_positions() + NN_R(j * NN_UNITS - units);
            NN_UNROLL
            for (int i = 0; i < 3; i++) input = nn_vec_select(place == NN_R(i), f[i], input);
        }
        lagged[j] = nn_vec_flush(lagged[j] + s->promptness * (input - lagged[j]));
    }
}

/* After the PID has acted: adds the sample to the lap, if the setpoint moves or just did. */
NN_INLINE void nn_feedforward_watch(nn_feedforward *s, const nn_loop *loop) {
    nn_lap *lap = &s->lap;
    if (!(loop->port.learning > 0)) return;
    /* A jump is no part of the motion, and a wild one would leave no reversal large enough. */
    if (NN_RARELY(s->motion.jumped > 0 &&
                  nn_abs(s->motion.changes[0]) > 4 * (lap->most - lap->least)))
        nn_lap_clear(lap);
    nn_real f[3];
    if (s->motion.speed == 0 && nn_abs(NN_ARRAY(s, lagged)[s->basis.units + 1]) < NN_R(0.01))
        return;
    nn_feedforward_inputs(s, f);
    const nn_real e = nn_within(loop->e * s->scales[0], 16);
    /* With setpoint weights below 1 the PID pushes even at zero error. That part is no error. */
    const nn_real unseen_p =
        loop->gains[NN_P] * (1 - loop->setpoint_weight) * (loop->r - s->centre);
    const nn_real unseen_d = loop->gains[NN_D] * (1 - loop->derivative_weight) * s->r_rate;
    const nn_real shift = nn_bounded(unseen_p - s->level);
    const nn_real feedback = nn_bounded(loop->port.output - loop->feedforward + shift + unseen_d);
    lap->samples += 1;
    lap->least = nn_min(lap->least, loop->r);
    lap->most = nn_max(lap->most, loop->r);
    lap->fastest = nn_max(lap->fastest, nn_abs(s->motion.speed));
    lap->sharpest = nn_max(lap->sharpest, nn_abs(s->motion.acceleration));
    lap->worst = nn_max(lap->worst, nn_abs(loop->e));
    lap->effort = nn_max(lap->effort, nn_abs(feedback));
    lap->integral = nn_bounded(lap->integral + loop->integral + shift);
    lap->error += nn_abs(e);
    lap->distance += nn_abs(f[0]);
    lap->behind += e * f[0];
    lap->travel += f[0] * f[0];
    if (loop->excess == 0) nn_lap_correlate(lap, NN_VECS(s, lagged), feedback);
    nn_feedforward_lag(s, f);

    /* A reversal is a retreat by half the range, so that a ripple on the motion makes none. */
    const nn_real retreat = s->heading * (s->farthest - loop->r);
    if (retreat < 0) s->farthest = loop->r;
    if (NN_RARELY(2 * retreat > lap->most - lap->least)) {
        s->heading = -s->heading;
        s->farthest = loop->r;
        lap->reversals += 1;
        if (lap->reversals >= 4 && lap->samples >= 32) nn_feedforward_end_lap(s, &loop->port);
    }
}

#endif
