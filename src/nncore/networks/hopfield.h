/* Hopfield's associative memory, with states of -1 and 1.
 *
 *   store    w_ij += x_i x_j, i != j
 *   recall   s = x; then s_i = sign(n_i), one unit at a time, until none changes */
#ifndef NN_HOPFIELD_H
#define NN_HOPFIELD_H

#include "symmetric.h"

#define NN_HOPFIELD_FIELDS(X) X(PART, net, nn_symmetric)
NN_FIELDS(nn_hopfield, NN_HOPFIELD_FIELDS)

NN_INLINE int32_t nn_hopfield_inputs(const nn_hopfield *s) { return s->net.units; }
NN_INLINE int32_t nn_hopfield_outputs(const nn_hopfield *s) { return s->net.units; }

/* NaN, like 0, stands for a unit that is not known. */
NN_INLINE void nn_hopfield_cue(nn_hopfield *s, const nn_real *x) {
    for (int32_t i = 0; i < s->net.units; i++)
        NN_ARRAY(&s->net, state)[i] = x[i] == x[i] ? nn_clamp(x[i], -1, 1) : 0;
}

static inline const nn_real *nn_hopfield_forward(nn_hopfield *s, const nn_real *x) {
    nn_hopfield_cue(s, x);
    nn_symmetric_settle(&s->net, -1, NULL);
    return NN_ARRAY(&s->net, state);
}

/* The energy of the cue, then after each pass that changed a unit; `count` says how many. */
static inline void nn_hopfield_recall(nn_hopfield *s, const nn_real *x, nn_real *energies,
                                      nn_real *count) {
    int passes = 0;
    nn_hopfield_cue(s, x);
    do energies[passes++] = nn_symmetric_energy(&s->net);
    while (passes <= NN_MOST_PASSES && nn_symmetric_descend(&s->net, -1, NULL));
    *count = NN_R(passes);
}

/* Stores x. Gives the number of its units that were not stable before, or NN_REFUSED unless each
 * value is -1 or 1. */
static inline nn_real nn_hopfield_learn(nn_hopfield *s, const nn_real *x, const nn_real *unused) {
    nn_symmetric *net = &s->net;
    int32_t unstable = 0;
    (void)unused;
    for (int32_t i = 0; i < net->units; i++) {
        if (nn_abs(x[i]) == 1) continue;
        net->faults += 1;
        return NN_REFUSED;
    }
    nn_hopfield_cue(s, x);
    for (int32_t i = 0; i < net->units; i++) unstable += x[i] * nn_symmetric_net(net, i) <= 0;
    nn_symmetric_add_products(net, NN_VECS(net, weights), 1);
    for (int32_t i = 0; i < net->units; i++)
        NN_ARRAY(net, weights)[nn_symmetric_diagonal(net, i)] = 0;
    return NN_R(unstable);
}

NN_UNTAUGHT_SWEEP(nn_hopfield)
NN_PREDICT(nn_hopfield)

#define NN_HOPFIELD_VERBS(X, A)               \
    NN_UNTAUGHT_SWEEP_VERB(X, A, nn_hopfield) \
    NN_PREDICT_VERB(X, A, nn_hopfield)        \
    X(ACTION, nn_hopfield_recall,             \
      A(IN, x, s->net.units) A(OUT, energies, NN_MOST_PASSES + 1) A(OUT, count, 1))

NN_NETWORK(nn_hopfield)
NN_VERBS(nn_hopfield, NN_HOPFIELD_VERBS)

#endif
