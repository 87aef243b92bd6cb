import numpy as np

from .hopfield import descend


def uniform_numbers(first, second):
    """L'Ecuyer's combined generator, cut to 23 bits."""
    while True:
        first, second = 40014 * first % 2147483563, 40692 * second % 2147483399
        yield ((first - second) % 2147483562 // 256 + 0.5) / 2**23


class Boltzmann:
    def __init__(self, weights, thresholds, seeds, rate, temperature, hot, sweeps):
        self.w, self.theta = np.array(weights, float), np.array(thresholds, float)
        self.draws = uniform_numbers(*seeds)
        self.rate, self.T, self.hot, self.sweeps = rate, temperature, hot, sweeps

    def update(self, T):
        for i in self.free:
            net = self.w[i] @ self.s - self.theta[i]
            self.s[i] = next(self.draws) < 1 / (1 + np.exp(-net / T))
        return self.s.copy()

    def anneal(self, x):
        self.s = np.r_[x, np.full(len(self.w) - len(x), np.nan)]
        self.free = np.flatnonzero(np.isnan(self.s))
        self.s[self.free] = [next(self.draws) < 0.5 for _ in self.free]
        for coldness in np.linspace(1 / self.T, 1 / self.hot, self.sweeps)[::-1]:
            self.update(1 / coldness)
        return self.s

    def forward(self, x):
        return descend(self.w, self.theta, self.anneal(x), 0, self.free)[-1][: len(x)]

    def means(self, x):
        self.anneal(x)
        states = np.array([self.update(self.T) for _ in range(self.sweeps)])
        return states.T @ states / self.sweeps

    def learn(self, x):
        difference = self.means(x) - self.means([])
        self.theta -= self.rate * np.diag(difference)
        self.w += self.rate * (difference - np.diag(np.diag(difference)))
        return np.sum(difference**2) / 2
