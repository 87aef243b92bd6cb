/* An identified model in the user's units, one sample at a time.
 *
 *   correct   state += gain (y - model's y)      optional: makes the next step a prediction
 *   advance   takes u, and gives the next y      the equations are in dynamics.h
 *
 * Input j acts `ages[j]` steps after it is given. A sample that is not finite changes nothing. */
#ifndef NN_MODELS_MODEL_H
#define NN_MODELS_MODEL_H

#include "dynamics.h"

/* `past` is a ring of `history` inputs. The rest fields are where a reset puts the model. */
#define NN_MODEL_FIELDS(X)                                            \
    X(PART, dynamics, nn_dynamics)                                    \
    X(SIZE, history, s->dynamics.input_lags, 100000)                  \
    X(INDEX, newest, s->history)                                      \
    X(STATE, faults, 0)                                               \
    X(ARRAY, ages, SETTING, s->dynamics.inputs)                       \
    X(ARRAY, u_centre, SETTING, s->dynamics.inputs)                   \
    X(ARRAY, u_spread, SETTING, s->dynamics.inputs)                   \
    X(ARRAY, y_centre, SETTING, s->dynamics.outputs)                  \
    X(ARRAY, y_spread, SETTING, s->dynamics.outputs)                  \
    X(ARRAY, gain, SETTING, s->dynamics.states * s->dynamics.outputs) \
    X(ARRAY, rest_state, SETTING, s->dynamics.states)                 \
    X(ARRAY, rest_input, SETTING, s->dynamics.inputs)                 \
    X(ARRAY, past, STATE, s->history * s->dynamics.inputs)            \
    X(ARRAY, y, STATE, s->dynamics.outputs)
NN_FIELDS(nn_model, NN_MODEL_FIELDS)

NN_INLINE int32_t nn_model_inputs(const nn_model *s) { return s->dynamics.inputs; }
NN_INLINE int32_t nn_model_outputs(const nn_model *s) { return s->dynamics.outputs; }
NN_INLINE const nn_real *nn_model_output(const nn_model *s) { return NN_ARRAY(s, y); }

NN_INLINE void nn_model_publish(nn_model *s) {
    const nn_real *state = NN_ARRAY(&s->dynamics, z);
    for (int32_t i = 0; i < s->dynamics.outputs; i++)
        NN_ARRAY(s, y)[i] = NN_ARRAY(s, y_centre)[i] + NN_ARRAY(s, y_spread)[i] * state[i];
}

static inline void nn_model_reset(nn_model *s) {
    nn_dynamics *d = &s->dynamics;
    nn_model_clear(s);
    for (int32_t i = 0; i < d->states; i++) NN_ARRAY(d, z)[i] = NN_ARRAY(s, rest_state)[i];
    for (int32_t i = 0; i < s->history * d->inputs; i++)
        NN_ARRAY(s, past)[i] = NN_ARRAY(s, rest_input)[i % d->inputs];
    nn_model_publish(s);
}

NN_INLINE int nn_model_accepts(nn_model *s, const nn_real *values, int32_t count) {
    int valid = 1;
    for (int32_t i = 0; i < count; i++) valid &= nn_in_range(values[i]);
    s->faults += !valid;
    return valid;
}

static inline void nn_model_correct(nn_model *s, const nn_real *y) {
    nn_dynamics *d = &s->dynamics;
    if (!nn_model_accepts(s, y, d->outputs)) return;
    const nn_real *gain = NN_ARRAY(s, gain);
    for (int32_t i = 0; i < d->outputs; i++, gain += d->states) {
        const nn_real error = (y[i] - NN_ARRAY(s, y)[i]) / NN_ARRAY(s, y_spread)[i];
        for (int32_t j = 0; j < d->states; j++) NN_ARRAY(d, z)[j] += gain[j] * error;
    }
    nn_model_publish(s);
}

static inline void nn_model_advance(nn_model *s, const nn_real *u) {
    nn_dynamics *d = &s->dynamics;
    if (!nn_model_accepts(s, u, d->inputs)) return;
    nn_real *past = NN_ARRAY(s, past), *drive = nn_dynamics_drive(d);
    const nn_real oldest = NN_R(s->history - d->input_lags);
    s->newest = s->newest + 1 < s->history ? s->newest + 1 : 0;
    for (int32_t j = 0; j < d->inputs; j++) {
        past[s->newest * d->inputs + j] =
            (u[j] - NN_ARRAY(s, u_centre)[j]) / NN_ARRAY(s, u_spread)[j];
        int32_t row = s->newest - (int32_t)nn_clamp(NN_ARRAY(s, ages)[j], 0, oldest);
        for (int32_t lag = 0; lag < d->input_lags; lag++, row--)
            drive[lag * d->inputs + j] = past[(row < 0 ? row + s->history : row) * d->inputs + j];
    }
    nn_dynamics_evaluate(d);
    nn_dynamics_shift(d);
    nn_model_publish(s);
}

/* For each of `count` samples: corrects by y if `measured`, advances by u, and keeps the output. */
static inline void nn_model_stream(nn_model *s, int64_t count, int64_t measured, const nn_real *u,
                                   const nn_real *y, nn_real *out) {
    const int32_t inputs = s->dynamics.inputs, outputs = s->dynamics.outputs;
    for (int64_t k = 0; k < count; k++) {
        if (measured) nn_model_correct(s, y + k * outputs);
        nn_model_advance(s, u + k * inputs);
        for (int32_t i = 0; i < outputs; i++) *out++ = NN_ARRAY(s, y)[i];
    }
}

#define NN_MODEL_VERBS(X, A)                                                  \
    X(ACTION, nn_model_reset, )                                               \
    X(ACTION, nn_model_stream,                                                \
      A(COUNT, count) A(COUNT, measured) A(IN, u, count * s->dynamics.inputs) \
          A(IN, y, (measured > 0) * count * s->dynamics.outputs)              \
              A(OUT, out, count * s->dynamics.outputs))
NN_VERBS(nn_model, NN_MODEL_VERBS)
NN_PLANT(nn_model)

#endif
