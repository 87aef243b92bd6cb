/* Lyapunov adaptive RBF control of y'' = f + g(y) u, with f unknown and fhat = w.h. A sample is
 * r, r', r'' and y, y'; derivatives that are not given come from differences. As printed:
 *
 *   S = error_weight e + speed_weight e';   w += -dt rate S h;   then, with the new w,
 *   u = (r'' - fhat + kp e + kd e' + rho sgn(S)) / g(y)
 *
 * The Lyapunov-equation form has the weights p12 and p22, rho = 0 and h([e, e']). The sliding form
 * has the weights lam and 1, kp = 0, kd = lam and h([y, y']).
 *
 * Guarded, h is h([r, r']) over a given range: on y and y', the network would learn their noise as
 * feedback, until the loop oscillated. Both forms have S = e' + bandwidth e:
 *
 *   fhat = offset + w.h;   offset and w.h each move by -dt rate S, within `bound`
 *   sgn(S) becomes S / layer, within +-1
 *
 * Nothing moves against a limit, and w rests while r is still and S is within `layer`, and at a
 * sample far outside the range.
 * g is a Chebyshev series in (y - g_centre) per_g, which is held within +-1. */
#ifndef NN_SCHEMES_LYAPUNOV_H
#define NN_SCHEMES_LYAPUNOV_H

#include "approximator.h"
#include "motion.h"
#include "online.h"

#define NN_LYAPUNOV_FIELDS(X)                        \
    X(PART, port, nn_port)                           \
    X(PART, basis, nn_rbf)                           \
    X(PART, motion, nn_motion)                       \
    X(ARRAY, start_weights, SETTING, s->basis.units) \
    X(SIZE, terms, 1, 64)                            \
    X(ARRAY, g_series, SETTING, s->terms)            \
    X(SETTING, g_centre, 0, -NN_HUGE, NN_HUGE)       \
    X(SETTING, per_g, 0, 0, NN_HUGE)                 \
    X(OPTION, on_errors, 0, 0, 1)                    \
    X(SETTING, kp, 0, 0, NN_HUGE)                    \
    X(SETTING, kd, 0, 0, NN_HUGE)                    \
    X(SETTING, rho, 0, 0, NN_HUGE)                   \
    X(SETTING, error_weight, 1, 0, NN_HUGE)          \
    X(SETTING, speed_weight, 1, 0, NN_HUGE)          \
    X(STATE, started, 0)                             \
    X(STATE, r, 0)                                   \
    X(STATE, y, 0)                                   \
    X(STATE, estimate, 0)                            \
    X(REQUIRE, s->basis.inputs == 2, "the basis has two inputs")
NN_FIELDS(nn_lyapunov_textbook, NN_LYAPUNOV_FIELDS)

typedef struct {
    nn_real dt, y, speed, e, e_speed, r_speed, r_acceleration, surface;
} nn_tracking;

NN_INLINE nn_tracking nn_lyapunov_sense(nn_lyapunov_textbook *s, nn_sample in) {
    const nn_real r = nn_flush(in.r), y = nn_flush(in.y);
    if (NN_RARELY(s->started == 0)) s->r = r, s->y = y, s->started = 1;
    nn_tracking now;
    /* A pause is integrated as one sample, and two calls at once are differenced as one. */
    now.dt = in.dt > 10 * s->port.dt ? s->port.dt : in.dt;
    const nn_real per_time = 1 / nn_max(in.dt, s->port.dt / 2);
    nn_motion_sense(&s->motion, r - s->r);
    now.r_speed =
        in.more_r.count > 0 ? in.more_r.values[0] : nn_bounded(s->motion.speed * per_time);
    now.r_acceleration = in.more_r.count > 1
                             ? in.more_r.values[1]
                             : nn_bounded(s->motion.acceleration * per_time * per_time);
    now.speed = nn_flush(in.more_y.count ? in.more_y.values[0] : nn_bounded((y - s->y) * per_time));
    now.y = s->y = y;
    now.e = (s->r = r) - y;
    now.e_speed = now.r_speed - now.speed;
    now.surface = nn_bounded(s->error_weight * now.e + s->speed_weight * now.e_speed);
    return now;
}

/* Clenshaw's recurrence. */
NN_INLINE nn_real nn_lyapunov_gain(const nn_lyapunov_textbook *s, nn_real y) {
    const nn_real *series = NN_ARRAY(s, g_series), x = nn_within((y - s->g_centre) * s->per_g, 1);
    nn_real next = 0, after = 0;
    for (int32_t i = s->terms - 1; i > 0; i--) {
        const nn_real term = (series[i] - after) + 2 * x * next;
        after = next;
        next = term;
    }
    const nn_real g = series[0] + x * next - after;
    return nn_abs(g) > NN_TINY ? g : NN_TINY;
}

NN_INLINE void nn_lyapunov_look(nn_rbf *basis, nn_real position, nn_real speed) {
    NN_ARRAY(basis, input)[0] = position;
    NN_ARRAY(basis, input)[1] = speed;
    nn_rbf_run(basis);
}

