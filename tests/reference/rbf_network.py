import numpy as np


class RBFNetwork:
    """A rate of None stands for normalised steps."""

    def __init__(self, centres, widths, weights, scales, rate, momenta, moves_units):
        self.c, self.b, self.w = centres / scales, np.array(widths), np.array(weights)
        self.scales, self.rate, self.momenta, self.moves_units = scales, rate, momenta, moves_units
        self.bias, self.age, self.steps = 0.0, 0, [(0, 0, 0), (0, 0, 0)]

    def forward(self, x):
        self.gaps = x / self.scales - self.c
        self.h = np.exp(-np.sum(self.gaps**2, 1) / (2 * self.b**2))
        return self.bias + self.w @ self.h

    def jacobian(self, x):
        self.forward(x)
        return -(self.w * self.h / self.b**2) @ self.gaps / self.scales

    def learn(self, x, y):
        error = y - self.forward(x)
        by_width = self.w * self.h * np.sum(self.gaps**2, 1) / self.b**3
        by_centre = (self.w * self.h / self.b**2)[:, None] * self.gaps
        if self.rate is None:
            share = (1 - sum(self.momenta)) * error / 2
            floor = np.sum((self.w**2 / len(self.w) + error**2) / self.b**2)
            g = share / (1 + self.h @ self.h)
            g_units = share / 4 / (np.sum(by_width**2) + np.sum(by_centre**2) + floor)
            g_units /= 1 + self.age / (250 * len(self.w))
            self.bias, self.age = self.bias + g, self.age + 1
        else:
            g = g_units = self.rate * error
        g_units *= self.moves_units
        pushes = g * self.h, g_units * by_width, g_units * by_centre
        step = [
            push + self.momenta[0] * last + self.momenta[1] * earlier
            for push, last, earlier in zip(pushes, *self.steps, strict=True)
        ]
        self.steps = [step, self.steps[0]]
        self.w, self.b, self.c = self.w + step[0], self.b + step[1], self.c + step[2]
        return error**2 / 2
