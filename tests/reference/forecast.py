"""The forecast that the controllers learnt from data act on, and the laws that use it."""

import numpy as np
from scipy.optimize import minimize


class Narx:
    def __init__(self, net, bypass, outside, reach, output_lags, delay):
        self.net, self.bypass, self.outside, self.reach = net, bypass, outside, reach
        self.output_lags, self.input_lags = output_lags, len(bypass) - output_lags
        self.delay = delay

    def regressors(self, ys, us):
        """From lists that end with the newest output, and with the newest input that acts."""
        return np.r_[ys[::-1][: self.output_lags], us[::-1][: self.input_lags]]

    def __call__(self, ys, us):
        z = self.regressors(ys, us)
        inside = np.clip(z, -self.reach, self.reach)
        return self.net.forward(inside)[0] + self.bypass @ inside + self.outside @ (z - inside)


class Forecast:
    """On standardised signals. `ys` ends with y(k), `us` with u(k-1)."""

    def __init__(self, model, horizon, correction, u0):
        self.model, self.horizon, self.correction = model, horizon, np.array(correction)
        self.us = [u0] * (model.input_lags + model.delay)
        self.ys, self.furthest = None, None

    def sense(self, r, y):
        model, r = self.model, list(np.atleast_1d(r))
        if self.ys is None:
            self.ys, self.furthest = [y] * model.output_lags, [r[-1]] * 3
            self.d = y - model(self.ys, self.us)
        else:
            self.ys.append(model(self.ys, self.us[: len(self.us) + 1 - model.delay]) + self.d)
            error = y - self.ys[-1]
            for age in range(model.output_lags):
                self.ys[-1 - age] += self.correction[age] * error
            self.d += self.correction[-1] * error

        self.decided = list(self.ys)
        for ahead in range(1, model.delay):
            acting = self.us[: len(self.us) + ahead + 1 - model.delay]
            self.decided.append(model(self.decided, acting) + self.d)

        self.furthest.append(r[-1])
        changes = np.diff(self.furthest[-4:])
        agree = np.all(changes > 0) or np.all(changes < 0)
        self.trend = min(changes, key=abs) if agree else 0.0
        beyond = r[-1] + self.trend * np.cumsum(0.95 ** np.arange(model.delay + self.horizon))
        self.aims = np.r_[r, beyond][model.delay - 1 :][: self.horizon]

    def outcome(self, plan):
        ys, us = list(self.decided), list(self.us)
        for j in range(self.horizon):
            us.append(plan[min(j, len(plan) - 1)])
            ys.append(self.model(ys, us) + self.d)
        return np.array(ys[-self.horizon :])


def setpoint_target(forecast, remainder):
    """What NARMA-L2 and the direct inverse aim at, after `forecast.sense`."""
    aims = forecast.aims
    return aims[-1] - remainder * (aims[0] - forecast.trend - forecast.decided[-1])


class ReferenceModel:
    """What model-reference control aims at: a lag of r, which starts at the predicted y."""

    def __init__(self, pole, remainder):
        self.pole, self.remainder, self.aim = pole, remainder, None

    def target(self, forecast, r):
        y = forecast.decided[-1]
        aims = [y if self.aim is None else self.aim]
        for _ in range(forecast.horizon):
            aims.append(self.pole * aims[-1] + (1 - self.pole) * r)
        self.aim = aims[1]
        return aims[-1] - self.remainder * (aims[0] - y)


def inverted(forecast, target, slope, sees_gap, direction, bounds, usual_gap, limits):
    """The input that, held over the horizon, takes y to the target."""
    last = forecast.us[-1]
    f = forecast.outcome([last])[-1]
    x = forecast.model.regressors(forecast.decided, [*forecast.us, last])
    gap = target - f
    x = np.r_[x, gap / (usual_gap + abs(gap))] if sees_gap else x
    g = direction * np.exp(np.clip(slope.forward(x)[0], *bounds))

    def tried(u):
        return u, (forecast.outcome([u])[-1] - target) / gap

    ends = [(last, -1), tried(np.clip(last + gap / g, *limits))]
    for _ in range(5 if ends[1][1] > 0.1 else 0):
        (a, miss_a), (b, miss_b) = ends
        if abs(miss_b) > 0.1:
            new = tried((a * miss_b - b * miss_a) / (miss_b - miss_a))
            ends = [(b, miss_b) if new[1] * miss_b < 0 else (a, miss_a / 2), new]
    return ends[1][0]


def plan_cost(forecast, plan, move_weight):
    errors, moves = forecast.aims - forecast.outcome(plan), np.diff(plan, prepend=forecast.us[-1])
    return errors @ errors + move_weight * moves @ moves


def best_plan(forecast, start, move_weight, limits, rate):
    """The minimum nearest to `start`, by a general solver."""

    def slack(plan):
        moves = np.diff(plan, prepend=forecast.us[-1])
        return np.r_[rate - moves, rate + moves]

    return minimize(
        lambda plan: plan_cost(forecast, plan, move_weight),
        start,
        method="SLSQP",
        bounds=[limits] * len(start),
        constraints={"type": "ineq", "fun": slack},
        options={"ftol": 1e-10},
    ).x
