"""Swings Gymnasium's pendulum up, then makes it sway about the top. Needs the gymnasium package.

The motor is too weak to lift the pendulum, so the swing-up pumps energy in. Near the top
`LyapunovRBF` takes over; it is told how strong the motor is, and nothing about gravity.
"""

import math

import gymnasium

import nncontrol as nc

DT, STEPS, SWAY = 0.05, 2400, 0.15
CATCH = 0.35  # rad from the top

environment = gymnasium.make("Pendulum-v1", max_episode_steps=STEPS)
observation, _ = environment.reset(seed=0)
controller = nc.LyapunovRBF((-CATCH, CATCH), DT, (-2, 2), gain=3, bandwidth=5, form="sliding")

errors = []
for k in range(STEPS):
    cosine, sine, speed = map(float, observation)
    angle, t = math.atan2(sine, cosine), k * DT
    r = SWAY * math.sin(t), SWAY * math.cos(t), -SWAY * math.sin(t)
    if abs(angle) < CATCH:
        torque = controller.step(r, (angle, speed))
        errors.append(abs(r[0] - angle))
    else:
        lacking = 15 * (1 - cosine) - speed**2 / 2
        torque = max(-2, min(2, lacking * speed))
    observation, *_ = environment.step([torque])

late = sum(errors[-200:]) / 200
print(f"upright for {len(errors) * DT:.0f} of {STEPS * DT:.0f} s; final error {late:.4f} rad")
assert len(errors) > 0.9 * STEPS, "the pendulum did not stay up"
