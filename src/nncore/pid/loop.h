/* The loop shell that the whole PID family shares. Its members differ only in where the gains
 * come from: a step is nn_loop_sense, then the law sets the gains, then nn_loop_act.
 *
 *   u     = kp e + I + kd rate + feedforward,  within the limits and the rate limit
 *   I    += ki e dt - kp (1 - b) dr            b: setpoint weight
 *   rate  = (Tf rate + c dr - dy) / (Tf + dt)  c: derivative weight;  Tf = kd / (10 kp) by default
 *
 * The integral grows only as far as the output has room, so it never winds up. It is not clamped
 * itself: with b < 1 it has to lie outside the limits. */
#ifndef NN_PID_LOOP_H
#define NN_PID_LOOP_H

#include "../base/controller.h"

enum { NN_P, NN_I, NN_D };

/* What a learner is doing. The order is that of its Python enum. */
enum { NN_LEARNING, NN_QUIET, NN_SATURATED, NN_UNCERTAIN, NN_AT_BOUND };

enum { NN_LOOP_FRESH, NN_LOOP_TRACKED, NN_LOOP_RUNNING };

/* A longer gap, in nominal samples, is a pause: it is integrated as one sample. */
#define NN_LONGEST_SAMPLE 10

/* kp, ki and kd are the starting gains and `gains` those in force. A negative derivative_filter
 * stands for the default. A wrap or rate_limit of 0 turns that feature off. `excess` is what the
 * limits, or whoever applied another value, took off the last output. `per_span` is 1 / (Tf + dt).
 * `special` is 0 while the loop runs with an integral and with no excess, wrap, rate limit or
 * setpoint weight, so that one test stands for all of these. */
#define NN_LOOP_FIELDS(X)                             \
    X(PART, port, nn_port)                            \
    X(SETTING, kp, 0, -NN_HUGE, NN_HUGE)              \
    X(SETTING, ki, 0, -NN_HUGE, NN_HUGE)              \
    X(SETTING, kd, 0, -NN_HUGE, NN_HUGE)              \
    X(SETTING, wrap, 0, 0, NN_HUGE)                   \
    X(SETTING, setpoint_weight, 1, 0, 1)              \
    X(SETTING, derivative_weight, 0, 0, 1)            \
    X(SETTING, derivative_filter, -1, -1, NN_HUGE)    \
    X(SETTING, rate_limit, 0, 0, NN_HUGE)             \
    X(SETTING, kp_least, -NN_HUGE, -NN_HUGE, NN_HUGE) \
    X(SETTING, kp_most, NN_HUGE, -NN_HUGE, NN_HUGE)   \
    X(SETTING, ki_least, -NN_HUGE, -NN_HUGE, NN_HUGE) \
    X(SETTING, ki_most, NN_HUGE, -NN_HUGE, NN_HUGE)   \
    X(SETTING, kd_least, -NN_HUGE, -NN_HUGE, NN_HUGE) \
    X(SETTING, kd_most, NN_HUGE, -NN_HUGE, NN_HUGE)   \
    X(TUPLE, gains, STATE, 3)                         \
    X(STATE, phase, NN_LOOP_FRESH)                    \
    X(STATE, special, 1)                              \
    X(STATE, per_span, 0)                             \
    X(STATE, filter_time, 0)                          \
    X(STATE, r, 0)                                    \
    X(STATE, y, 0)                                    \
    X(STATE, e, 0)                                    \
    X(STATE, rate, 0)                                 \
    X(STATE, feedforward, 0)                          \
    X(STATE, integral, s->port.output)                \
    X(STATE, integral_residue, 0)                     \
    X(STATE, applied, s->port.output)                 \
    X(STATE, excess, 0)
NN_FIELDS(nn_loop, NN_LOOP_FIELDS)

/* A sample as the laws see it: angles unwrapped, and no differences at the first sample. */
typedef struct {
    nn_lane e, dr, dy, dt, feedforward;
    int nominal, special;
} nn_sensed;

NN_INLINE nn_lane nn_wrapped(nn_lane angle, nn_lane period) {
    const nn_mask wraps = period > 0;
    return nn_select(wraps, angle - period * nn_round(angle / nn_select(wraps, period, 1)), angle);
}

