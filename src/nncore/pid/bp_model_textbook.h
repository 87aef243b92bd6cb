/* The BP-PID with a predictive model, in the textbooks' order. In each sample it
 *
 *   updates the model of slope_model.h from y(k);   acts as bp_textbook.h does;
 *   predicts yhat(k+1) and J;   learns at once, with (r(k+1) - yhat(k+1)) J x(k) as the error at G.
 *
 * So the r of a sample is r(k+1), and r(k) is the one before it; at the first sample they are
 * equal. */
#ifndef NN_PID_BP_MODEL_TEXTBOOK_H
#define NN_PID_BP_MODEL_TEXTBOOK_H

#include "bp_textbook.h"
#include "slope_model.h"

/* The network's signals are meant to be near 1, and a step on an error like this would wreck it. */
#define NN_WILD_MODEL_ERROR NN_R(1e4)

#define NN_BP_MODEL_TEXTBOOK_FIELDS(X) \
    X(PART, bp, nn_bp_textbook)        \
    X(PART, model, nn_slope_model)     \
    X(STATE, next_r, 0)                \
    X(STATE, started, 0)
NN_FIELDS(nn_bp_model_textbook, NN_BP_MODEL_TEXTBOOK_FIELDS)

NN_INLINE nn_lane nn_bp_model_textbook_update(nn_bp_model_textbook *s, nn_sample in) {
    nn_slope_model *model = &s->model;
    const nn_lane y = nn_flush(in.y), scale = s->bp.input_scale;
    nn_slope_model_learn(model, y, scale * s->bp.loop.port.learning, NN_WILD_MODEL_ERROR);
    const nn_lane wanted = in.r;
    in.r = nn_select(s->started > 0, s->next_r, wanted);
    s->next_r = wanted;
    s->started = nn_each(1);
    const nn_lane u = nn_bp_textbook_act(&s->bp, in);
    nn_slope_model_shift(model, y, nn_flush(u));
    nn_slope_model_predict(model, scale);
    nn_bp_textbook_learn(&s->bp, (wanted - model->prediction / scale) * model->slope);
    return u;
}

static inline void nn_bp_model_textbook_follow(nn_bp_model_textbook *s, nn_lane u) {
    nn_bp_textbook_follow(&s->bp, u);
    NN_ARRAY(&s->model, past)[s->model.output_lags] = s->bp.loop.port.output;
}

static inline void nn_bp_model_textbook_refresh(nn_bp_model_textbook *s) {
    nn_bp_textbook_refresh(&s->bp);
}

static inline void nn_bp_model_textbook_forget(nn_bp_model_textbook *s) {
    nn_bp_textbook_forget(&s->bp);
    nn_slope_model_unlearn(&s->model);
}

static inline void nn_bp_model_textbook_reset(nn_bp_model_textbook *s) {
    nn_bp_model_textbook_clear(s);
    nn_bp_model_textbook_forget(s);
    nn_bp_model_textbook_follow(s, s->bp.loop.port.output);
}

#define NN_BP_MODEL_TEXTBOOK_VERBS(X, A) X(ACTION, nn_bp_model_textbook_forget, )

NN_CONTROLLER(nn_bp_model_textbook, bp.loop.port)
NN_VERBS(nn_bp_model_textbook, NN_BP_MODEL_TEXTBOOK_VERBS)
NN_BANK(nn_bp_model_textbook)

#endif
