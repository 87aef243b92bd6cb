/* Model-reference control learnt from data. The reference model is a lag behind the plant's dead
 * time:
 *
 *   aim(k+1) = pole aim(k) + (1 - pole) r;   y(k+D) should be aim(k+1)
 *
 * The network of inversion.h, trained on the forward model, takes y to where the aim will be in
 * m = `horizon` samples, less the `remainder` of the present gap between the two. */
#ifndef NN_SCHEMES_REFERENCE_CONTROL_H
#define NN_SCHEMES_REFERENCE_CONTROL_H

#include "inversion.h"

#define NN_REFERENCE_CONTROL_FIELDS(X) \
    X(PART, inverse, nn_inversion)     \
    X(SETTING, pole, 0, 0, 1)          \
    X(STATE, aim, 0)
NN_FIELDS(nn_reference_control, NN_REFERENCE_CONTROL_FIELDS)

NN_INLINE nn_real nn_reference_control_update(nn_reference_control *s, nn_sample in) {
    nn_forecast *forecast = &s->inverse.forecast;
    const int first = forecast->started == 0;
    nn_forecast_sense(forecast, in);
    const nn_real r = nn_scale_in(&forecast->y_scale, in.r), y = nn_forecast_outcome(forecast)[-1];
    if (NN_RARELY(first)) s->aim = y;
    const nn_real gap = s->aim - y;
    nn_real behind = nn_flush(s->pole * (s->aim - r));
    s->aim = r + behind;
    for (int32_t j = 1; j < forecast->horizon; j++) behind = nn_flush(s->pole * behind);
    return nn_inversion_reach(&s->inverse, in, r + behind - s->inverse.remainder * gap);
}

static inline void nn_reference_control_follow(nn_reference_control *s, nn_real u) {
    nn_inversion_follow(&s->inverse, u);
}

static inline void nn_reference_control_refresh(nn_reference_control *s) {
    nn_inversion_refresh(&s->inverse);
}
static inline void nn_reference_control_reset(nn_reference_control *s) {
    nn_reference_control_clear(s);
}

NN_CONTROLLER(nn_reference_control, inverse.forecast.port)

#endif
