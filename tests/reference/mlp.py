import numpy as np

# Each gives F(n) and F'(n) for steepness a.
ACTIVATIONS = {
    "linear": lambda n, a: (n, np.ones_like(n)),
    "tanh": lambda n, a: (np.tanh(a * n), a / np.cosh(a * n) ** 2),
    "logistic": lambda n, a: (1 / (1 + np.exp(-a * n)), a / (2 + 2 * np.cosh(a * n))),
    "bipolar": lambda n, a: (np.tanh(a * n / 2), a / 2 / np.cosh(a * n / 2) ** 2),
    "saturation": lambda n, a: (np.clip(a * n, -1, 1), a * (np.abs(a * n) < 1)),
    "gaussian": lambda n, a: (np.exp(-((a * n) ** 2)), -2 * a * a * n * np.exp(-((a * n) ** 2))),
}


class MLP:
    def __init__(
        self, weights, biases, activations, rate=0.01, momentum=0.0, steepness=1.0, bias=True
    ):
        self.W = [np.array(matrix, float) for matrix in weights]
        self.b = [np.array(vector, float) for vector in biases]
        self.activations, self.steepness, self.has_bias = activations, steepness, bias
        self.rate, self.momentum = rate, momentum
        self.W_steps = [np.zeros_like(matrix) for matrix in self.W]
        self.b_steps = [np.zeros_like(vector) for vector in self.b]

    def forward(self, x):
        self.signals, self.slopes = [np.array(x, float)], []
        for W, b, name in zip(self.W, self.b, self.activations, strict=True):
            out, slope = ACTIVATIONS[name](W @ self.signals[-1] + b, self.steepness)
            self.signals.append(out)
            self.slopes.append(slope)
        return self.signals[-1]

    def jacobian(self, x):
        self.forward(x)
        product = np.eye(len(x))
        for W, slope in zip(self.W, self.slopes, strict=True):
            product = slope[:, None] * W @ product
        return product

    def step(self, error):
        """Backpropagate minus the cost's gradient through the last forward pass."""
        for i in reversed(range(len(self.W))):
            delta = self.slopes[i] * error
            error = self.W[i].T @ delta
            push = self.rate * np.outer(delta, self.signals[i])
            self.W_steps[i] = push + self.momentum * self.W_steps[i]
            self.b_steps[i] = self.has_bias * self.rate * delta + self.momentum * self.b_steps[i]
            self.W[i] += self.W_steps[i]
            self.b[i] += self.b_steps[i]

    def learn(self, x, target):
        error = target - self.forward(x)
        self.step(error)
        return error @ error / 2
