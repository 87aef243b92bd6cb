import numpy as np


class Incremental:
    """u(k) = u(k-1) + gains . x(k), and the past values that the laws need."""

    def __init__(self, limits):
        self.limits = limits or (-np.inf, np.inf)
        self.x = np.zeros(3)
        self.r1 = self.e1 = self.e2 = self.y1 = self.y2 = self.u1 = self.u2 = 0.0

    def act(self, r, y, gains):
        e = r - y
        self.x = np.array([e - self.e1, e, e - 2 * self.e1 + self.e2])
        self.u1, self.u2 = np.clip(self.u1 + gains @ self.x, *self.limits), self.u1
        self.r1, self.e1, self.e2, self.y1, self.y2 = r, e, self.e1, y, self.y1
        return self.u1


class TextbookBP(Incremental):
    def __init__(self, rate, momentum, weights, limits, inputs, input_scale=1.0):
        super().__init__(limits)
        self.rate, self.momentum, self.inputs, self.scale = rate, momentum, inputs, input_scale
        self.w1, self.w2 = (np.array(w) for w in weights)
        self.step1 = self.step2 = 0.0
        self.z = None

    def learn(self, error):
        d2 = error * self.x * 2 * self.gains * (1 - self.gains)
        d1 = (1 - self.h**2) * (self.w2.T @ d2)
        self.step2 = self.rate * np.outer(d2, self.h) + self.momentum * self.step2
        self.step1 = self.rate * np.outer(d1, self.z) + self.momentum * self.step1
        self.w1, self.w2 = self.w1 + self.step1, self.w2 + self.step2

    def respond(self, r, y):
        signals = {"r": r, "y": y, "e": r - y, "1": 1 / self.scale}
        signals |= {"r1": self.r1, "y1": self.y1, "e1": self.e1, "u1": self.u1}
        self.z = self.scale * np.array([signals[name] for name in self.inputs])
        self.h = np.tanh(self.w1 @ self.z)
        self.gains = (1 + np.tanh(self.w2 @ self.h)) / 2
        return self.act(r, y, self.gains)

    def step(self, r, y):
        if self.z is not None:
            self.learn((r - y) * np.sign(y - self.y1) * np.sign(self.u1 - self.u2))
        return self.respond(r, y)


class TextbookRBF(Incremental):
    def __init__(
        self, gains, rates, limits, centres, widths, weights, rate, momentum, second_momentum
    ):
        super().__init__(limits)
        self.gains, self.rates, self.rate = np.array(gains), np.array(rates), rate
        self.alpha, self.beta = momentum, second_momentum
        self.units = np.column_stack([weights, widths, centres])
        self.last = self.earlier = 0.0

    def step(self, r, y):
        w, b, c = self.units[:, 0], self.units[:, 1], self.units[:, 2:]
        gap = np.array([self.u1 - self.u2, self.y1, self.y2]) - c
        distance = (gap**2).sum(axis=1)
        h = np.exp(-distance / (2 * b**2))
        slope = -(w * h / b**2) @ gap[:, 0]
        gradient = np.column_stack([h, w * h * distance / b**3, (w * h / b**2)[:, None] * gap])
        step = self.rate * (y - w @ h) * gradient + self.alpha * self.last
        self.last, self.earlier = step + self.beta * self.earlier, self.last
        self.units = self.units + self.last
        self.gains = np.maximum(0, self.gains + self.rates * (r - y) * slope * self.x)
        return self.act(r, y, self.gains)
