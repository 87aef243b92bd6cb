"""A second network learns the inverse of a plant with a cubic input, and teaches the controller."""

import numpy as np

import nncontrol as nc

r = 0.9 * np.sin(2 * np.pi * np.arange(8000) / 100)
for learning in False, True:
    controller = nc.InverseModel((-1, 1), dt=1, limits=(-1.5, 1.5))
    controller.learning = learning
    error = np.abs(nc.simulate(controller, nc.plants.Example("cubic"), r).y - r)
    print(f"learning = {learning}: mean error {error[-500:].mean():.4f}")
