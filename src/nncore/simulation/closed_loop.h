/* The simulation loop: one controller with its signals in registers, or a bank across vectors.
 * It reaches controllers and plants through the catalog, so it is written once for all of them. */
#ifndef NN_SIMULATION_CLOSED_LOOP_H
#define NN_SIMULATION_CLOSED_LOOP_H

#include <string.h>

#include "../catalog/loops.h"
#include "../catalog/run.h"
#include "score.h"

NN_INLINE const double *nn_signal_at(nn_signal signal, size_t k, size_t channel) {
    return signal.data + (ptrdiff_t)k * signal.per_sample + (ptrdiff_t)channel * signal.per_channel;
}

NN_INLINE int nn_signal_is(nn_signal signal, double value) {
    return !signal.per_sample && !signal.per_channel && *signal.data == value;
}

NN_INLINE int nn_run_is_disturbed(const nn_run *run) {
    return !nn_signal_is(run->load, 0) || !nn_signal_is(run->gain, 1);
}

/* Records the probed fields of loops [first, first + count) at sample k. */
NN_INLINE void nn_run_probe(const nn_run *run, size_t k, size_t first, size_t count, size_t lanes) {
    const size_t width = run->record_width;
    for (size_t loop = first; loop < first + count; loop++) {
        const size_t lane = loop % lanes, group = loop / lanes;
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
static inline double nn_run_step_with(nn_run *run, size_t k, double measured,
                                      int32_t measurements) {
    const nn_input in = {
        nn_signal_at(run->command, k, 0), run->work, run->references, measurements, 0, 0, 0};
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
    const int noisy = !nn_signal_is(at.noise, 0), disturbed = nn_run_is_disturbed(run);

    double y = at.y[0];
    for (size_t k = 0; k < at.samples && !run->failed; k++) {
        const double measured = noisy ? y + *nn_signal_at(at.noise, k, 0) : y;
        const double u = plain ? at.controller->step(at.controllers.first,
                                                     *nn_signal_at(at.command, k, 0), measured)
                               : nn_run_step_with(run, k, measured, measurements);
        const double gain = *nn_signal_at(at.gain, k, 0);
        const double applied = disturbed ? gain * u + gain * *nn_signal_at(at.load, k, 0) : u,
                     seen = y;
        if (measurements == 1) {
            y = at.plant->advance(at.plants.first, applied);
        } else {
            const double held = applied;
            at.plant->advance_many(at.plants, &held, at.y);
            y = at.y[0];
        }
        const nn_real sample = (nn_real)(int64_t)(at.first_sample + k);
        nn_tally_sample(&score->tally, score->wrap, sample, *nn_signal_at(at.r, k, 0), seen, u);
        if (at.y_record) {
            at.y_record[k] = seen;
            at.u_record[k] = u;
            nn_run_probe(&at, k, 0, 1, 1);
        }
    }
    at.y[0] = y;
}

#else

/* A tile of loops runs through all the samples while what a step touches stays in the first-level cache.
 * Every lane count divides NN_TILE_UNIT. */
#define NN_TILE_BYTES (NN_VECTOR_BYTES == 64 ? 64000 : 40000)
#define NN_TILE_UNIT 32

/* The loops [first, first + count), and their rows of work space, which lie `stride` apart. The
 * rows of u and y hold a burst of samples, so that the score can take them in its registers. */
typedef struct {
    size_t first, count, stride;
    nn_blocks controllers, plants, scores;
    double *command, *measured, *applied, *u, *y;
} nn_tile;

NN_INLINE nn_lane nn_signal_lanes(nn_signal signal, size_t k, const nn_tile *tile, size_t i) {
    const double *row = nn_signal_at(signal, k, tile->first);
    return signal.per_channel ? nn_load_loops(row + i, tile->count - i) : nn_each(*row);
}

NN_INLINE nn_blocks nn_some_blocks(nn_blocks all, int lanes, size_t first, size_t count) {
    const nn_blocks some = {all.first + first / (size_t)lanes * all.bytes, all.bytes, count};
    return some;
}

#define NN_ROW(row, i) (*(nn_lane *)((row) + (i)))
#define NN_EACH_VECTOR(i, tile) for (size_t i = 0; i < (tile)->count; i += NN_LANES)

/* Samples [start, start + samples), from the first row of y on. */
static inline void nn_run_burst(nn_run *run, const nn_tile *tile, size_t start, size_t samples) {
    const int noisy = !nn_signal_is(run->noise, 0);
    const int disturbed = nn_run_is_disturbed(run);
    double *u = tile->u, *y = tile->y;
    for (size_t k = start; k < start + samples && !run->failed;
         k++, u += tile->stride, y += tile->stride) {
        const double *command = nn_signal_at(run->command, k, tile->first);
        const nn_inputs inputs = {run->command.per_channel ? command : tile->command,
                                  noisy ? tile->measured : y, NULL, NULL};
        if (!run->command.per_channel && *command != *tile->command)
            NN_EACH_VECTOR (i, tile) NN_ROW(tile->command, i) = nn_each(*command);
        if (noisy)
            NN_EACH_VECTOR (i, tile)
                NN_ROW(tile->measured, i) = NN_ROW(y, i) + nn_signal_lanes(run->noise, k, tile, i);
        run->controller->step_many(tile->controllers, &inputs, u, run->spare_block);

        if (run->y_record) {
            for (size_t i = 0; i < tile->count; i++) {
                run->y_record[k * run->record_width + tile->first + i] = y[i];
                run->u_record[k * run->record_width + tile->first + i] = u[i];
            }
            nn_run_probe(run, k, tile->first, tile->count, (size_t)run->controller->lanes);
        }
        if (disturbed) {
            NN_EACH_VECTOR (i, tile) {
                const nn_lane gain = nn_signal_lanes(run->gain, k, tile, i);
                NN_ROW(tile->applied, i) =
                    gain * NN_ROW(u, i) + gain * nn_signal_lanes(run->load, k, tile, i);
            }
        }
        run->plant->advance_many(tile->plants, disturbed ? tile->applied : u, y + tile->stride);
    }
}

static inline void nn_score_burst(const nn_run *run, const nn_tile *tile, size_t start,
                                  size_t samples) {
    const nn_signal r = run->r;
    const size_t stride = tile->stride;
    int steady = samples == NN_RUN_BURST && !(r.per_channel && r.per_sample);
    for (size_t k = start + 1; k < start + samples; k++)
        steady &= *nn_signal_at(r, k, 0) == *nn_signal_at(r, start, 0);
    NN_EACH_BLOCK (nn_score, tile->scores) {
        const double *y = tile->y + i, *u = tile->u + i;
        nn_tally tally = s->tally;
        nn_lane sample = nn_each((nn_real)(int64_t)(run->first_sample + start));
        if (steady && !nn_any(s->wrap > 0)) {
            nn_tally_aim(&tally, sample, nn_signal_lanes(r, start, tile, i));
            NN_UNROLL
            for (int k = 0; k < NN_RUN_BURST; k++, y += stride, u += stride, sample += 1)
                nn_tally_add(&tally, sample, NN_ROW(y, 0), NN_ROW(u, 0));
        } else {
            for (size_t k = start; k < start + samples;
                 k++, y += stride, u += stride, sample += 1) {
                nn_tally_sample(&tally, s->wrap, sample, nn_signal_lanes(r, k, tile, i),
                                NN_ROW(y, 0), NN_ROW(u, 0));
            }
        }
        s->tally = tally;
    }
}

static inline void nn_run_tile(nn_run *run, size_t first, size_t count) {
    const size_t stride = (count + NN_TILE_UNIT - 1) / NN_TILE_UNIT * NN_TILE_UNIT;
    double *const work = run->work;
    const nn_tile tile = {
        .first = first,
        .count = count,
        .stride = stride,
        .controllers = nn_some_blocks(run->controllers, run->controller->lanes, first, count),
        .plants = run->coupled ? run->plants
                               : nn_some_blocks(run->plants, run->plant->lanes, first, count),
        .scores = nn_some_blocks(run->scores, NN_LANES, first, count),
        .command = work,
        .measured = work + stride,
        .applied = work + 2 * stride,
        .u = work + 3 * stride,
        .y = work + (3 + NN_RUN_BURST) * stride,
    };
    nn_zero(work, NN_RUN_WORK_ROWS * stride * sizeof *work);
    memcpy(tile.y, run->y + first, count * sizeof *work);
    for (size_t start = 0; start < run->samples && !run->failed; start += NN_RUN_BURST) {
        const size_t samples =
            run->samples - start < NN_RUN_BURST ? run->samples - start : NN_RUN_BURST;
        nn_run_burst(run, &tile, start, samples);
        nn_score_burst(run, &tile, start, samples);
        NN_EACH_VECTOR (i, &tile) NN_ROW(tile.y, i) = NN_ROW(tile.y + samples * stride, i);
    }
    memcpy(run->y + first, tile.y, count * sizeof *work);
}

static void nn_score_run(nn_run *run) {
    const size_t loops = run->controllers.loops;
    const size_t loop_bytes = run->controllers.bytes / (size_t)run->controller->lanes +
                              run->plants.bytes / (size_t)run->plant->lanes +
                              NN_RUN_WORK_ROWS * sizeof(double);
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
