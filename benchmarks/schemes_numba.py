"""The online schemes as printed, in Numba: `step(state, r, y)` on one flat array.

Each maker gives the step, with its sizes compiled in, and the starting state. There is no momentum,
and no check of the samples.
"""

import itertools
import math

import numba
import numpy as np

compiled = numba.njit(fastmath=True, error_model="numpy")
inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")


def gaussians(network, at):
    """`forward(s)` on the inputs at s[at], `learn(s, error)`, and the state. Only w learns."""
    n, inputs, rate = network.units, network.inputs, network.rate
    w, h, sharp, c = (at + inputs + i * n for i in range(4))

    @inlined
    def forward(s):
        total = 0.0
        for j in range(n):
            distance = 0.0
            for m in range(inputs):
                distance += (s[at + m] - s[c + j * inputs + m]) ** 2
            s[h + j] = math.exp(distance * s[sharp + j])
            total += s[w + j] * s[h + j]
        return total

    @inlined
    def learn(s, error):
        for j in range(n):
            s[w + j] += rate * error * s[h + j]

    parts = np.zeros(inputs), network.weights, np.zeros(n), -0.5 / network.widths**2
    return forward, learn, np.concatenate([*parts, network.centres.ravel()])


def layers(network, at):
    """The same for a tanh MLP. `learn` returns the slope to the first input."""
    sizes, rate, depth = tuple(network.sizes), network.rate, len(network.sizes) - 1
    units = sum(sizes)
    x = tuple(itertools.accumulate(sizes[:-1], initial=at))
    lengths = [(a + 1) * b for a, b in itertools.pairwise(sizes)]
    w = tuple(itertools.accumulate(lengths, initial=at + 2 * units))

    @compiled
    def forward(s):
        for i in range(depth):
            n, inputs = sizes[i], s[x[i] :]
            for j in range(sizes[i + 1]):
                row = s[w[i] + j * (n + 1) :]
                total = row[n]
                for m in range(n):
                    total += row[m] * inputs[m]
                s[x[i + 1] + j] = total if i == depth - 1 else math.tanh(total)
        return s[x[depth]]

    @compiled
    def learn(s, error):
        s[x[depth] + units], step = 1.0, rate * error
        for i in range(depth - 1, -1, -1):
            n, inputs, below = sizes[i], s[x[i] :], s[x[i] + units :]
            below[:n] = 0.0
            for j in range(sizes[i + 1]):
                row, delta = s[w[i] + j * (n + 1) :], s[x[i + 1] + units + j]
                for m in range(n):
                    below[m] += row[m] * delta
                    row[m] += step * delta * inputs[m]
                row[n] += step * delta
            for m in range(n if i else 0):
                below[m] *= 1 - inputs[m] ** 2
        return s[at + units]

    rows = [
        np.column_stack(pair).ravel() for pair in zip(network.weights, network.biases, strict=True)
    ]
    return forward, learn, np.concatenate([np.zeros(2 * units), *rows])


def network_control(network, teacher="slope", model=None):
    """With lags (inputs - 1, 0). s[0] is the aim, s[1] the last u, and s[2] is 1 once started."""
    forward, learn, own = (layers if hasattr(network, "sizes") else gaussians)(network, 3)
    inputs, at = network.inputs, 3 + len(own)
    predict, correct, other = layers(model, at) if model else (forward, learn, [])

    @inlined
    def by_slope(s, y):
        return s[0] - y

    @inlined
    def by_forward_model(s, y):
        s[at] = s[1]
        for m in range(1, inputs):
            s[at + m] = s[3 + m]
        return (s[0] - y) * correct(s, y - predict(s))

    @inlined
    def by_inverse_model(s, y):
        for m in range(inputs):
            s[at + m] = s[3 + m]
        needed = predict(s)
        s[at] = y
        explained = predict(s)
        correct(s, s[1] - explained)
        return needed - explained

    delta = {"slope": by_slope, "forward": by_forward_model, "inverse": by_inverse_model}[teacher]

    @compiled
    def step(s, r, y):
        if s[2]:
            learn(s, delta(s, y))
        for m in range(inputs - 1, 1, -1):
            s[3 + m] = s[2 + m]
        s[0], s[2], s[3], s[4] = r, 1.0, r, y
        s[1] = forward(s)
        return s[1]

    return step, np.concatenate([np.zeros(3), own, other])


def feedback_error(network, kp, kd):
    forward, learn, own = gaussians(network, 1)

    @compiled
    def step(s, r, y):
        feedback = kp * (r - y) + kd * (r - y - s[0])
        s[0], s[1] = r - y, r
        u = feedback + forward(s)
        learn(s, feedback)
        return u

    return step, np.r_[0.0, own]


def self_tuning(network, v, gain_rate):
    """s[0] is the last u, and s[1] the y that the model expects."""
    n = network.units
    forward, learn, own = gaussians(network, 2 + n)
    h = 3 + 2 * n

    @compiled
    def step(s, r, y):
        learn(s, y - s[1])
        for j in range(n):
            s[2 + j] += gain_rate * (y - s[1]) * s[0] * s[h + j]
        s[2 + n] = y
        drift, gain = forward(s), 0.0
        for j in range(n):
            gain += s[2 + j] * s[h + j]
        s[0], s[1] = (r - drift) / gain, r
        return s[0]

    state = np.r_[0.0, network.forward([0.0]), np.full(n, v), own]
    state[h : h + n] = np.exp(-0.5 * (network.centres[:, 0] / network.widths) ** 2)
    return step, state


def sliding(network, lam, rho):
    """With dt = 1, and derivatives from differences. s holds r, y, r' and the count of samples."""
    forward, learn, own = gaussians(network, 4)
    n = network.units

    @compiled
    def step(s, r, y):
        r_speed, speed = (r - s[0] if s[3] > 1 else 0.0), (y - s[1] if s[3] else 0.0)
        acceleration = r_speed - s[2] if s[3] > 2 else 0.0
        s[0], s[1], s[2], s[3], s[4], s[5] = r, y, r_speed, s[3] + 1, y, speed
        surface, estimate = r_speed - speed + lam * (r - y), 0.0
        forward(s)
        learn(s, -surface)
        for j in range(n):
            estimate += s[6 + j] * s[6 + n + j]
        return acceleration + lam * (r_speed - speed) - estimate + rho * np.sign(surface)

    return step, np.r_[np.zeros(4), own]
