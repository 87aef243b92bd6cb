"""The guarded online schemes, in units where y_range is ±1 and the limits are ±1."""

import itertools

import numpy as np

from .textbook_schemes import Gaussians

FEEDBACK, INTEGRAL = 0.4, 0.15


def grid(inputs, each):
    centres = list(itertools.product(np.linspace(-1, 1, each), repeat=inputs))
    return Gaussians(centres, np.full(len(centres), 1.4 / (each - 1)), np.zeros(len(centres)), 1.0)


def shift(network, change):
    """Moves the output at the last input by the shortest step, and returns the move."""
    if isinstance(network, Gaussians):
        cover = network.h @ network.h
        network.w = network.w + change * network.h / max(cover, 1)
        return change * min(cover, 1)
    error, steepness = np.ones(1), 0.0
    for W, slope, x in zip(
        network.W[::-1], network.slopes[::-1], network.signals[-2::-1], strict=True
    ):
        steepness += np.sum((slope * error) ** 2) * (1 + x @ x)
        error = W.T @ (slope * error)
    network.rate = change / steepness
    network.step(np.ones(1))
    return change


class Restraint:
    def __init__(self):
        self.boldness = self.haste = self.side = 1.0
        self.strikes = self.last_peak = self.lately_asked = self.won_back = self.noise = 0.0
        self.patience = np.inf
        self.begin(0.0, 0.0)

    def begin(self, aim, y):
        self.aims, self.ys = [aim], [y]
        self.peak = self.duration = self.age = self.waited = 0

    @property
    def integral(self):
        return INTEGRAL * self.boldness * self.haste

    def judge(self, reach):
        integral = INTEGRAL * self.haste * self.duration
        effort = self.peak * reach * self.boldness * (FEEDBACK + integral / 2)
        moved, asked = np.ptp(self.ys), np.ptp(self.aims)
        self.lately_asked = max(asked, 0.8 * self.lately_asked)
        own = (
            max(effort, self.peak) > 0.05
            and (self.peak > 3 * self.noise or effort > 1)
            and self.peak > min(0.7 * self.last_peak, 1)
            and self.duration >= self.age / 2
            and moved > min(8 * asked, 1.25 * self.lately_asked + self.peak / 2)
        )
        self.noise += (self.age < 7) * (min(self.peak, 0.125) - self.noise) / 64
        self.strikes = max(self.strikes + (1 if own else -0.5), 0)
        if self.strikes <= 2:
            return False
        blamed = "haste" if integral > FEEDBACK else "boldness"
        setattr(self, blamed, max(getattr(self, blamed) / 2, 2**-12))
        self.least = 4 * self.age + 16
        self.patience = np.clip(
            4 * self.patience if self.won_back else 0, self.least, 64 * self.least
        )
        self.strikes, self.won_back = 1, False
        return blamed == "boldness"

    def watch(self, aim, y, reach, moving):
        self.aims.append(aim)
        self.ys.append(y)
        backed_off = False
        if self.side * (y - aim) > 0.3 * self.peak:
            backed_off = self.judge(reach)
            self.side, self.last_peak = -self.side, self.peak
            self.begin(aim, y)
        size = self.side * (aim - y)
        self.peak = max(self.peak, size) if size > 0.3 * self.peak else 0.995 * self.peak
        self.age += 1
        self.duration += size > 0.3 * self.peak
        self.waited += size > max(0.3 * self.peak, 0.05 if moving else 0.005)
        if self.waited > self.patience:
            stalled = size > 0.75 * self.peak
            slowest = "haste" if self.haste < self.boldness else "boldness"
            for name in ("haste", "boldness") if stalled else (slowest,):
                setattr(self, name, min((2 if stalled else 1.25) * getattr(self, name), 1))
            self.patience = max(self.patience / 2, self.least) if stalled else self.patience
            self.won_back, self.waited = True, 0
        return backed_off


class Online:
    def __init__(self, slope, pole, rate):
        self.slope, self.pole, self.rate, self.reach = slope, pole, rate, 1 / slope
        self.restraint, self.y = Restraint(), None
        self.u = self.offset = self.excess = self.motion = 0.0

    def step(self, r, y):
        r, y = np.clip([r, y], -3, 3)
        if self.y is None:
            self.y = self.aim = y
        backed_off = self.restraint.watch(self.aim, y, self.reach, self.motion > 1e-4)
        e, dy, learns = self.aim - y, y - self.y, self.motion > 1e-4
        sane = max(abs(r), abs(y)) < 3
        move = (1 - self.pole) * (r - self.aim)
        self.aim, self.y, self.motion = self.aim + move, y, sane * max(0.8 * self.motion, abs(move))
        if self.excess * e < 0 and self.motion < 0.01:
            self.offset -= self.excess
        asked = self.asked(y, dy, e, move, learns and sane, backed_off)
        self.u = np.clip(self.offset + asked, -1, 1)
        self.excess = self.offset + asked - self.u
        return self.u


