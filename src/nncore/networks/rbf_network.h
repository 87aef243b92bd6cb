/* The RBF network on its own, in the user's units:  y = bias + rbf(x / scales).
 *
 * With a fixed rate it learns as rbf.h gives, and the bias stays. A normalised step is safe at any
 * scale: the weights and the bias remove the share `rate` of the error, and the centres and widths
 * a smaller share, none moving by more than a small part of the least width. Their share
 * dwindles with `age`, the count of their steps, or noise would walk them away from the data. */
#ifndef NN_RBF_NETWORK_H
#define NN_RBF_NETWORK_H

#include "rbf.h"
#include "rows.h"

#define NN_RBF_YOUTH 250 /* steps for each unit, after which that share has halved */

/* `blank` is 1 until there is anything to predict with; a normalised step then sets the bias. */
#define NN_RBF_NETWORK_FIELDS(X)               \
    X(PART, rbf, nn_rbf)                       \
    X(OPTION, normalised, 0, 0, 1)             \
    X(OPTION, blank, 0, 0, 1)                  \
    X(SETTING, bias, 0, -NN_HUGE, NN_HUGE)     \
    X(ARRAY, per_unit, SETTING, s->rbf.inputs) \
    X(STATE, age, 0)                           \
    X(STATE, output, 0)
NN_FIELDS(nn_rbf_network, NN_RBF_NETWORK_FIELDS)

NN_INLINE int32_t nn_rbf_network_inputs(const nn_rbf_network *s) { return s->rbf.inputs; }
NN_INLINE int32_t nn_rbf_network_outputs(const nn_rbf_network *s) { return (void)s, 1; }

NN_INLINE const nn_real *nn_rbf_network_forward(nn_rbf_network *s, const nn_real *x) {
    for (int32_t m = 0; m < s->rbf.inputs; m++)
        NN_ARRAY(&s->rbf, input)[m] = x[m] * NN_ARRAY(s, per_unit)[m];
    s->output = s->bias + nn_rbf_run(&s->rbf);
    return &s->output;
}

static inline void nn_rbf_network_jacobian(nn_rbf_network *s, const nn_real *x, nn_real *slopes) {
    nn_rbf_network_forward(s, x);
    for (int32_t m = 0; m < s->rbf.inputs; m++)
        slopes[m] = nn_rbf_slope(&s->rbf, m) * NN_ARRAY(s, per_unit)[m];
}

/* The squared length of the gradient over the centres and widths, plus a floor in its own units. */
static inline nn_real nn_rbf_stiffness(const nn_rbf *s, nn_real error) {
    nn_vec sum = nn_splat(NN_R(0));
    for (int32_t j = 0; j < NN_VECTORS(s->units); j++) {
        const nn_vec pull = nn_rbf_pull(s, j), weight = NN_VECS(s, weights)[j];
        const nn_vec distance = NN_VECS(s, distance)[j], sharpness = NN_VECS(s, sharpness)[j];
        const nn_vec term = pull * pull * distance * (1 + distance * sharpness) +
                            (weight * weight / NN_R(s->units) + error * error) * sharpness;
        sum += j == NN_VECTORS(s->units) - 1 ? nn_without_padding(term, s->units) : term;
    }
    return nn_sum_units(sum);
}

static inline void nn_rbf_network_step_normalised(nn_rbf_network *s, nn_real error) {
    nn_rbf *rbf = &s->rbf;
    const nn_vec *hidden = NN_VECS(rbf, hidden);
    const nn_real share = rbf->rate * (1 - nn_min(rbf->momentum + rbf->second_momentum, 1)) * error;
    const nn_real g = share / (1 + nn_dot(hidden, hidden, NN_VECTORS(rbf->units)));
    const nn_real stiffness = rbf->moves_units ? nn_rbf_stiffness(rbf, error) : 0;
    const nn_real divisor = 4 * (1 + s->age / (NN_RBF_YOUTH * NN_R(rbf->units)));
    nn_rbf_step_apart(rbf, g, stiffness > NN_TINY * NN_TINY ? share / divisor / stiffness : 0);
    s->age += NN_R(rbf->moves_units);
    s->bias = nn_bounded(s->bias + g);
}

/* Gives (y - output)^2 / 2 as it was before the step, or NN_REFUSED for a bad sample. */
static inline nn_real nn_rbf_network_learn(nn_rbf_network *s, const nn_real *x, const nn_real *y) {
    nn_rbf *rbf = &s->rbf;
    const nn_real error = *y - *nn_rbf_network_forward(s, x);
    if (NN_RARELY(!(nn_in_range(error) & nn_units_in_range(NN_VECS(rbf, input), rbf->inputs)))) {
        rbf->faults += 1;
        return NN_REFUSED;
    }
    if (!s->normalised)
        nn_rbf_step(rbf, nn_bounded(rbf->rate * error));
    else if (NN_RARELY(s->blank))
        s->bias = nn_bounded(s->bias + error);
    else
        nn_rbf_network_step_normalised(s, error);
    s->blank = 0;
    return error * error / 2;
}

/* h for each row: the regressors of a least-squares fit. */
static inline void nn_rbf_network_basis(nn_rbf_network *s, int64_t rows, const nn_real *x,
                                        nn_real *h) {
    for (; rows > 0; rows--, x += s->rbf.inputs) {
        nn_rbf_network_forward(s, x);
        for (int32_t j = 0; j < s->rbf.units; j++) *h++ = NN_ARRAY(&s->rbf, hidden)[j];
    }
}

NN_PREDICT(nn_rbf_network)

#define NN_RBF_NETWORK_VERBS(X, A)                                                            \
    NN_PREDICT_VERB(X, A, nn_rbf_network)                                                     \
    X(ACTION, nn_rbf_network_jacobian, A(IN, x, s->rbf.inputs) A(OUT, slopes, s->rbf.inputs)) \
    X(ACTION, nn_rbf_network_basis,                                                           \
      A(COUNT, rows) A(IN, x, rows * s->rbf.inputs) A(OUT, h, rows * s->rbf.units))

NN_NETWORK(nn_rbf_network)
NN_VERBS(nn_rbf_network, NN_RBF_NETWORK_VERBS)

#endif
