"""The mean of several models, as one model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...models.dynamics import Array, Dynamics, Shape


def averaged(members: Sequence[Dynamics]) -> Dynamics:
    """One state-space model: the mean outputs, then every member's state."""
    shapes = [member.shape for member in members]
    outputs, inputs = shapes[0].outputs, shapes[0].inputs
    delays = np.min([shape.delays for shape in shapes], axis=0)
    shape = Shape(
        outputs=outputs,
        channels=outputs + sum(shape.states for shape in shapes),
        lags=1,
        delays=tuple(delays.tolist()),
        input_lags=max(int(np.max(shape.delays - delays)) + shape.input_lags for shape in shapes),
        hidden=sum(shape.hidden for shape in shapes),
    )
    whole = Dynamics.zeros(shape)
    limits: Array = whole.channel_limits
    limits[:, :outputs] = members[0].channel_limits[:, :outputs]
    state, unit = outputs, 0
    for member, own in zip(members, shapes, strict=True):
        lags = np.arange(own.input_lags)[:, None] + (own.delays - delays)
        drive = shape.states + (lags * inputs + np.arange(inputs)).ravel()
        z = np.r_[state : state + own.states, drive, shape.regressors - 1]
        columns = np.r_[z, shape.regressors + unit + np.arange(own.hidden)]
        whole.hidden_layer[unit : unit + own.hidden, z] = member.hidden_layer
        whole.output_layer[:outputs, columns] += member.output_layer[:outputs] / len(members)
        rows = whole.output_layer[state : state + own.states]
        rows[: own.channels, columns] = member.output_layer
        rows[:, state : state + own.states] += np.eye(own.states, k=-own.channels)
        limits[:, state : state + own.channels] = member.channel_limits
        state, unit = state + own.states, unit + own.hidden
    return Dynamics(shape, whole.weights, limits)
