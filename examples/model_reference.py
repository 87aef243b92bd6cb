"""Makes a nonlinear plant answer like a chosen lag: learning online, and trained from a log."""

import numpy as np

import nncontrol as nc

LAG = 5.0
plant = nc.plants.Example("time_varying")
r = np.where(np.arange(4000) // 100 % 2, -0.7, 0.7)
wanted = -0.7 + 1.4 * np.exp(-np.arange(1, 101) / LAG)  # over the last step

u, running = nc.signals.random_steps(1500, -1, 1, hold=(1, 6)), plant.start()
y = np.array([0.0, *map(running.step, u[:-1])])

controllers = {
    "online": nc.ModelReference((-1, 1), dt=1, limits=(-1, 1), time_constant=LAG),
    "from a log": nc.ModelReference.from_data(u, y, dt=1, time_constant=LAG, order=1, delay=1),
}
for name, controller in controllers.items():
    gap = np.abs(nc.simulate(controller, plant, r).y[-100:] - wanted).max()
    print(f"{name}: at most {gap:.3f} from the reference model")
