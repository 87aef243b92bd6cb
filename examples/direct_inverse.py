"""Direct inverse control of a plant with a cubic input: from a log, and learnt in the loop."""

import numpy as np

import nncontrol as nc

plant, limits = nc.plants.Example("cubic"), (-1.3, 1.3)

# The log: random steps, with y read through noise before each u is applied.
u, rig = nc.signals.random_steps(2000, *limits, hold=(3, 20)), plant.start()
y = np.array([rig.y, *map(rig.step, u[:-1])]) + np.random.default_rng(0).normal(0, 0.01, len(u))

controllers = {
    "from the log": nc.DirectInverse.from_data(u, y, dt=1, limits=limits),
    "learnt online": nc.DirectInverse(slope=2.0, y_range=(-1.5, 1.5), dt=1, limits=limits),
}
r = 1.2 * np.sin(np.arange(4000) / 10)
for name, controller in controllers.items():
    errors = np.abs(nc.simulate(controller, plant, r, noise=0.01).y - r)
    print(
        f"{name}: mean error {errors[:200].mean():.3f} at first, {errors[-200:].mean():.3f} at last"
    )
