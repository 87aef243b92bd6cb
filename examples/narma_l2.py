"""NARMA-L2 control of a levitated magnet, learnt from a log, in a loop of your own."""

import numpy as np

import nncontrol as nc

DT, LIMITS = 0.05, (0.5, 3.5)
random = np.random.default_rng(0)

u, rig = nc.signals.random_steps(4000, *LIMITS, hold=(5, 40)), nc.plants.Maglev().start(DT)
y = np.array([rig.y, *map(rig.step, u[:-1])])[:, 0] + random.normal(0, 0.005, len(u))
controller = nc.NARMAL2.from_data(u, y, dt=DT, limits=LIMITS)
print(controller)

# The magnet in the loop is a tenth heavier than the one in the log.
magnet = nc.plants.Maglev(mass=3.3).start(DT)
for height in (2.0, 2.8, 1.2):
    for _ in range(200):
        current = controller.step(height, magnet.y[0] + random.normal(0, 0.005))
        magnet.step(current)
    print(f"wanted {height}, reached {magnet.y[0]:.3f}")
