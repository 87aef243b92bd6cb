"""Self-tuning control finds how strongly u acts, and finds it again when the plant weakens."""

import numpy as np

import nncontrol as nc

r = np.where(np.arange(3000) // 50 % 2, -0.7, 0.7)
controller = nc.SelfTuning((-1, 1), dt=1, limits=(-0.3, 0.3))
for gain in 1.0, 0.5:
    run = nc.simulate(controller, nc.plants.Example("sine"), r, gain=gain, noise=0.002)
    error = np.abs(run.y - r)[-500:].mean()
    print(f"slope {15 * gain}, learnt as {controller.slope:.1f}; mean error {error:.4f}")
