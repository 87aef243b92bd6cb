/* AdaptivePID's gains for a plant model: the starting gains, moved no further than into a band.
 *
 * With L the delay, v = b / L, and lead = min(Td / L, 1/2) for the starting Td = kd / kp:
 *
 *        slow edge (peak sensitivity about 1.7)     fast edge (about 2.2)
 *   kp   0.3 a + (0.48 + 0.15 lead) v               0.35 a + 0.65 v f             f = 1 + lead / 2
 *   ki   (0.55 a + 0.065 v) f / L                   (0.65 a f + 0.11 v (1 + 2 lead)) / L
 *
 * The slow edge is close to the AMIGO and SIMC rules. kd keeps its ratio to kp. All gains here are
 * magnitudes. */
#ifndef NN_PID_ADAPTIVE_TUNING_H
#define NN_PID_ADAPTIVE_TUNING_H

#include "adaptive_models.h"
#include "loop.h"

/* No gain moves further than this factor from its start, except that ki can fall by its square:
 * that is how ki depends on the delay. */
#define NN_ADAPTIVE_RANGE NN_R(32)

/* The slow edge takes the delay to be at least this many samples. */
#define NN_ADAPTIVE_LEAST_SAMPLES NN_R(3)

typedef struct {
    nn_lane gains[3];
    nn_mask at_bound;
} nn_tuning;

/* The part of the slow edge's kp that depends on the model alone. */
NN_INLINE nn_lane nn_tuning_strength(nn_plant_model m) {
    return NN_R(0.3) * m.a + NN_R(0.48) * nn_bounded(m.b / m.delay);
}

/* Where kp is held low, ki must be too. This one leaves a damping ratio of 0.6. */
NN_INLINE nn_lane nn_tuning_damped_ki(nn_plant_model m, nn_lane kp) {
    return NN_R(0.7) * (m.a + kp) * (m.a + kp) / nn_max(m.b, NN_TINY);
}

/* A start within 1 + doubt of the slow edge stays. Further below, it soon rises all the way. */
NN_INLINE nn_lane nn_tuning_band(nn_lane start, nn_lane slow, nn_lane fast, nn_lane doubt) {
    const nn_lane shortfall =
        nn_clamp(slow / nn_max((1 + doubt) * start, NN_TINY), 1, NN_ADAPTIVE_RANGE);
    return nn_min(fast, nn_max(start, nn_min(slow, start * shortfall * shortfall)));
}

NN_INLINE nn_lane nn_tuning_start(const nn_loop *s, int which) {
    return which == NN_P ? s->kp : which == NN_I ? s->ki : s->kd;
}

/* `gain`, within the range and the user's bounds. */
NN_INLINE nn_lane nn_tuning_allowed(const nn_loop *s, int which, nn_lane gain) {
    const nn_lane start = nn_tuning_start(s, which);
    const nn_lane least = which == NN_P ? s->kp_least : which == NN_I ? s->ki_least : s->kd_least;
    const nn_lane most = which == NN_P ? s->kp_most : which == NN_I ? s->ki_most : s->kd_most;
    const nn_lane size = nn_abs(start);
    const nn_real fall = which == NN_I ? NN_ADAPTIVE_RANGE * NN_ADAPTIVE_RANGE : NN_ADAPTIVE_RANGE;
    const nn_lane in_range = nn_clamp(gain, size / fall, size * NN_ADAPTIVE_RANGE);
    return nn_abs(nn_clamp(nn_sign(start) * in_range, least, most));
}

static inline nn_tuning nn_tuning_for(const nn_loop *s, nn_plant_model m, nn_lane doubt) {
    const nn_lane kp0 = nn_abs(s->kp), ki0 = nn_abs(s->ki), kd0 = nn_abs(s->kd);
    const nn_lane derivative_time = nn_select(kp0 > 0, nn_bounded(kd0 / nn_max(kp0, NN_TINY)), 0);
    const nn_lane a = m.a, per_delay = 1 / m.delay, v = nn_bounded(m.b * per_delay);
    const nn_lane lead = nn_min(derivative_time * per_delay, NN_R(0.5)), f = 1 + lead / 2;

    /* Gains for a shorter delay would depend on the plant at frequencies that the filters hide. */
    const nn_plant_model wary = {a, m.b, nn_max(m.delay, NN_ADAPTIVE_LEAST_SAMPLES * s->port.dt)};
    const nn_lane wary_v = nn_bounded(m.b / wary.delay);
    const nn_lane slow_kp = nn_tuning_strength(wary) + NN_R(0.15) * wary_v * lead;
    const nn_lane slow_ki = (NN_R(0.55) * a + NN_R(0.065) * wary_v) * f / wary.delay;

    const nn_lane kp = nn_tuning_band(kp0, slow_kp, NN_R(0.35) * a + NN_R(0.65) * v * f, doubt);
    const nn_lane allowed_kp = nn_tuning_allowed(s, NN_P, kp);

    const nn_lane fast_ki = (NN_R(0.65) * a * f + NN_R(0.11) * v * (1 + 2 * lead)) * per_delay;
    const nn_lane ki =
        nn_tuning_band(ki0, slow_ki, nn_min(fast_ki, nn_tuning_damped_ki(m, allowed_kp)), doubt);

    /* At high frequency the loop gain tends to kd / b. */
    const nn_lane kd = nn_min(nn_select(kp0 > 0, derivative_time * allowed_kp, kd0),
                              NN_R(0.5) * m.b + NN_R(0.15) * a * m.delay);

    const nn_lane allowed_ki = nn_tuning_allowed(s, NN_I, ki);
    const nn_tuning tuning = {{allowed_kp, allowed_ki, nn_tuning_allowed(s, NN_D, kd)},
                              (allowed_kp != kp) | (allowed_ki != ki)};
    return tuning;
}

#endif