/* w.h with the present weights. */
NN_INLINE nn_real nn_lyapunov_recall(const nn_rbf *basis) {
    return nn_bounded(
        nn_dot(NN_VECS(basis, weights), NN_VECS(basis, hidden), NN_VECTORS(basis->units)));
}

NN_INLINE nn_real nn_lyapunov_demand(const nn_lyapunov_textbook *s, nn_tracking now, nn_real push) {
    return now.r_acceleration - s->estimate + s->kp * now.e + s->kd * now.e_speed + s->rho * push;
}

NN_INLINE nn_real nn_lyapunov_textbook_update(nn_lyapunov_textbook *s, nn_sample in) {
    const nn_tracking now = nn_lyapunov_sense(s, in);
    nn_lyapunov_look(&s->basis, s->on_errors ? now.e : now.y,
                     s->on_errors ? now.e_speed : now.speed);
    if (s->port.learning > 0)
        nn_rbf_step(&s->basis, nn_bounded(-now.dt * s->basis.rate * now.surface));
    s->estimate = nn_lyapunov_recall(&s->basis);
    const nn_real demand = nn_lyapunov_demand(s, now, nn_sign(now.surface));
    return nn_port_emit(&s->port, demand / nn_lyapunov_gain(s, now.y) + in.feedforward);
}

static inline void nn_lyapunov_textbook_follow(nn_lyapunov_textbook *s, nn_real u) {
    nn_port_emit(&s->port, u);
}

static inline void nn_lyapunov_textbook_forget(nn_lyapunov_textbook *s) {
    nn_copy_units(NN_VECS(&s->basis, weights), NN_ARRAY(s, start_weights), s->basis.units);
}

NN_SCHEME(nn_lyapunov_textbook, port)
NN_CONTROLLER(nn_lyapunov_textbook, port)

/* `excess` is what the limits took off g u; u is counted from u0. */
#define NN_GUARDED_LYAPUNOV_FIELDS(X)          \
    X(PART, law, nn_lyapunov_textbook)         \
    X(SETTING, y_centre, 0, -NN_HUGE, NN_HUGE) \
    X(SETTING, per_y, 1, NN_TINY, NN_HUGE)     \
    X(SETTING, per_speed, 1, NN_TINY, NN_HUGE) \
    X(SETTING, layer, 1, NN_TINY, NN_HUGE)     \
    X(SETTING, bound, 1, NN_TINY, NN_HUGE)     \
    X(STATE, offset, 0)                        \
    X(STATE, excess, 0)                        \
    X(STATE, applied, s->law.port.output)
NN_FIELDS(nn_lyapunov, NN_GUARDED_LYAPUNOV_FIELDS)

NN_INLINE nn_real nn_lyapunov_update(nn_lyapunov *s, nn_sample in) {
    nn_lyapunov_textbook *law = &s->law;
    nn_rbf *basis = &law->basis;
    const nn_tracking now = nn_lyapunov_sense(law, in);
    const nn_real position = (law->r - s->y_centre) * s->per_y, speed = now.r_speed * s->per_speed;
    const nn_real astray =
        nn_max(nn_max(nn_abs(position), nn_abs(speed)), nn_abs(now.e * s->per_y));
    nn_lyapunov_look(basis, nn_within(position, 1), nn_within(speed, 1));
    if (s->excess * now.surface <= 0) {
        const nn_real change = -now.dt * basis->rate * nn_within(now.surface, 16 * s->layer);
        s->offset = nn_flush(nn_within(s->offset + change, s->bound));
        const int informative = now.r_speed != 0 || nn_abs(now.surface) > s->layer;
        if (law->port.learning > 0 && informative && astray < NN_ONLINE_REACH) {
            const int32_t length = NN_VECTORS(basis->units);
            nn_rbf_step(
                basis,
                change / nn_max(nn_dot(NN_VECS(basis, hidden), NN_VECS(basis, hidden), length), 1));
            nn_clamp_vectors(NN_VECS(basis, weights), length, s->bound);
        }
    }
    law->estimate = s->offset + nn_lyapunov_recall(basis);
    const nn_real g = nn_lyapunov_gain(law, now.y);
    const nn_real demand = nn_lyapunov_demand(law, now, nn_within(now.surface / s->layer, 1));
    const nn_real wanted = law->port.u0 + demand / g + in.feedforward;
    s->applied = nn_port_emit(&law->port, wanted);
    s->excess = nn_bounded(g * (wanted - s->applied));
    return s->applied;
}

static inline void nn_lyapunov_follow(nn_lyapunov *s, nn_real u) {
    if (u == s->applied) return;
    const nn_real before = s->law.port.output;
    const nn_real gap =
        nn_lyapunov_gain(&s->law, s->law.y) * (nn_port_emit(&s->law.port, u) - before);
    s->offset = nn_within(s->offset - gap + s->excess, s->bound);
    s->excess = 0;
    s->applied = u;
}

static inline void nn_lyapunov_forget(nn_lyapunov *s) { nn_lyapunov_textbook_forget(&s->law); }

NN_SCHEME(nn_lyapunov, law.port)
NN_CONTROLLER(nn_lyapunov, law.port)

#endif