class NetworkControl(Online):
    def __init__(self, teacher, network, model, *settings):
        super().__init__(*settings)
        self.teacher, self.network, self.model = teacher, network, model
        self.past, self.move, self.output, self.lessons = [0, 0, 0], 0.0, 0.0, 0

    def identify(self, dy):
        forward = self.teacher == "forward"
        cause, effect, prior = (self.u, dy, self.slope) if forward else (dy, self.u, 1 / self.slope)
        slope = prior + self.model.jacobian([cause, *self.past])[0, 0]
        miss = effect - prior * cause - self.model.forward([cause, *self.past])[0]
        shift(self.model, np.clip(miss, -1, 1) / 2)
        reach = 1 / max(slope, prior / 16) if forward else slope
        self.reach += (np.clip(reach, 1 / (16 * self.slope), 16 / self.slope) - self.reach) / 4

    def asked(self, y, dy, e, move, learns, backed_off):
        boldness, haste = self.restraint.boldness, self.restraint.haste
        if learns and self.teacher != "slope":
            self.identify(dy)
        self.past = [y, dy, self.u * (self.teacher == "forward")]
        if self.excess * e <= 0:
            if learns:
                lack = np.clip(self.offset + boldness * self.reach * e, -2, 2)
                self.offset -= shift(self.network, self.rate * boldness * haste * lack)
            self.offset += self.restraint.integral * self.reach * e
        rbf = isinstance(self.network, Gaussians)
        self.lessons += learns
        leaks = learns and self.lessons % 16 == 0 and haste < 1
        for share in backed_off / 2, leaks * min(4 * self.rate * boldness * haste * abs(e), 0.25):
            self.offset += share * self.output
            for values in [self.network.w] if rbf else [self.network.W[-1], self.network.b[-1]]:
                values *= 1 - share
        z, self.move = [self.aim, move / (abs(move) + 0.05), move, self.move], move
        self.output = self.network.forward(z[:2] if rbf else z)[0]
        return self.output + FEEDBACK * boldness * self.reach * (e + move)


class SelfTuning(Online):
    def __init__(self, units, *settings):
        super().__init__(*settings)
        self.basis, self.w, self.v = grid(1, units), np.zeros(units), np.zeros(units)
        self.drift = self.doubt = self.base = self.mean_u = self.activity = 0.0

    def asked(self, y, dy, e, move, learns, backed_off):
        boldness, gain = self.restraint.boldness, 1 / self.reach
        share, departure = INTEGRAL * self.restraint.haste, self.u - self.mean_u
        miss = dy - self.drift - gain * (self.u - self.base)
        change = (self.excess * e <= 0) * self.restraint.integral * e / gain
        self.offset += change - backed_off * boldness * self.drift / gain
        if learns or (abs(e) > 0.1 and max(abs(y), abs(y - dy)) < 2.97):
            self.activity += (departure**2 - self.activity) / 32
            self.doubt += (miss**2 - self.doubt) / 32
            if 16 * self.doubt < gain**2 * self.activity and not self.excess:
                boldness = self.restraint.boldness = min(1.01 * boldness, 1)
            trust = min(4 * self.restraint.haste, 1)
            more = trust * self.rate * miss * departure / (departure**2 + self.activity + 1e-3)
            more *= abs(gain * departure) > 3 * self.restraint.noise
            more, unit = np.clip(more, -gain / 4, gain / 4), self.h / (self.h @ self.h)
            self.w += unit * (share * miss - more * (self.mean_u - self.base))
            kept = 1 - (1 - trust) / 16
            self.w = kept * self.w.clip(-16, 16)
            self.v = kept * np.clip(self.v + unit * more / self.slope, 1 / 32 - 1, 255)
        elif abs(e) <= 0.1:
            self.base = np.clip(self.base + change, -3, 3)
        self.offset = np.clip(self.offset, self.base - 2, self.base + 2)
        self.mean_u += share * departure
        self.basis.forward([np.clip(y, -1, 1)])
        self.h = self.basis.h / self.basis.h.sum()
        self.drift, self.reach = self.w @ self.h, 1 / (self.slope * (1 + self.v @ self.h))
        return boldness * (move + FEEDBACK * e - self.drift) * self.reach


