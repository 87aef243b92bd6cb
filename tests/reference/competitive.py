import numpy as np


class Competitive:
    def __init__(self, weights, columns, rate, radius):
        self.w, self.rate, self.radius = np.array(weights, float), rate, radius
        self.places = np.array([divmod(j, columns) for j in range(len(weights))])

    def winner(self, z):
        return np.argmin(np.linalg.norm(z - self.w, axis=1))

    def learn(self, z):
        winner = self.winner(z)
        cost = np.sum((z - self.w[winner]) ** 2) / 2
        apart = np.sum((self.places - self.places[winner]) ** 2, 1)
        share = np.exp(-apart / (2 * self.radius**2)) if self.radius else apart == 0
        self.w += self.rate * share[:, None] * (z - self.w)
        return cost
