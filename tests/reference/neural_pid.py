"""The guarded neural PID laws, from docs/laws/neural-pid.md."""

import numpy as np

from .slope_model import SlopeModel
from .supervisor import SupervisedPID


class NeuronPID(SupervisedPID):
    def __init__(self, *arguments, rule, rates, leak, effort_cost, **settings):
        super().__init__(*arguments, **settings)
        self.rule, self.rates, self.leak, self.Q = rule, np.array(rates), leak, effort_cost

    def learn(self, swing, e):
        if not swing.lesson:
            return
        width = max(swing.width, 1) * self.dt
        x = np.abs(self.start) * [1, width, 1 / width]
        x /= x.sum()
        w = self.factors
        z = {
            "hebb": w @ x * x / swing.lesson,
            "delta": x,
            "supervised_hebb": w @ x * x,
            "improved": w @ x * (2 - x[1]),
            "squared_error": x,
            "quadratic": (1 - self.Q * w @ x) * x,
        }[self.rule]
        most = [w[0], 1.5, w[2]] if self.scale < 1 else [1.25, 1.5, 1.25]
        self.factors = np.clip(
            1 + (1 - self.leak) * (w - 1) + swing.lesson * self.rates * z, 1, most
        )


def position(x, low, high):
    return np.clip((2 * x - low - high) / (high - low), -1, 1) if high > low else 0.0


def factor(output):
    return (1 + np.clip(output, -1, 1) / 3) ** 4


class ScheduledPID(SupervisedPID):
    def __init__(self, *arguments, hidden, rate, **settings):
        super().__init__(*arguments, **settings)
        self.places = np.linspace(-1, 1, hidden) if hidden > 1 else np.zeros(1)
        self.lesson_rate, self.range = rate, (0.0, 0.0)
        self.direction = self.since_step = self.settling = self.load_error = 0.0
        self.integrals, self.due, self.stepped = [0.0], True, False

    def sense(self, r, y):
        e, dr, dy = super().sense(r, y)
        self.due, self.stepped = dr != 0, False
        return e, dr, dy

    def follow(self, outputs):
        origin, self.factors = self.factors, factor(outputs)
        if self.stepped and self.last.height < self.swing.step / 8:
            ratio = origin[1] / self.factors[1]
            self.factors[1] *= 1 + (max(ratio - 1.25, 0) + min(ratio - 0.75, 0)) / 2

    def extend(self, e, samples):
        super().extend(e, samples)
        if self.direction:
            self.integrals.append(self.integrals[-1] + self.direction * e * samples)

    def note_step(self, swing):
        pace = swing.width / swing.top
        self.pace = 2 * (pace - 1.65) / (pace + 1.65) * (swing.top > 3.5)
        self.settling, self.may_raise = 6.001 * swing.width, swing.free
        self.may_lower = max(1 - self.load_error / (swing.height * swing.width), 0)
        self.load_error /= 2
        kept = self.range if 0 < np.ptp(self.range) < 1e4 * swing.step else ()
        setpoints = [*kept, self.r, self.r - swing.side * swing.step]
        self.range = min(setpoints), max(setpoints)

    def tempered(self, misfit):
        return 0.7 * np.clip(misfit, -0.5, 0.7) * (self.may_raise if misfit > 0 else self.may_lower)

    def step_lessons(self, swing, e):
        """For all three gains, and for ki besides."""
        if swing.followed:
            self.note_step(swing)
        elif swing.step:
            self.direction = 0
        self.since_step += swing.age
        settled = self.since_step > self.settling
        if settled and swing.clear and not swing.regular and not swing.step:
            self.load_error = max(self.load_error, swing.height * swing.width)
        pace = left = 0.0
        if self.direction and (settled or swing.stepped):
            pace, self.direction = self.tempered(self.pace), 0
            if 1.701 * self.since_step > self.settling:
                left = self.tempered(self.integrals[-1] / max(self.integrals) - 0.9)
        if swing.stepped:
            self.direction = (-1 if e < 0 else 1) * (abs(e) > self.band)
            self.since_step, self.integrals = 0.0, [0.0]
        return pace, left

    def learn(self, swing, e):
        self.due, self.stepped = True, swing.stepped
        pace, left = self.step_lessons(swing, e)
        f, load = self.factors, 0.15 * swing.lesson
        lessons = load * np.array([0.5, 1, 0.5]) * ((f > 1) | (load > 0))
        if load > 0 and self.scale < 1:
            lessons[[0, 2]] = 0
        lessons[1] += left
        if f[1] > 1.5 * f[0] if lessons[1] > 0 else f[1] < 0.75 * f[0]:
            lessons[1] = 0
        lessons += pace
        lessons *= self.lesson_rate * np.where(lessons > 0, f < 2.9, f > 0.23)
        if lessons.any():
            self.teach(lessons, 1 / max(self.h @ self.h, 0.25))


