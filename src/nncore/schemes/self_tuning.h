/* RBF self-tuning control of y(k+1) = g(y(k)) + phi(y(k)) u(k). Two weight vectors share fixed
 * Gaussians h: w is that of `basis`, and v is `gain_weights`. As printed:
 *
 *   miss = y(k) - w.h - (v.h) u(k-1), with h = h(y(k-1))
 *   step w by rate miss h;   step v by gain_rate miss h u(k-1)
 *   u(k) = (r(k+1) - w.h) / (v.h), with h = h(y(k))
 *
 * Guarded, in the units of online.h and with h scaled to sum to 1:
 *
 *   dy(k+1) = w.h + phi (u(k) - base);   phi = slope (1 + v.h), from slope / 32 to 256 slope
 *   u(k) = offset + boldness (move + feedback e - w.h) / phi
 *
 * While the aim moves or the error is large, w takes up a share of the miss, and v learns from how
 * the miss goes with the departure of u from its running mean. At rest, `base` moves with the
 * offset. A model that explains what u does wins back any boldness that was lost. A plant that
 * cost the loop most of its haste lags too much for this model, so it then learns slowly and leaks. */
#ifndef NN_SCHEMES_SELF_TUNING_H
#define NN_SCHEMES_SELF_TUNING_H

#include "approximator.h"
#include "online.h"

#define NN_AFFINE_FIELDS(X)                               \
    X(PART, basis, nn_rbf)                                \
    X(ARRAY, start_weights, SETTING, s->basis.units)      \
    X(ARRAY, start_gain_weights, SETTING, s->basis.units) \
    X(ARRAY, gain_weights, STATE, s->basis.units)         \
    X(ARRAY, gain_steps, STATE, s->basis.units)           \
    X(REQUIRE, s->basis.inputs == 1, "the basis has one input")
NN_FIELDS(nn_affine, NN_AFFINE_FIELDS)

static inline void nn_affine_forget(nn_affine *s) {
    nn_copy_units(NN_VECS(&s->basis, weights), NN_ARRAY(s, start_weights), s->basis.units);
    nn_copy_units(NN_VECS(s, gain_weights), NN_ARRAY(s, start_gain_weights), s->basis.units);
}

NN_INLINE nn_real nn_affine_run(nn_affine *s, nn_real y) {
    NN_ARRAY(&s->basis, input)[0] = y;
    return nn_rbf_run(&s->basis);
}

/* v.h at the last pass. */
NN_INLINE nn_real nn_affine_gain(const nn_affine *s) {
    return nn_dot(NN_VECS(s, gain_weights), NN_VECS(&s->basis, hidden), NN_VECTORS(s->basis.units));
}

/* Steps w and v by these multiples of h, and keeps v within bounds. */
NN_INLINE void nn_affine_step(nn_affine *s, nn_real w, nn_real v, nn_real least, nn_real most) {
    nn_rbf_step(&s->basis, w);
    for (int32_t j = 0; j < NN_VECTORS(s->basis.units); j++) {
        nn_vec *weights = NN_VECS(s, gain_weights) + j;
        nn_step_by(weights, NN_VECS(s, gain_steps) + j, v * NN_VECS(&s->basis, hidden)[j],
                   s->basis.momentum);
        *weights = nn_vec_clamp(*weights, least, most);
    }
}

/* `drift` and `gain` are w.h and v.h as they gave the last output. */
#define NN_SELF_TUNING_TEXTBOOK_FIELDS(X)  \
    X(PART, port, nn_port)                 \
    X(PART, model, nn_affine)              \
    X(SETTING, gain_rate, 0.5, 0, NN_HUGE) \
    X(STATE, started, 0)                   \
    X(STATE, drift, 0)                     \
    X(STATE, gain, 0)                      \
    X(STATE, applied, s->port.output)
NN_FIELDS(nn_self_tuning_textbook, NN_SELF_TUNING_TEXTBOOK_FIELDS)

NN_INLINE void nn_self_tuning_textbook_look(nn_self_tuning_textbook *s, nn_real y) {
    s->drift = nn_bounded(nn_affine_run(&s->model, y));
    s->gain = nn_bounded(nn_affine_gain(&s->model));
}

NN_INLINE nn_real nn_self_tuning_textbook_update(nn_self_tuning_textbook *s, nn_sample in) {
    if (NN_RARELY(s->started == 0)) nn_self_tuning_textbook_look(s, 0);
    s->started = 1;
    if (s->port.learning > 0) {
        const nn_real miss = nn_flush(nn_bounded(in.y - s->drift - s->gain * s->applied));
        nn_affine_step(&s->model, s->model.basis.rate * miss,
                       nn_bounded(s->gain_rate * miss * s->applied), -NN_HUGE, NN_HUGE);
    }
    nn_self_tuning_textbook_look(s, nn_flush(in.y));
    /* With no gain there is nothing to solve for, and the output is held. */
    if (NN_RARELY(nn_abs(s->gain) < NN_TINY)) return s->applied = s->port.output;
    return s->applied =
               nn_port_emit(&s->port, nn_flush((in.r - s->drift) / s->gain) + in.feedforward);
}

static inline void nn_self_tuning_textbook_follow(nn_self_tuning_textbook *s, nn_real u) {
    nn_port_emit(&s->port, s->applied = u);
}

static inline void nn_self_tuning_textbook_forget(nn_self_tuning_textbook *s) {
    nn_affine_forget(&s->model);
}

NN_SCHEME(nn_self_tuning_textbook, port)
NN_CONTROLLER(nn_self_tuning_textbook, port)

