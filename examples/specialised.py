"""A four-layer network learns to control a third-order plant, from only the sign of its slope."""

import numpy as np

import nncontrol as nc

k = np.arange(10_000)
r = 0.7 * np.sin(2 * np.pi * k / 100) + 0.15 * np.sin(6 * np.pi * k / 100)

controller = nc.Specialised((-1, 1), dt=1, limits=(-2, 2), sign=1, hidden=(25, 12))
error = np.abs(nc.simulate(controller, nc.plants.Example("third_order"), r).y - r)
print(f"mean error: first period {error[:100].mean():.3f}, last {error[-100:].mean():.3f}")
