import numpy as np


class RLS:
    """Plain exponential forgetting."""

    def __init__(self, n, forgetting, covariance):
        self.weights, self.C, self.forgetting = np.zeros(n), covariance * np.eye(n), forgetting

    def learn(self, x, y):
        error = y - self.weights @ x
        L = self.C @ x / (self.forgetting + x @ self.C @ x)
        self.weights = self.weights + L * error
        self.C = (self.C - np.outer(L, x @ self.C)) / self.forgetting
        return error**2 / 2
