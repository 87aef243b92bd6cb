/* A Hopfield network whose outputs are Theta, the estimate of [A B] in t = A s + B u. With
 * z = [s; u], its energy is |t - Theta z|^2 / 2, and every entry stays within the bound G.
 *
 *   discrete, t = s(k+1)     Theta += rate (G^2 - Theta^2) (t - Theta z) z^T, entry by entry
 *   continuous, t = ds/dt    n += rate dt (t - Theta z) z^T;   Theta = G tanh(steepness n)
 *
 * A normalised step takes, in place of the rate, the largest that cannot overshoot for recent z. */
#ifndef NN_HOPFIELD_IDENTIFIER_H
#define NN_HOPFIELD_IDENTIFIER_H

#include "../base/elementary.h"
#include "rows.h"

/* At the bound an entry would stick, and beyond it run away: it stops at G tanh(5). */
#define NN_HOPFIELD_MOST_DRIVE NN_R(5)
#define NN_HOPFIELD_MOST_SHARE NN_R(0.9999092042625951)

/* dt is 0 for a discrete plant. `drive` is steepness n, and `power` the recent peak of |z|^2. */
#define NN_HOPFIELD_IDENTIFIER_FIELDS(X)               \
    X(SIZE, states, 1, 1024)                           \
    X(SIZE, inputs, 1, 2048)                           \
    X(OPTION, normalised, 0, 0, 1)                     \
    X(SETTING, rate, 1, 0, NN_HUGE)                    \
    X(SETTING, bound, 10, 1e-9, 1e9)                   \
    X(SETTING, steepness, 1, 1e-9, 1e9)                \
    X(SETTING, dt, 0, 0, 1e9)                          \
    X(MATRIX, weights, STATE, s->states, s->inputs, 1) \
    X(MATRIX, drive, STATE, s->states, s->inputs, 1)   \
    X(ARRAY, input, SCRATCH, s->inputs)                \
    X(ARRAY, out, SCRATCH, s->states)                  \
    X(STATE, power, 0)                                 \
    X(STATE, faults, 0)
NN_FIELDS(nn_hopfield_identifier, NN_HOPFIELD_IDENTIFIER_FIELDS)

NN_INLINE int32_t nn_hopfield_identifier_inputs(const nn_hopfield_identifier *s) {
    return s->inputs;
}
NN_INLINE int32_t nn_hopfield_identifier_outputs(const nn_hopfield_identifier *s) {
    return s->states;
}

NN_INLINE const nn_real *nn_hopfield_identifier_forward(nn_hopfield_identifier *s,
                                                        const nn_real *z) {
    nn_copy_units(NN_VECS(s, input), z, s->inputs);
    nn_project_lines(NN_ARRAY(s, out), NULL, NN_VECS(s, weights), NN_VECS(s, input), s->states,
                     NN_VECTORS(s->inputs));
    return NN_ARRAY(s, out);
}

/* What multiplies (t - Theta z) z^T to give the change in the argument of tanh. */
NN_INLINE nn_real nn_hopfield_identifier_gain(nn_hopfield_identifier *s) {
    if (!s->normalised) return nn_bounded(s->rate * (s->dt > 0 ? s->dt * s->steepness : s->bound));
    const nn_real power = nn_dot(NN_VECS(s, input), NN_VECS(s, input), NN_VECTORS(s->inputs));
    s->power = nn_max(nn_max(power, NN_R(0.99) * s->power), NN_TINY);
    return 1 / s->power / s->bound;
}

/* Gives the energy before the step, or NN_REFUSED. */
static inline nn_real nn_hopfield_identifier_learn(nn_hopfield_identifier *s, const nn_real *z,
                                                   const nn_real *target) {
    const int32_t length = NN_VECTORS(s->inputs);
    nn_real *errors = NN_ARRAY(s, out), cost = 0;
    nn_hopfield_identifier_forward(s, z);
    for (int32_t i = 0; i < s->states; i++) errors[i] = target[i] - errors[i];
    if (NN_RARELY(!(nn_all_within(errors, s->states, NN_HUGE) &
                    nn_units_in_range(NN_VECS(s, input), s->inputs)))) {
        s->faults += 1;
        return NN_REFUSED;
    }
    const nn_real gain = nn_hopfield_identifier_gain(s), bound = s->bound, per_bound = 1 / bound;
    const nn_real most = NN_HOPFIELD_MOST_SHARE * bound;
    nn_vec *theta = NN_VECS(s, weights), *drive = NN_VECS(s, drive);
    for (int32_t i = 0; i < s->states; i++) {
        cost += errors[i] * errors[i] / 2;
        for (int32_t j = 0; j < length; j++, theta++, drive++) {
            const nn_vec push = gain * (errors[i] * NN_VECS(s, input)[j]);
            if (s->dt > 0) {
                *drive = nn_vec_flush(
                    nn_vec_clamp(*drive + push, -NN_HOPFIELD_MOST_DRIVE, NN_HOPFIELD_MOST_DRIVE));
                *theta = bound * nn_vec_tanh(*drive);
            } else {
                const nn_vec slope = bound - *theta * *theta * per_bound;
                *theta = nn_vec_flush(nn_vec_clamp(*theta + slope * push, -most, most));
            }
        }
    }
    return cost;
}

NN_SWEEP(nn_hopfield_identifier)
NN_PREDICT(nn_hopfield_identifier)

#define NN_HOPFIELD_IDENTIFIER_VERBS(X, A) \
    NN_SWEEP_VERB(X, A, nn_hopfield_identifier) NN_PREDICT_VERB(X, A, nn_hopfield_identifier)

NN_NETWORK(nn_hopfield_identifier)
NN_VERBS(nn_hopfield_identifier, NN_HOPFIELD_IDENTIFIER_VERBS)

#endif
