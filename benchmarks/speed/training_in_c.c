/* One training step from C, ours beside FANN's, on the same table.
 * Arguments: the layer widths. Prints ns per step, ours then FANN's, the best of interleaved
 * rounds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if NN_FLOAT
#include <floatfann.h>
#else
#include <doublefann.h>
#endif

#include "networks/mlp.h"

enum { ROWS = 64, ROUNDS = 9, MOST_WIDTHS = 8, WIDEST = 64 };
static const nn_real RATE = 0.002;
static nn_real inputs[ROWS][WIDEST], targets[ROWS][WIDEST];

static nn_real uniform(void) { return (nn_real)(2.0 * rand() / RAND_MAX - 1); }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static nn_mlp *our_network(const unsigned *widths, int depth) {
    int32_t sizes[3 * MOST_WIDTHS] = {depth}, count = 1;
    for (int i = 0; i < depth; i++) {
        sizes[count++] = widths[i];
        sizes[count++] = widths[i + 1];
        sizes[count++] = 1;
    }
    sizes[count++] = widths[0];
    const size_t bytes = (nn_mlp_bytes(sizes, count) + 63) / 64 * 64;
    nn_mlp *net = nn_mlp_create(aligned_alloc(64, bytes), sizes, count);
    net->rate = RATE;
    nn_mlp_last(net)->activation = NN_LINEAR;
    for (nn_dense *layer = nn_mlp_layer(net, 0); layer <= nn_mlp_last(net); layer++)
        for (int j = 0; j < layer->outputs; j++)
            for (int i = 0; i < layer->inputs; i++)
                NN_ARRAY(layer, weights)
                [j * nn_dense_output_stride(layer) + i * nn_dense_input_stride(layer)] =
                    uniform() / 10;
    return net;
}

static struct fann *their_network(const unsigned *widths, int depth) {
    struct fann *net = fann_create_standard_array(depth + 1, widths);
    fann_set_activation_function_hidden(net, FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_function_output(net, FANN_LINEAR);
    fann_set_activation_steepness_hidden(net, 1);
    fann_set_activation_steepness_output(net, 1);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_learning_rate(net, RATE);
    return net;
}

/* The error on the first output, as a share of that of always answering 0. */
static double misfit(nn_mlp *ours, struct fann *theirs) {
    double left = 0, all = 0;
    for (int row = 0; row < ROWS; row++) {
        const nn_real *y = ours ? nn_mlp_forward(ours, inputs[row]) : fann_run(theirs, inputs[row]);
        left += (y[0] - targets[row][0]) * (y[0] - targets[row][0]);
        all += targets[row][0] * targets[row][0];
    }
    return left / all;
}

int main(int count, char **arguments) {
    unsigned widths[MOST_WIDTHS] = {0};
    const int depth = count - 2;
    long weights = 0;
    for (int i = 0; i <= depth; i++) widths[i] = atoi(arguments[i + 1]);
    for (int i = 0; i < depth; i++) weights += widths[i] * widths[i + 1];
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < WIDEST; i++)
            inputs[row][i] = uniform(), targets[row][i] = inputs[row][0] + uniform() / 10;

    nn_mlp *ours = our_network(widths, depth);
    struct fann *theirs = their_network(widths, depth);
    const long steps = ROWS * (4 + 100000 / (weights + 100));
    double best[2] = {1e300, 1e300};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const double start = now();
        for (long k = 0; k < steps; k++) {
            if (round % 2)
                fann_train(theirs, inputs[k % ROWS], targets[k % ROWS]);
            else
                nn_mlp_learn(ours, inputs[k % ROWS], targets[k % ROWS]);
        }
        const double each = (now() - start) / steps;
        if (each < best[round % 2]) best[round % 2] = each;
    }
    printf("%f %f\n", best[0], best[1]);
    return !(misfit(ours, NULL) < 0.1 && misfit(NULL, theirs) < 0.1);
}