NN_INLINE nn_sensed nn_loop_sense(nn_loop *s, nn_sample in) {
    const nn_lane r = nn_flush(in.r), y = nn_flush(in.y);
    nn_sensed now = {
        r - y, r - s->r, y - s->y, in.dt, in.feedforward, in.nominal, nn_any(s->special > 0)};
    s->r = r;
    s->y = y;
    if (!NN_RARELY(now.special)) return now;

    s->special = nn_one_if((s->wrap + s->rate_limit > 0) | (s->setpoint_weight < 1) | (s->ki == 0));
    if (nn_any(s->wrap > 0)) {
        now.e = nn_wrapped(now.e, s->wrap);
        now.dr = nn_wrapped(now.dr, s->wrap);
        now.dy = nn_wrapped(now.dy, s->wrap);
    }
    const nn_mask first = s->phase != NN_R(NN_LOOP_RUNNING);
    if (NN_RARELY(nn_any(first))) {
        /* The first error counts as a setpoint step, unless we take over from another hand. */
        const nn_lane kick = s->gains[NN_P] * now.e;
        const nn_lane withheld = nn_select(s->phase == NN_R(NN_LOOP_TRACKED), kick + in.feedforward,
                                           (1 - s->setpoint_weight) * kick);
        s->integral -= nn_select(first, withheld, 0);
        now.dr = nn_select(first, 0, now.dr);
        now.dy = nn_select(first, 0, now.dy);
        s->phase = nn_each(NN_R(NN_LOOP_RUNNING));
    }
    return now;
}

NN_INLINE void nn_loop_integrate(nn_loop *s, nn_lane change) {
#if NN_FLOAT
    /* Kahan's sum, or a fast loop would lose its small increments. */
    const nn_lane owed = change + s->integral_residue, sum = s->integral + owed;
    s->integral_residue = owed - (sum - s->integral);
    s->integral = sum;
#else
    s->integral += change;
#endif
}

/* If the error calls for less while P + I alone is still past a limit, the surplus is windup. Only
 * a wild sample or a change of limits leaves any. */
static inline void nn_loop_drop_windup(nn_loop *s, nn_mask limited) {
    const nn_lane proportional = s->gains[NN_P] * s->e, pull = (s->kp + s->ki) * s->e;
    const nn_lane most = s->port.high - proportional - nn_min(s->feedforward, 0);
    const nn_lane least = s->port.low - proportional - nn_max(s->feedforward, 0);
    const nn_lane kept = nn_select(pull < 0, nn_min(s->integral, most),
                                   nn_select(pull > 0, nn_max(s->integral, least), s->integral));
    s->integral = nn_select(limited, nn_bounded(kept), s->integral);
    s->integral_residue = nn_select(limited, 0, s->integral_residue);
}

NN_INLINE nn_lane nn_loop_counted_time(const nn_loop *s, nn_sensed now) {
    if (now.nominal) return now.dt;
    return nn_select(now.dt > NN_LONGEST_SAMPLE * s->port.dt, s->port.dt, now.dt);
}

/* With no filter and no time gone by, there is no rate to measure. */
NN_INLINE nn_lane nn_loop_per_span(const nn_loop *s, nn_lane dt) {
    const nn_lane span = s->filter_time + dt;
    return nn_select(span > 0, 1 / span, 0);
}

NN_INLINE nn_lane nn_loop_act(nn_loop *s, nn_sensed now) {
    const nn_lane kp = s->gains[NN_P], dt = nn_loop_counted_time(s, now);
    const nn_lane moved = s->filter_time * s->rate + (s->derivative_weight * now.dr - now.dy);
    s->rate = nn_flush(moved * (now.nominal ? s->per_span : nn_loop_per_span(s, now.dt)));
#if NN_FLOAT
    s->rate = nn_bounded(s->rate);
#endif
    s->e = now.e;
    s->feedforward = now.feedforward;

    nn_lane low = s->port.low, high = s->port.high, unweighted = nn_each(0);
    nn_lane held = s->integral + now.feedforward;
    if (NN_RARELY(now.special)) {
        unweighted = kp * (s->setpoint_weight - 1) * now.dr;
        held += unweighted;
        const nn_lane reach = nn_select(s->rate_limit > 0, s->rate_limit * dt, 2 * NN_HUGE);
        low = nn_max(low, s->port.output - reach);
        high = nn_min(high, s->port.output + reach);
    }
    const nn_lane increment = s->gains[NN_I] * dt * now.e;
    const nn_lane before = kp * now.e + held + s->gains[NN_D] * s->rate;
    const nn_lane wanted = before + increment;
    const nn_mask within = (wanted >= low) & (wanted <= high);
    if (!nn_all(within)) {
        const nn_mask limited = nn_not(within);
        const nn_lane room = nn_clamp(increment, nn_min(low - before, 0), nn_max(high - before, 0));
        nn_loop_integrate(s, unweighted + nn_select(limited, room, increment));
        nn_loop_drop_windup(s, limited);
        s->port.output = nn_clamp(wanted, low, high);
        s->excess = nn_bounded(wanted - s->port.output);
        s->special = nn_select(limited, 1, s->special);
    } else {
        nn_loop_integrate(s, unweighted + increment);
        s->port.output = wanted;
        if (NN_RARELY(now.special)) s->excess = nn_each(0);
    }
    return s->applied = s->port.output;
}

