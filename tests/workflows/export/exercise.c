/* Puts an export named `thing` through all its functions, and prints what went in and came out.
 * test_running.py does the same in Python. The build defines REAL, SAMPLES and the role. */
#include "board.h"
#include "thing.h"

static thing_t c;
static unsigned char stored[THING_SAVED_BYTES];

static real noise(void) {
    static uint32_t seed = 1;
    seed = seed * UINT32_C(1664525) + UINT32_C(1013904223);
    return (real)(seed >> 8) / 16777216 - (real)0.5;
}

static real shown(real value) { return show(value), value; }

/* The restart happens on other bytes than were saved, so nothing can be left over. */
static void restart(void) {
    thing_save(&c, stored);
    thing_init(&c);
    if (!thing_load(&c, stored, sizeof stored)) print("not loaded\n");
}

#if defined(CONTROLLER)

static void sample(int k) {
    static real y;
    const real r = shown(k / 100 % 2 ? (real)0.2 : 1);
    const real measured = shown(k % (SAMPLES - 40) == 33 ? (real)__builtin_nan("") : y + noise() / 100);
    if (k == 90 || k == 120) thing_freeze(&c, k == 90);
    if (k == SAMPLES - 30) thing_reset(&c);
    const real u = shown(k % 50 == 7 ? thing_step_with(&c, r, measured, (real)1.25, (real)0.125)
                                     : thing_step(&c, r, measured));
    if (k == 60) thing_track(&c, (real)0.5);
    y += (k < SAMPLES / 2 ? u - y : u / 2 - y) / 10;
}

#else

static void sample(int k) {
    real x[THING_INPUTS], target[THING_OUTPUTS], y[THING_OUTPUTS];
    for (int i = 0; i < THING_INPUTS; i++)
        x[i] = shown(k % (SAMPLES - 40) == 33 ? (real)__builtin_nan("") : noise());
    for (int i = 0; i < THING_OUTPUTS; i++) target[i] = shown(x[0] / 2 + noise() / 10);
#if defined(NETWORK)
    show(thing_learn(&c, x, target));
    thing_forward(&c, x, y);
#else
    if (k == SAMPLES - 30) thing_reset(&c);
#if THING_OUTPUTS == 1
    if (k % 3 == 0) thing_correct(&c, target[0]);
#else
    if (k % 3 == 0) thing_correct(&c, target);
#endif
#if THING_INPUTS == 1 && THING_OUTPUTS == 1
    y[0] = thing_step(&c, x[0]);
#else
    thing_step(&c, x, y);
#endif
#endif
    for (int i = 0; i < THING_OUTPUTS; i++) show(y[i]);
}

#endif

int main(void) {
    thing_init(&c);
    for (int k = 0; k < SAMPLES; k++) {
        if (k == 150) restart();
        sample(k);
    }
    show((real)thing_faults(&c));
    return stop();
}