class BPPID(ScheduledPID):
    def __init__(self, *arguments, inputs, **settings):
        super().__init__(*arguments, **settings)
        self.inputs, hidden = inputs, len(self.places)
        self.w1 = np.column_stack([np.full((hidden, len(inputs)), 0.25), self.places])
        for j in range(hidden):
            self.w1[j, min(j, hidden - 1 - j) % len(inputs)] = 1
        self.w1, self.w2 = 2 * self.w1, np.zeros((3, hidden))

    def look_up(self, e):
        span = np.ptp(self.range)
        signals = {
            "r": position(self.r, *self.range),
            "y": position(self.r - e, *self.range),
            "e": position(e, -span, span),
        }
        if "u1" in self.inputs:
            signals["u1"] = np.sign(self.start.sum()) * position(self.u, self.low, self.high)
        self.z = np.array([*(signals[name] for name in self.inputs), 1])
        self.h = np.tanh(self.w1 @ self.z)
        self.o = np.tanh(self.w2 @ self.h)
        if self.due or tuple(self.inputs) != ("r",):
            self.follow(self.o)

    def teach(self, lessons, rate):
        d2 = 0.75 * rate * lessons * (1 - self.o**2)
        d1 = (1 - self.h**2) * (self.w2.T @ d2)
        self.w2 = np.clip(self.w2 + np.outer(d2, self.h), -4, 4)
        self.w1 = np.clip(self.w1 + np.outer(d1, self.z), -4, 4)


class ModelBPPID(BPPID):
    def __init__(self, *arguments, model: SlopeModel, **settings):
        super().__init__(*arguments, **settings)
        self.model, self.earlier_u, self.last_dy = model, self.u, 0.0

    def sense(self, r, y):
        effort = self.start[0] + self.start[1] * self.dt
        self.model.shift(self.last_dy, (self.u - self.earlier_u) / effort)
        self.earlier_u = self.u
        e, dr, self.last_dy = super().sense(r, y)
        peak = self.swing.peak if self.swing else 0
        if peak > 3 * self.band and np.abs([*self.model.q, self.last_dy]).max() < 16 * peak:
            self.model.learn(self.last_dy, 1 / peak)
        return e, dr, self.last_dy

    def teach(self, lessons, rate):
        super().teach(lessons * np.clip(1 + self.model.slope, 0.5, 2), rate)


class RBFPID(ScheduledPID):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.weights = np.zeros((2, len(self.places)))

    def look_up(self, e):
        width = 2 / max(len(self.places) - 1, 1)
        self.h = np.exp(-((position(self.r, *self.range) - self.places) ** 2) / (2 * width**2))
        if self.due:
            self.follow(-(self.weights @ self.h)[[0, 1, 0]])

    def teach(self, lessons, rate):
        self.weights = np.clip(self.weights - 0.75 * rate * np.outer(lessons[:2], self.h), -1, 1)
