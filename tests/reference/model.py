"""An identified model's equations, from whole histories of its signals."""

import numpy as np


def rollout(hidden, output, limits, delays, input_lags, past, u, first=0, y=None, horizon=0):
    """The channels s(k) from sample `first` on. `past` is s(first - 1), s(first - 2), ..."""
    history, run = [np.array(row) for row in past], []
    for k in range(first, len(u)):
        drive = [
            u[max(k - delay - lag, 0), j]
            for lag in range(input_lags)
            for j, delay in enumerate(delays)
        ]
        z = np.concatenate([*history, drive, [1.0]])
        newest = np.clip(output @ np.concatenate([z, np.tanh(hidden @ z)]), *limits)
        run.append(newest.copy())
        history = [newest, *history[:-1]]
        if horizon and (k + 1) % horizon == 0:
            for lag, row in enumerate(history[: k + 1]):
                row[: y.shape[1]] = y[k - lag]
    return np.array(run)


def stream(hidden, output, limits, ages, input_lags, state, before, gain, u, y):
    """The outputs after each input, with the state first corrected by the measurement."""
    channels, outputs, run = len(output), y.shape[1], []
    waiting = max(ages) + input_lags
    given = np.vstack([np.tile(before, (waiting, 1)), u])
    for k in range(len(u)):
        state = state + gain @ (y[k] - state[:outputs])
        past, now = state.reshape(-1, channels), waiting + k
        newest = rollout(hidden, output, limits, ages, input_lags, past, given[: now + 1], now)[0]
        state = np.concatenate([newest, state[:-channels]])
        run.append(newest[:outputs])
    return np.array(run)
