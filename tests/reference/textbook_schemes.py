"""The online schemes as printed. A network has `forward(z)`, `step(error)` and `jacobian(z)`."""

import numpy as np


class Gaussians:
    """An RBF network with a fixed rate."""

    def __init__(self, centres, widths, weights, rate, momentum=0.0, moves_units=False):
        self.c, self.b, self.w = (np.array(x, float) for x in (centres, widths, weights))
        self.rate, self.momentum, self.moves_units = rate, momentum, moves_units
        self.steps = [0, 0, 0]

    def forward(self, z):
        self.gap = np.asarray(z) - self.c
        self.h = np.exp(-(self.gap**2).sum(axis=1) / (2 * self.b**2))
        return np.array([self.w @ self.h])

    def jacobian(self, z):
        self.forward(z)
        return -(self.w * self.h / self.b**2)[None] @ self.gap

    def step(self, error):
        g = self.rate * error
        pull = self.moves_units * g * self.w * self.h / self.b**2
        pushes = g * self.h, pull * (self.gap**2).sum(axis=1) / self.b, pull[:, None] * self.gap
        self.steps = [p + self.momentum * last for p, last in zip(pushes, self.steps, strict=True)]
        self.w, self.b, self.c = (
            self.w + self.steps[0],
            self.b + self.steps[1],
            self.c + self.steps[2],
        )


class NetworkControl:
    def __init__(self, teacher, network, model, lags, reference, limits, slope=1.0):
        self.teacher, self.network, self.model, self.slope = teacher, network, model, slope
        self.lags, (self.pole, self.gain), self.limits = lags, reference, limits
        self.ys, self.us = ([0.0] * count for count in lags or (0, 0))
        self.aim, self.u, self.past = 0.0, 0.0, None

    def delta(self, y):
        if self.teacher == "slope":
            return (self.aim - y) * self.slope
        if self.teacher == "copy":
            return self.u - self.network.forward([y, *self.past])
        if self.teacher == "forward":
            slope = self.model.jacobian([self.u, *self.past])[0, 0]
            self.model.step(y - self.model.forward([self.u, *self.past]))
            return (self.aim - y) * slope
        needed = self.model.forward([self.aim, *self.past])
        explained = self.model.forward([y, *self.past])
        self.model.step(self.u - explained)
        return needed - explained

    def step(self, r, y):
        aim = self.pole * self.aim + self.gain * r
        self.aim = self.aim if self.lags else aim
        if self.past is not None:
            delta = self.delta(y)
            self.network.step(delta)
        self.aim = aim
        self.ys, self.us = [y, *self.ys][:-1], [self.u, *self.us][:-1]
        self.past = self.ys + self.us if self.lags else [aim - y, y]
        self.u = np.clip(self.network.forward([r, *self.past])[0], *self.limits)
        return self.u


class FeedbackError:
    def __init__(self, network, kp, kd, dt, limits):
        self.network, self.kp, self.kd, self.dt, self.limits, self.e = (
            network,
            kp,
            kd,
            dt,
            limits,
            0,
        )

    def step(self, r, y):
        learnt, change, self.e = self.network.forward([r]), r - y - self.e, r - y
        u = np.clip(self.kp * self.e + self.kd * change / self.dt + learnt, *self.limits)
        self.network.step(u - learnt)
        return u[0]


class SelfTuning:
    def __init__(self, drift, gain, limits):
        self.drift, self.gain, self.limits, self.y, self.u = drift, gain, limits, 0.0, 0.0

    def step(self, r, y):
        miss = y - self.drift.forward([self.y]) - self.gain.forward([self.y]) * self.u
        self.drift.step(miss)
        self.gain.step(miss * self.u)
        u = (r - self.drift.forward([y])) / self.gain.forward([y])
        self.y, self.u = y, np.clip(u[0], *self.limits)
        return self.u


def lyapunov_step(network, dt, g, kp, kd, q, r, y):
    from scipy.linalg import solve_continuous_lyapunov

    e = np.subtract(r[:2], y)
    P = solve_continuous_lyapunov(np.array([[0, 1], [-kp, -kd]]).T, -np.diag(q))
    network.forward(e)
    network.step(-dt * e @ P[:, 1])
    return (r[2] - network.forward(e)[0] + kp * e[0] + kd * e[1]) / g(y[0])


def sliding_step(network, dt, g, lam, rho, r, y):
    e = np.subtract(r[:2], y)
    surface = e[1] + lam * e[0]
    network.forward(y)
    network.step(-dt * surface)
    return (r[2] + lam * e[1] - network.forward(y)[0] + rho * np.sign(surface)) / g(y[0])
