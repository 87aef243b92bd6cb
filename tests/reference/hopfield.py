import numpy as np


def energy(w, theta, s):
    return -np.sum(np.triu(w, 1) * np.outer(s, s)) + theta @ s


def descend(w, theta, s, off, free):
    """The state at the start, and after each pass that changed it."""
    states = [np.array(s, float)]
    while True:
        s = states[-1].copy()
        for i in free:
            net = w[i] @ s - theta[i]
            if net != 0 or s[i] not in (off, 1):
                s[i] = 1 if net >= 0 else off
        if np.array_equal(s, states[-1]):
            return states
        states.append(s)


def hebb(patterns):
    return sum(np.outer(x, x) - np.eye(len(x)) for x in patterns)


class Identifier:
    """A rate of None stands for normalised steps, and a dt of None for a discrete plant."""

    def __init__(self, shape, bound, rate, dt, steepness):
        self.theta, self.n, self.power = np.zeros(shape), np.zeros(shape), 0
        self.G, self.rate, self.dt, self.lam = bound, rate, dt, steepness

    def learn(self, z, target):
        error = target - self.theta @ z
        self.power = max(z @ z, 0.99 * self.power)
        if self.dt is None:
            a = self.rate or 1 / (self.G**2 * self.power)
            self.theta = self.theta + a * (self.G**2 - self.theta**2) * np.outer(error, z)
        else:
            step = self.rate * self.dt if self.rate else 1 / (self.G * self.lam * self.power)
            self.n += step * np.outer(error, z)
            self.theta = self.G * np.tanh(self.lam * self.n)
        return error @ error / 2
