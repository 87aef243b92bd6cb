import numpy as np

from .network_textbooks import TextbookBP
from .rls import RLS


class SlopeModel:
    """y(k) from past y and u: linear, or with `weights` a network of logistic units."""

    def __init__(self, lags, forgetting, rate, weights=None):
        self.outputs, self.q, self.slope = lags[0], np.zeros(sum(lags)), 0.0
        self.linear = RLS(sum(lags), forgetting, 1000.0) if weights is None else None
        if weights is not None:
            self.w1, self.w2, self.rate = weights[0], weights[1][0], rate
            self.b1, self.b2 = np.zeros(len(self.w1)), 0.0

    def shift(self, y, u):
        ys, us = np.split(self.q, [self.outputs])
        self.q = np.concatenate([np.r_[y, ys][:-1], np.r_[u, us][:-1]])

    def predict(self, scale):
        q = scale * self.q
        if self.linear:
            self.slope = self.linear.weights[self.outputs]
            return self.linear.weights @ q
        self.h = 1 / (1 + np.exp(-self.w1 @ q - self.b1))
        self.slope = (self.w2 * self.h * (1 - self.h)) @ self.w1[:, self.outputs]
        return self.w2 @ self.h + self.b2

    def learn(self, y, scale):
        error = scale * y - self.predict(scale)
        if self.linear:
            self.linear.learn(scale * self.q, scale * y)
            return
        push = self.rate * error
        below = push * self.w2 * self.h * (1 - self.h)
        self.w2, self.b2 = self.w2 + push * self.h, self.b2 + push
        self.w1, self.b1 = self.w1 + np.outer(below, scale * self.q), self.b1 + below


class TextbookModelBP(TextbookBP):
    def __init__(self, model, **settings):
        super().__init__(**settings)
        self.model, self.r = model, None

    def step(self, next_r, y):
        self.model.learn(y, self.scale)
        u = self.respond(next_r if self.r is None else self.r, y)
        self.r = next_r
        self.model.shift(y, u)
        predicted = self.model.predict(self.scale) / self.scale
        self.learn((next_r - predicted) * self.model.slope)
        return u
