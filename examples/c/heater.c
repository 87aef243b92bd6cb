/* The core without Python: a learning PID holds a heater that loses three quarters of its power.
 *
 *   cc -std=c99 -O2 -I src/nncore examples/c/heater.c -o heater && ./heater
 */
#include <stdio.h>

#include "pid/fixed.h"
#include "pid/neuron.h"

#define ROOM 20.0
#define SAMPLES 6000

/* Degrees per percent of power, with a lag of 40 s in the element and 10 s in the sensor. */
typedef struct {
    double element, sensor;
} heater;

static void warm(heater *h, double power, int k) {
    const double strength = k < SAMPLES / 3 ? 4 : 1;
    h->sensor += (h->element - h->sensor) / 10;
    h->element += (ROOM + strength * power - h->element) / 40;
}

/* Every member of the PID family keeps its settings in an nn_loop. */
static void configure(nn_loop *loop) {
    loop->kp = 0.5;
    loop->ki = 0.0125;
    loop->port.dt = 1;
    loop->port.low = 0;
    loop->port.high = 100;
}

int main(void) {
    /* The caller owns the memory. These two laws have no sizes, so each is just its struct. */
    static nn_pid fixed;
    static nn_neuron_pid neuron;
    if (nn_neuron_pid_bytes(NULL, 0) != sizeof neuron) return 1;
    configure(&nn_pid_create(&fixed, NULL, 0)->loop);
    configure(&nn_neuron_pid_create(&neuron, NULL, 0)->loop);
    nn_pid_reset(&fixed);
    nn_neuron_pid_reset(&neuron);

    heater one = {ROOM, ROOM}, two = one;
    double fixed_error = 0, neuron_error = 0;
    for (int k = 0; k < SAMPLES; k++) {
        const double r = k / 500 % 2 ? 60 : 40;
        fixed_error += nn_abs(r - one.sensor);
        neuron_error += nn_abs(r - two.sensor);
        warm(&one, nn_pid_step(&fixed, r, one.sensor), k);
        warm(&two, nn_neuron_pid_step(&neuron, r, two.sensor), k);
    }
    printf("IAE of the fixed PID: %.0f\nIAE of the neuron PID: %.0f\n", fixed_error, neuron_error);
    return 0;
}
