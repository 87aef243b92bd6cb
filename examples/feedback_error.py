"""A positioning stage repeats a move, and a learnt feedforward takes over the PID's work."""

import numpy as np

import nncontrol as nc

DT = 0.001
stage = nc.plants.TransferFunction([40], [0.05, 1, 0], delay=2 * DT)
pid = nc.PID(3.0, 20.0, 0.1, dt=DT, limits=(-10, 10))

# Out and back in 0.3 s each, with a rest of 0.2 s at either end.
t = DT * np.arange(30_000) % 1
progress = np.clip(t / 0.3, 0, 1) - np.clip((t - 0.5) / 0.3, 0, 1)
r = (1 - np.cos(np.pi * progress)) / 2

for name, controller in ("with feedforward", nc.FeedbackError(pid)), ("PID alone", pid):
    error = np.abs(nc.simulate(controller, stage, r, noise=1e-4).y - r)
    print(f"{name}: mean error over the last move {error[-1000:].mean():.4f}")
