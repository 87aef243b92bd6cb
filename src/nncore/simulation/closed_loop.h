/* The simulation loop: one controller with its signals in registers, or a bank across vectors.
 * It reaches controllers and plants through the catalog, so it is written once for all of them. */
#ifndef NN_SIMULATION_CLOSED_LOOP_H
#define NN_SIMULATION_CLOSED_LOOP_H

#include "../catalog/loops.h"
#include "../catalog/run.h"
#include "score.h"

NN_INLINE const double *nn_signal_at(nn_signal signal, size_t k, size_t channel) {
    return signal.data + (ptrdiff_t)k * signal.per_sample + (ptrdiff_t)channel * signal.per_channel;
}

/* Records the probed fields of loops [first, first + count) at sample k. */
static inline void nn_run_probe(const nn_run *run, size_t k, size_t first, size_t count) {
    const size_t lanes = (size_t)run->controller->lanes, width = run->record_width;
    for (size_t loop = first; loop < first + count; loop++) {
        const size_t lane = lanes == 1 ? 0 : loop % lanes, group = lanes == 1 ? loop : loop / lanes;
        const char *block = run->controllers.first + group * run->controllers.bytes;
        for (size_t p = 0; p < run->probe_count; p++) {
            const void *field = block + run->probes[p];
            run->probe_record[p * run->probe_stride + k * width + loop] =
                run->controller->real_bytes == 4 ? ((const float *)field)[lane]
                                                 : ((const double *)field)[lane];
        }
    }
}

#if NN_LANES == 1

/* For a controller that takes several values of r or y. Noise falls on the first value of y. */
static inline double nn_run_step_with(nn_run *run, size_t k, double measured, int32_t measurements) {
    const nn_input in = {nn_signal_at(run->command, k, 0), run->work, run->references, measurements, 0, 0, 0};
    run->work[0] = measured;
    for (int32_t i = 1; i < measurements; i++) run->work[i] = run->y[i];
    return run->controller->step_with(run->controllers.first, &in);
}

static void nn_score_run(nn_run *run) {
    const nn_run at = *run;
    nn_score *const score = (nn_score *)(void *)at.scores.first;
    int32_t references, measurements, inputs, outputs;
    at.controller->ports(at.controllers.first, &references, &measurements);
    at.plant->ports(at.plants.first, &inputs, &outputs);
    if (measurements > outputs) measurements = outputs;
    const int plain = at.references == 1 && measurements == 1;

    double y = at.y[0];
    for (size_t k = 0; k < at.samples && !run->failed; k++) {
        const double measured = y + *nn_signal_at(at.noise, k, 0);
        const double u =
            plain ? at.controller->step(at.controllers.first, *nn_signal_at(at.command, k, 0), measured)
                  : nn_run_step_with(run, k, measured, measurements);
        const double gain = *nn_signal_at(at.gain, k, 0);
        const double applied = gain * u + gain * *nn_signal_at(at.load, k, 0), seen = y;
        if (measurements == 1) {
            y = at.plant->advance(at.plants.first, applied);
        } else {
            const double held = applied;
            at.plant->advance_many(at.plants, &held, at.y);
            y = at.y[0];
        }
        nn_score_add(score, (nn_real)(int64_t)(at.first_sample + k), *nn_signal_at(at.r, k, 0), seen, u);
        if (at.y_record) {
            at.y_record[k] = seen;
            at.u_record[k] = u;
            nn_run_probe(run, k, 0, 1);
        }
    }
    at.y[0] = y;
}

#else

/* A tile of loops runs through all the samples while its state stays in the first-level cache.
 * Every lane count divides NN_TILE_UNIT. */
#define NN_TILE_BYTES 24000
#define NN_TILE_UNIT 32

NN_INLINE nn_lane nn_signal_lanes(const double *row, ptrdiff_t per_channel, size_t i, size_t left) {
    return per_channel ? nn_load_loops(row + i, left) : nn_each(*row);
}

NN_INLINE nn_blocks nn_blocks_from(nn_blocks all, int lanes, size_t first, size_t count) {
    const nn_blocks some = {all.first + first / (size_t)lanes * all.bytes, all.bytes, count};
    return some;
}

static inline void nn_run_tile(nn_run *run, size_t first, size_t count) {
    const nn_run at = *run;
    const nn_blocks controllers = nn_blocks_from(at.controllers, at.controller->lanes, first, count);
    const nn_blocks plants =
        at.coupled ? at.plants : nn_blocks_from(at.plants, at.plant->lanes, first, count);
    const nn_blocks scores = nn_blocks_from(at.scores, NN_LANES, first, count);
    double *const y = at.y + first, *const command = at.work;
    double *const measured = command + at.padded_channels, *const u = measured + at.padded_channels;
    const nn_inputs inputs = {command, measured, NULL, NULL};

    for (size_t k = 0; k < at.samples && !run->failed; k++) {
        const double *commands = nn_signal_at(at.command, k, first), *noise = nn_signal_at(at.noise, k, first);
        for (size_t i = 0; i < count; i += NN_LANES) {
            *(nn_host_lane *)(command + i) = nn_signal_lanes(commands, at.command.per_channel, i, count - i);
            *(nn_host_lane *)(measured + i) =
                *(nn_host_lane *)(y + i) + nn_signal_lanes(noise, at.noise.per_channel, i, count - i);
        }
        at.controller->step_many(controllers, &inputs, u, at.spare_block);
        if (at.y_record) {
            for (size_t i = 0; i < count; i++) {
                at.y_record[k * at.record_width + first + i] = y[i];
                at.u_record[k * at.record_width + first + i] = u[i];
            }
            nn_run_probe(run, k, first, count);
        }
        const double *r = nn_signal_at(at.r, k, first), *load = nn_signal_at(at.load, k, first);
        const double *gain = nn_signal_at(at.gain, k, first);
        const nn_real sample = (nn_real)(int64_t)(at.first_sample + k);
        NN_EACH_BLOCK(nn_score, scores) {
            const nn_lane output = *(nn_host_lane *)(u + i);
            const nn_lane factor = nn_signal_lanes(gain, at.gain.per_channel, i, left);
            *(nn_host_lane *)(u + i) =
                factor * output + factor * nn_signal_lanes(load, at.load.per_channel, i, left);
            nn_score_add(s, sample, nn_signal_lanes(r, at.r.per_channel, i, left),
                         *(nn_host_lane *)(y + i), output);
        }
        at.plant->advance_many(plants, u, y);
    }
}

static void nn_score_run(nn_run *run) {
    const size_t loops = run->controllers.loops;
    const size_t loop_bytes = run->controllers.bytes / (size_t)run->controller->lanes +
                              run->plants.bytes / (size_t)run->plant->lanes + run->scores.bytes / NN_LANES;
    const size_t units = NN_TILE_BYTES / (loop_bytes * NN_TILE_UNIT);
    const size_t tile = run->coupled ? loops : (units ? units : 1) * NN_TILE_UNIT;
    for (size_t first = 0; first < loops; first += tile)
        nn_run_tile(run, first, loops - first < tile ? loops - first : tile);
}

#endif

NN_RUNNER(nn_score)
NN_VERBS(nn_score, NN_SCORE_VERBS)
NN_BANK(nn_score)

#endif
