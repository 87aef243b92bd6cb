"""An inverted pendulum follows a sine while a network learns the force of gravity on it."""

import numpy as np

import nncontrol as nc

DT = 0.001
t = DT * np.arange(30_000)
r = 0.3 * np.column_stack([np.sin(2 * t), 2 * np.cos(2 * t), -4 * np.sin(2 * t)])  # r, r', r''

for form in "lyapunov", "sliding":
    controller = nc.LyapunovRBF((-0.4, 0.4), DT, (-40, 40), gain=1.4, bandwidth=10, form=form)
    error = np.abs(nc.simulate(controller, nc.plants.Pendulum(), r).y - r[:, 0])
    print(f"{form}: mean error from {error[:3000].mean():.4f} to {error[-3000:].mean():.4f} rad")
