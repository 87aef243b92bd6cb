import copy

import numpy as np

from .online_schemes import Restraint


class Window:
    """Batch training on the latest rows, weighted by their age."""

    def __init__(self, net, length, forgetting, iterations=1, goal=0.0, reach=np.inf):
        self.net, self.length, self.forgetting = net, length, forgetting
        self.iterations, self.goal, self.reach = iterations, goal, reach
        self.rows, self.start = [], copy.deepcopy(net.W + net.b)
        self.steps = [np.zeros_like(values) for values in self.start]

    def learn(self, x, target):
        net = self.net
        self.rows = [(x, target), *self.rows][: self.length]
        weights = self.forgetting ** np.arange(len(self.rows))
        for _ in range(self.iterations):
            residuals = np.array([t - net.forward(x)[0] for x, t in self.rows])
            if weights @ residuals**2 / 2 < self.goal:
                return
            steps = [net.momentum * step for step in self.steps]
            for (x, _), error in zip(self.rows, weights * residuals, strict=True):
                alone = copy.deepcopy(net)
                alone.forward(x)
                alone.step(np.array([error]))
                steps = [a + b for a, b in zip(steps, alone.W_steps + alone.b_steps, strict=True)]
            self.steps = steps
            for values, step, start in zip(net.W + net.b, steps, self.start, strict=True):
                values[...] = np.clip(values + step, start - self.reach, start + self.reach)


class Textbook:
    """Histories are newest first."""

    def __init__(self, window, order, limits):
        self.window, (self.n, self.m), self.limits = window, order, limits
        self.ys, self.us, self.started = [0.0] * self.n, [0.0] * (self.m + 1), False

    def step(self, r, y):
        if self.started:
            self.window.learn(np.r_[y, self.ys[: self.n], self.us[1 : self.m + 1]], self.us[0])
        self.ys, self.started = [y, *self.ys], True
        u = self.window.net.forward(np.r_[r, self.ys[: self.n], self.us[: self.m]])[0]
        self.us = [np.clip(u, *self.limits), *self.us]
        return self.us[0]


class Guarded:
    """On standardised signals, within the limits -1 and 1."""

    def __init__(self, window, order, slope, feedback, u0):
        self.window, (self.n, self.m), self.slope, self.feedback = window, order, slope, feedback
        self.ys, self.us, self.motion = None, [u0] * (self.m + 1), 0.0
        self.restraint, self.rate = Restraint(), window.net.rate

    def row(self, rise, ys, us):
        return np.r_[rise / self.slope, ys[0], -np.diff(ys[: self.n]) / self.slope, us[: self.m]]

    def inverse(self, x):
        return x[0] + self.window.net.forward(x)[0]

    def step(self, r, y):
        first, applied = self.ys is None, self.us[0]
        if first:
            self.ys, self.r = [y] * self.n, y
        x = self.row(y - self.ys[0], self.ys, self.us[1:])
        boldness, haste = self.restraint.boldness, self.restraint.haste
        lacking = applied - boldness * self.inverse(x)
        self.d = lacking if first else self.d + haste * self.feedback * (lacking - self.d)
        moving = self.motion > max(0.003, self.restraint.noise)
        if moving and np.abs(x).max() <= 4:
            self.window.net.rate = haste * self.rate
            self.window.learn(x, applied / (boldness if haste == 1 else 1) - x[0])
            self.d += applied - boldness * self.inverse(x) - lacking
        self.restraint.watch(self.r, y, 1 / abs(self.slope), moving)

        self.motion = max(min(abs(r - self.r), 1), self.motion * (1 - self.feedback))
        rise = r - self.r + self.feedback * (self.r - y)
        self.ys, self.r = [y, *self.ys], r
        resting = self.inverse(self.row(0, self.ys, self.us))
        push = self.inverse(self.row(rise, self.ys, self.us)) - resting
        push = np.clip(push, *sorted([rise / self.slope / 4, rise / self.slope * 4]))
        self.d += (boldness - self.restraint.boldness) * resting
        self.us = [np.clip(self.d + self.restraint.boldness * (resting + push), -1, 1), *self.us]
        return self.us[0]
