"""Identify a nonlinear plant with a backpropagation network: online, and offline from a table.

    y(k) = u(k-1)^3 + y(k-1) / (1 + y(k-1)^2)

A network can predict well and still have the wrong slope, which is what a controller needs of it.
"""

import numpy as np

import nncontrol as nc


def run_plant(u):
    """The table of [u(k-1), y(k-1)], and y(k)."""
    y = np.zeros(len(u) + 1)
    for k, value in enumerate(u):
        y[k + 1] = value**3 + y[k] / (1 + y[k] ** 2)
    return np.c_[u, y[:-1]], y[1:]


def textbook_network():
    return nc.MLP([2, 6, 1], "logistic", rate=0.5, momentum=0.05)


def report(name, net):
    """One-step and slope errors on new data; the true slope dy/du is 3 u^2."""
    X, y = run_plant(nc.signals.random_steps(500, -0.45, 0.45, seed=1))
    error = net.predict(X)[:, 0] - y
    slope_error = np.array([net.jacobian(x)[0, 0] for x in X]) - 3 * X[:, 0] ** 2
    print(f"{name:36}{np.sqrt(np.mean(error**2)):12.1e}{np.sqrt(np.mean(slope_error**2)):12.1e}")


print(f"{'rms error on new data':36}{'output':>12}{'slope':>12}")

# Online: one step a sample, while a slow sine drives the plant.
online = textbook_network()
X, y = run_plant(0.5 * np.sin(6 * np.pi * np.arange(5000) / 1000))
costs = [online.learn(row, target) for row, target in zip(X, y, strict=True)]
report("online, one sine", online)

# Offline: a table from a model of the plant, or from a log, with an input that covers its range.
X, y = run_plant(np.random.default_rng(0).uniform(-0.5, 0.5, 1000))
for method in ("sweep", "adaptive", "lm"):
    net = textbook_network()
    net.fit(X, y, method=method)
    report(f"offline, random input, {method}", net)

print(f"\nWhile it learnt, the online network was within {np.sqrt(2 * max(costs[-1000:])):.1e}.")