class Lyapunov:
    """It takes every derivative."""

    def __init__(self, dt, gain, bandwidth, sliding):
        self.dt, self.gain, self.omega, self.sliding = dt, gain, bandwidth, sliding
        self.basis, self.offset, self.excess = grid(2, 4), 0.0, 0.0

    def step(self, r, y):
        omega, layer, bound, basis = self.omega, 0.1 * self.omega, 2 * abs(self.gain), self.basis
        e = np.subtract(r[:2], y)
        surface = e[1] + omega * e[0]
        basis.forward(np.clip([r[0], 2 * r[1] / omega], -1, 1))
        if self.excess * surface <= 0:
            change = -self.dt * omega**2 / 4 * np.clip(surface, -16 * layer, 16 * layer)
            self.offset = np.clip(self.offset + change, -bound, bound)
            if (r[1] or abs(surface) > layer) and np.abs([r[0], 2 * r[1] / omega, e[0]]).max() < 3:
                shift(basis, change)
                basis.w = basis.w.clip(-bound, bound)
        demand = r[2] - self.offset - basis.w @ basis.h + omega**2 * e[0] + 2 * omega * e[1]
        wanted = (demand + self.sliding * omega * np.clip(surface, -layer, layer)) / self.gain
        self.excess = self.gain * (wanted - np.clip(wanted, -1, 1))
        return np.clip(wanted, -1, 1)


class FeedbackError:
    """Around a default `pid.Loop` with dt = 1, for a smooth motion that keeps its range."""

    def __init__(self, loop, rate, units):
        self.loop, self.rate, self.basis = loop, rate, grid(1, units)
        self.weights, self.lagged, self.scales = (
            np.zeros(units + 3),
            np.zeros(units + 3),
            np.zeros(3),
        )
        self.centre, self.level, self.heading, self.boldness, self.promptness = 0, 0, 1, 1, 1
        self.r_rate = self.pause = 0.0
        self.rs, self.rows, self.reversals, self.stage = [], [], 0, "ranging"

    def step(self, r, y):
        self.rs.append(r)
        if len(self.rs) == 1:
            self.farthest = r
        speed = r - self.rs[-2] if len(self.rs) > 2 else 0
        acceleration = speed - (self.rs[-2] - self.rs[-3]) if len(self.rs) > 3 else 0
        x, v, a = np.clip(
            self.scales * [r - self.centre, speed, acceleration], [-1, -2, -2], [1, 2, 2]
        )
        self.basis.forward([x])
        inputs = np.r_[v, np.clip(16 * v, -1, 1), a, self.basis.h]
        learnt = self.weights @ inputs
        u = self.loop.step(r, y, feedforward=learnt)
        self.r_rate = (self.loop.filter_time * self.r_rate + speed) / (self.loop.filter_time + 1)
        if speed:
            feedback = u - learnt + self.loop.gains[2] * self.r_rate
            efforts = feedback - self.level, self.loop.integral - self.level
            free = self.loop.excess == 0
            self.rows.append([r, speed, acceleration, r - y, v, *efforts, *(free * self.lagged)])
            self.lagged = self.lagged + self.promptness * (inputs - self.lagged)
            self.count_reversal(r)
        return u

    def count_reversal(self, r):
        retreat = self.heading * (self.farthest - r)
        reverses = retreat > np.ptp([row[0] for row in self.rows]) / 2
        self.farthest = r if retreat < 0 or reverses else self.farthest
        if reverses:
            self.heading, self.reversals = -self.heading, self.reversals + 1
            if self.reversals >= 4 and len(self.rows) >= 32:
                self.end_lap(np.array(self.rows))
                self.rows, self.reversals = [], 0

    def end_lap(self, rows):
        (r, speed, acceleration, e, v, feedback, integral), f = rows.T[:7], rows[:, 7:]
        self.level += integral.mean()
        if self.stage == "ranging":
            self.centre, self.stage = (r.min() + r.max()) / 2, "measuring"
            self.scales = 1 / np.array([np.ptp(r) / 2, abs(speed).max(), abs(acceleration).max()])
            self.weights, self.promptness = 0 * self.weights, 1
            return
        if self.stage == "measuring" and self.pause > 0:
            self.pause -= 1
            return
        cost = abs(e).sum() / abs(v).sum()
        if self.stage == "measuring":
            self.promptness = 1 / (1 + np.clip(e @ v / (v @ v) * self.scales[1], 0, len(r)))
            self.baseline, self.credit, self.best = cost, 0.125, np.inf
            self.bound, self.stage = (
                4 * min(abs(feedback).max(), self.loop.high - self.loop.low),
                "learning",
            )
        self.credit = min(self.credit + 1 - cost / self.baseline, 2)
        if self.credit < 0:
            self.weights, self.promptness, self.stage = 0 * self.weights, 1, "ranging"
            self.boldness = max(self.boldness / 4, 1 / 64)
            self.pause = 1 / self.boldness - 4
        elif cost > 1.1 * self.best:
            self.weights, self.best = self.best_weights, np.inf
            self.boldness = max(self.boldness / 2, 1 / 64)
        else:
            if cost < self.best:
                self.boldness = min(1.5 * self.boldness, 1) if self.best < np.inf else self.boldness
                self.best, self.best_weights = cost, self.weights
            normal = f.T @ f + len(r) / 1024 * np.eye(f.shape[1])
            fit = np.linalg.solve(normal, f.T @ (feedback - integral.mean()))
            self.weights = np.clip(
                self.weights + self.rate * self.boldness * fit, -self.bound, self.bound
            )