/* New gains, within the user's bounds. The output moves with them. */
NN_INLINE void nn_loop_set_gains(nn_loop *s, nn_lane kp, nn_lane ki, nn_lane kd) {
    s->gains[NN_P] = nn_clamp(kp, s->kp_least, s->kp_most);
    s->gains[NN_I] = nn_clamp(ki, s->ki_least, s->ki_most);
    s->gains[NN_D] = nn_clamp(kd, s->kd_least, s->kd_most);
}

/* The same without a bump: the integral takes up the change in the last P and D terms. */
NN_INLINE void nn_loop_retune(nn_loop *s, nn_lane kp, nn_lane ki, nn_lane kd) {
    const nn_lane old_kp = s->gains[NN_P], old_kd = s->gains[NN_D];
    nn_loop_set_gains(s, kp, ki, kd);
    s->integral = nn_bounded(s->integral + (old_kp - s->gains[NN_P]) * s->e +
                             (old_kd - s->gains[NN_D]) * s->rate);
}

static inline void nn_loop_restore_gains(nn_loop *s) { nn_loop_retune(s, s->kp, s->ki, s->kd); }

static inline void nn_loop_follow(nn_loop *s, nn_lane u) {
    /* Being told our own output is no news, and must not disturb a saturated loop. */
    const nn_mask other = u != s->applied;
    const nn_lane output = nn_clamp(u, s->port.low, s->port.high);
    const nn_lane rest = s->gains[NN_P] * s->e + s->gains[NN_D] * s->rate + s->feedforward;
    /* With no ki the integral is a bias that stays for good, so it only moves towards the value
     * applied, and never past it: what a limiter cuts off the P term is not kept. */
    const nn_lane needed = nn_bounded(output - rest), level = output - s->feedforward;
    const nn_lane bias = nn_clamp(needed, nn_min(s->integral, level), nn_max(s->integral, level));
    s->integral = nn_select(other, nn_select(s->ki == 0, bias, needed), s->integral);
    s->integral_residue = nn_select(other, 0, s->integral_residue);
    s->excess = nn_select(other, s->applied - u, s->excess);
    s->special = nn_select(other, 1, s->special);
    s->phase = nn_max(s->phase, NN_R(NN_LOOP_TRACKED));
    s->port.output = output;
    s->applied = u;
}

static inline void nn_loop_refresh(nn_loop *s) {
    const nn_lane by_default = nn_select(s->kp != 0, s->kd / (10 * s->kp), s->port.dt);
    s->filter_time =
        nn_select(s->derivative_filter < 0, nn_bounded(by_default), s->derivative_filter);
    s->per_span = nn_loop_per_span(s, s->port.dt);
    s->special = nn_each(1);
    nn_loop_retune(s, s->gains[NN_P], s->gains[NN_I], s->gains[NN_D]);

    /* What narrower limits cut off the output comes out of the integral, down to the limit. */
    const nn_lane cut = s->port.output - nn_clamp(s->port.output, s->port.low, s->port.high);
    const nn_lane held = s->integral + s->feedforward;
    s->integral -=
        nn_clamp(held - nn_clamp(held, s->port.low, s->port.high), nn_min(cut, 0), nn_max(cut, 0));
    nn_port_emit(&s->port, s->port.output);
}

/* For a law T with a PART `loop` and a T_forget, which drops what T has learnt and ends with
 * nn_loop_restore_gains: the rest of what NN_CONTROLLER asks for. */
#define NN_PID_FAMILY(T)                                                            \
    static inline void T##_follow(T *s, nn_lane u) { nn_loop_follow(&s->loop, u); } \
    static inline void T##_refresh(T *s) { nn_loop_refresh(&s->loop); }             \
    static inline void T##_reset(T *s) {                                            \
        T##_clear(s);                                                               \
        nn_loop_refresh(&s->loop);                                                  \
        T##_forget(s);                                                              \
    }

#endif