/* `spread` is the sum of h, `activity` the mean square of u - mean_u, and `doubt` that of the miss.
 */
#define NN_SELF_TUNING_FIELDS(X)  \
    X(PART, loop, nn_online)      \
    X(PART, model, nn_affine)     \
    X(STATE, drift, 0)            \
    X(STATE, gain, s->loop.slope) \
    X(STATE, base, 0)             \
    X(STATE, spread, 1)           \
    X(STATE, doubt, 0)            \
    X(STATE, mean_u, 0)           \
    X(STATE, activity, 0)
NN_FIELDS(nn_self_tuning, NN_SELF_TUNING_FIELDS)

NN_INLINE void nn_self_tuning_learn(nn_self_tuning *s, nn_real miss, nn_real departure,
                                    nn_real share) {
    nn_online *loop = &s->loop;
    nn_rbf *basis = &s->model.basis;
    const int32_t length = NN_VECTORS(basis->units);
    /* A step of `unit` h moves w.h / spread by 1. */
    const nn_real unit =
        s->spread /
        nn_max(nn_dot(NN_VECS(basis, hidden), NN_VECS(basis, hidden), length), NN_R(0.01));
    const nn_real square = departure * departure;
    s->activity = nn_flush(s->activity + (square - s->activity) / 32);
    s->doubt = nn_flush(s->doubt + (miss * miss - s->doubt) / 32);
    if (16 * s->doubt < s->gain * s->gain * s->activity && loop->excess == 0)
        loop->restraint.boldness = nn_min(NN_R(1.01) * loop->restraint.boldness, 1);
    /* A bold start costs even a first-order plant a halving or two. */
    const nn_real trust = nn_min(4 * loop->restraint.haste, 1);
    /* The loop's answer to noise goes with the next miss, and would pass for gain. */
    const nn_real rate = nn_abs(s->gain * departure) > NN_ABOVE_NOISE * loop->restraint.noise
                             ? trust * loop->rate
                             : 0;
    const nn_real more_gain = nn_clamp(
        rate * miss * departure / (square + s->activity + NN_R(1e-3)), -s->gain / 4, s->gain / 4);
    const nn_real more_drift = share * miss - more_gain * (s->mean_u - s->base);
    nn_affine_step(&s->model, nn_flush(unit * more_drift), nn_flush(unit * more_gain / loop->slope),
                   NN_R(1.0 / 32 - 1), 255);
    nn_clamp_vectors(NN_VECS(basis, weights), length, NN_ONLINE_WEIGHT);
    if (NN_RARELY(trust < 1)) {
        const nn_real kept = 1 - (1 - trust) / 16;
        nn_scale_vectors(NN_VECS(basis, weights), length, kept);
        nn_scale_vectors(NN_VECS(&s->model, gain_weights), length, kept);
    }
}

NN_INLINE nn_real nn_self_tuning_update(nn_self_tuning *s, nn_sample in) {
    nn_online *loop = &s->loop;
    const nn_online_sample now = nn_online_sense(loop, in, 1 / s->gain);
    const nn_real miss = now.dy - s->drift - s->gain * (loop->u - s->base);
    const nn_real departure = nn_flush(loop->u - s->mean_u),
                  share = NN_INTEGRAL_SHARE * loop->restraint.haste;
    const nn_real change =
        loop->excess * now.e <= 0 ? nn_restraint_integral(&loop->restraint) * now.e / s->gain : 0;
    loop->offset += change;
    if (NN_RARELY(now.backed_off)) loop->offset -= loop->restraint.boldness * s->drift / s->gain;
    /* The model is in the feedback path, so it must also learn from an error that it may be
     * causing. */
    const int lost = nn_abs(now.e) > NN_R(0.1) && loop->port.learning > 0 &&
                     nn_max(nn_abs(now.y), nn_abs(now.y - now.dy)) < NN_R(0.99) * NN_ONLINE_REACH;
    if (now.learns || lost)
        nn_self_tuning_learn(s, miss, departure, share);
    else if (nn_abs(now.e) <= NN_R(0.1))
        s->base = nn_within(s->base + change, NN_ONLINE_REACH);
    loop->offset = nn_clamp(loop->offset, s->base - 2, s->base + 2);
    s->mean_u += share * departure;

    const nn_real drift = nn_affine_run(&s->model, nn_within(now.y, 1));
    const nn_vec *hidden = NN_VECS(&s->model.basis, hidden);
    s->spread = nn_max(nn_total(hidden, NN_VECTORS(s->model.basis.units)), NN_R(0.1));
    /* With `spread` still in both, the output waits for only one division. */
    const nn_real gain =
        loop->slope * nn_max(s->spread + nn_affine_gain(&s->model), s->spread / 32);
    const nn_real wanted = (now.move + NN_FEEDBACK_SHARE * now.e) * s->spread - drift;
    const nn_real asked = loop->restraint.boldness * wanted / gain;
    s->drift = drift / s->spread;
    s->gain = gain / s->spread;
    return nn_online_act(loop, asked, in.feedforward);
}

static inline void nn_self_tuning_follow(nn_self_tuning *s, nn_real u) {
    const nn_real before = s->loop.offset;
    nn_online_follow(&s->loop, u);
    s->base = nn_within(s->base + (s->loop.offset - before), NN_ONLINE_REACH);
}

static inline void nn_self_tuning_forget(nn_self_tuning *s) { nn_affine_forget(&s->model); }

NN_SCHEME(nn_self_tuning, loop.port)
NN_CONTROLLER(nn_self_tuning, loop.port)

#endif
