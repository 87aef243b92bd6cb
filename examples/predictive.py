"""Predictive control of a stirred-tank reactor, with a slow valve and a known setpoint schedule."""

import numpy as np

import nncontrol as nc

DT, LIMITS, NOISE = 0.1, (90, 108), 2e-4
reactor = nc.plants.Reactor()

u, rig = nc.signals.random_steps(4000, *LIMITS, hold=(3, 20)), reactor.start(DT)
y = np.array([rig.y, *map(rig.step, u[:-1])])[:, 0]
model = nc.identify(u, y + np.random.default_rng(0).normal(0, NOISE, len(u)), DT, structure="narx")

r = np.repeat([0.088, 0.10, 0.075, 0.105, 0.09], 50)
for preview in (False, True):
    controller = nc.Predictive.from_model(model, limits=LIMITS, rate_limit=30, preview=preview)
    run = nc.simulate(controller, reactor, r, noise=NOISE)
    fastest = np.abs(np.diff(run.u)).max() / DT
    print(f"preview={preview}: IAE {run.iae:.4f}, fastest valve move {fastest:.1f} l/min a minute")
