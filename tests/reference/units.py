import numpy as np

from . import mlp

ACTIVATIONS = mlp.ACTIVATIONS | {
    "step": lambda n, a: (1.0 * (n >= 0), 1),
    "sign": lambda n, a: (np.where(n >= 0, 1.0, -1.0), 1),
}


class Unit:
    def __init__(self, weights, rule, activation, rate, leak=0, steepness=1, bias=False):
        self.w, self.theta = np.array(weights, float), np.zeros(len(weights))
        self.rule, self.rate, self.leak, self.bias = rule, rate, leak, bias
        self.F = lambda z: ACTIVATIONS[activation](self.w @ z - self.theta, steepness)

    def learn(self, z, t):
        o, slope = self.F(z)
        r = {"hebb": o, "delta": (t - o) * slope, "supervised_hebb": (t - o) * o}[self.rule]
        self.w = (1 - self.leak) * self.w + self.rate * np.outer(r, z)
        if self.bias:
            self.theta = (1 - self.leak) * self.theta - self.rate * r
        return np.sum((o if self.rule == "hebb" else t - o) ** 2) / 2
