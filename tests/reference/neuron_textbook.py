import numpy as np


class TextbookNeuron:
    def __init__(
        self, gain, rates, weights, rule, limits=None, normalise=True, leak=0.0,
        slope=1.0, error_cost=1.0, effort_cost=0.0, first_response=1.0, u0=0.0,
    ):  # fmt: skip
        self.K, self.rates, self.w = gain, np.array(rates), np.array(weights, float)
        self.rule, self.normalise, self.leak, self.slope = rule, normalise, leak, slope
        self.P, self.Q, self.b0 = error_cost, effort_cost, first_response
        self.limits = limits or (-np.inf, np.inf)
        self.x = np.zeros(3)
        self.e1 = self.e2 = self.y1 = self.u2 = 0.0
        self.u1 = np.clip(u0, *self.limits)

    def step(self, r, y):
        e, K, u, x = r - y, self.K, self.u1, self.x
        slope = self.slope or np.sign(y - self.y1) * np.sign(u - self.u2)
        z = {
            "hebb": u * x,
            "delta": e * x,
            "supervised_hebb": e * u * x,
            "improved": e * u * (e + e - self.e1),
            "squared_error": K * e * slope * x,
            "quadratic": K * (self.P * self.b0 * e - self.Q * K * (self.w @ x)) * x,
        }[self.rule]
        self.w = (1 - self.leak) * self.w + self.rates * z
        self.x = np.array([e - self.e1, e, e - 2 * self.e1 + self.e2])
        divisor = np.abs(self.w).sum() if self.normalise else 1.0
        self.u1 = np.clip(u + K * (self.w @ self.x) / divisor, *self.limits)
        self.e1, self.e2, self.y1, self.u2 = e, self.e1, y, u
        return self.u1
