"""AdaptivePID from the equations of docs/laws/adaptive-pid.md, for signals of ordinary size."""

from dataclasses import dataclass

import numpy as np

from .pid import Loop

MODELS, MEMORY = 32, 40
CLOSE, ROUGH = 0.02, 0.1


@dataclass
class Model:
    a: float
    b: float
    delay: float

    @property
    def strength(self):
        return 0.3 * self.a + 0.48 * self.b / self.delay

    def damped_ki(self, kp):
        return 0.7 * (self.a + kp) ** 2 / max(self.b, 1e-100)


class Window:
    """The filtered signals of one tick length, and their fading products."""

    def __init__(self, interval, blind):
        self.interval = self.spacing = interval
        self.blind = blind
        self.empty()

    def empty(self):
        self.lags = np.zeros((3, 3))  # stage, then y, u, r
        self.inputs = np.zeros(MODELS)
        self.products = np.zeros((2 + MODELS, 2 + MODELS))  # of p, q, U_0, U_1, ...
        self.setpoint = np.zeros((2, 2))
        self.length = self.envelope = self.ee = self.turns = self.setpoint_turns = 0
        self.misfit = 1

    def tick(self, differences, elapsed):
        """Whether the tick counted."""
        self.spacing += (elapsed - self.spacing) / 12
        (before, _, setpoint_before), signal = self.lags[2], differences
        for stage in self.lags:
            stage += 0.2 * (signal - stage)
            signal = stage
        y, u, r = self.lags[2]
        self.inputs = np.r_[u, self.inputs[:-1]]
        if self.blind:
            self.blind -= 1
            return False

        keep = 1 - 1 / (12 if self.misfit > 0.2 else MEMORY)
        p, q = (y + before) / 2, y - before
        z, w = np.r_[p, q, self.inputs], [r, np.diff(self.lags[:, 2], 2)[0]]
        self.products = keep * self.products + np.outer(z, z)
        self.setpoint = keep * self.setpoint + np.outer(w, w)
        self.length = keep * self.length + 1
        qq = self.products[1, 1]
        self.envelope += (p * p + (q * q * self.pp / qq if qq else 0) - self.envelope) / 4
        self.ee = keep * self.ee + (r - y) ** 2
        self.turns += y * before < 0
        self.setpoint_turns += r * setpoint_before < 0
        return True

    @property
    def pp(self):
        return self.products[0, 0]

    @property
    def driven(self):
        return self.setpoint[0, 0] > 0.2 * self.pp

    @property
    def varied(self):
        return self.setpoint[0, 1] ** 2 < 0.7 * self.setpoint[0, 0] * self.setpoint[1, 1]

    def lagging(self, delay):
        return 4 * self.ee > min((delay / self.spacing) ** 2 * self.products[1, 1], self.pp)

    def fit(self):
        """a, b, the misfit and the score of each model."""
        gram, cross = self.products[:2, :2] * [[1, 1], [1, 1.00001]], self.products[:2, 2:]
        a, b = solution = np.linalg.solve(gram, cross)
        total = np.maximum(self.products.diagonal()[2:], 1e-200)
        misfit = np.clip(1 - (solution * cross).sum(axis=0) / total, 0, 1)
        stable = (b > 0) & (a > -0.05 * b)
        return a, b, misfit, np.where(stable, misfit, 1)

    def winner(self, a, b, misfit, score, dt):
        """The winning model, and the score of its best rival."""
        j = np.arange(MODELS)
        best = between = np.argmin((score + 0.002) * (1 + j / MODELS))
        if 0 < best < MODELS - 1:
            left, middle, right = misfit[best - 1 : best + 2]
            curvature = max(left - 2 * middle + right, 0) + 0.001
            between = best + np.clip((left - right) / (2 * curvature), -0.5, 0.5)
        a, b = (max(np.interp(between, j, values), 0) for values in (a, b))
        delay = max((between - 0.5) * self.spacing + 1.5 * dt, self.spacing)
        rivals = (score if self.driven else misfit)[abs(j - best) > 4]
        b = max(b * self.spacing, a * dt / 2, 1e-100)
        return Model(a, b - (a * dt / 2) ** 2 / b, delay), rivals.min()


class AdaptivePID(Loop):
    def __init__(self, kp, ki=0.0, kd=0.0, dt=1.0, delay=None, **options):
        super().__init__(kp, ki, kd, dt, **options)
        self.sign, self.first = -1 if kp + ki + kd < 0 else 1, abs(self.start)
        guess = max(2 * kd / kp if kp else 0, kp / ki / 6 if ki else 0, 4.5 * dt)
        self.scale = self.anchor = guess if delay is None else delay
        self.search, self.fruitless = 5 if delay is None else 2, 0
        self.window = Window(self.interval(), blind=0)
        self.signals, self.means, self.samples, self.ticks = np.zeros(3), np.zeros(3), [], 0
        self.last_u = self.model = None
        self.doubt, self.last_winner, self.last_clear = 2, None, False
        self.swings, self.free_swings, self.left = 0, 4, 0
        self.level = self.tolerated = self.suspicion = 0
        self.clipped = False
        self.ceiling, self.taught, self.shaking, self.last_move = np.full(3, np.inf), 0, 0, 0
        self.slams = self.last_excess = self.worst_misfit = 0
        self.lessons = self.cuts = self.undone = self.retreats = 0

    def interval(self):
        return self.dt * round(max(self.scale / (4.5 * self.dt), 1))

    def step(self, r, y, dt=None):
        first = self.r is None
        e, dr, dy = self.sense(r, y)
        du = 0 if first else self.u - self.last_u
        self.last_u = self.u
        self.saturated = du == 0 and self.excess != 0
        if self.saturated:
            self.free_swings = 0
        if self.u in (self.low, self.high) and 0 < abs(self.excess) < 4 * (self.high - self.low):
            self.slams += self.excess * self.last_excess < 0
            self.last_excess = self.excess
        self.signals = self.signals + np.array([dy, self.sign * du, e if first else dr])
        self.observe(self.dt if dt is None or dt > 10 * self.dt else dt)
        return self.act(e, dr, dy, dt)

    def observe(self, dt):
        self.samples.append((self.signals, dt))
        values, times = zip(*self.samples, strict=True)
        if sum(times) + dt / 2 < self.window.interval:
            return
        y, _, r = self.signals - self.means
        usual = 4 * (r * r + self.window.setpoint[0, 0]) + self.taught / 4
        violent = -y * self.last_move > 4 * usual or y * y > 100 * usual
        fast = (self.taught > 0 and y * y > usual) * (8 if violent else 1)
        self.last_move = y
        self.shaking += (fast - self.shaking) / 32
        means = np.average(values, axis=0, weights=times)
        self.ticks += self.window.tick(means - self.means, sum(times))
        self.means, self.samples = means, []
        if self.ticks == 4:
            self.ticks = 0
            self.contest()

    def contest(self):
        window = self.window
        if window.envelope < 1e-10 * window.pp:
            window.empty()
        fresh = window.envelope * MEMORY > 0.15 * window.pp
        if fresh:
            fits = window.fit()
            window.misfit = fits[3].min()
        self.count_swings(fresh)
        if self.left:
            self.review()
        slams = self.slams > 6.01
        self.slams *= 0 if slams else 0.75
        if slams or self.shaking > 0.6:
            kept = abs(self.gains) / [1, 1, 2 if slams else 1]
            self.apply(np.clip(kept, self.first / [32, 1024, 32], self.first))
            self.ceiling = self.first.copy()
            self.retreats += 1
        self.ceiling *= 1.001
        fitted = fresh and window.misfit < ROUGH
        if fitted:
            self.follow(*window.winner(*fits, self.dt))
        else:
            self.last_clear = False

        if self.search and window.driven and window.varied:
            self.fruitless += 1
            if self.fruitless > 30:
                self.scale = self.anchor = self.anchor * self.search
                self.search = 1 / self.search
                self.fruitless = 0
        off = not 1 / 1.45 <= self.scale / (4.5 * window.interval) <= 1.45
        if off and not fitted and not self.left and self.interval() != window.interval:
            self.window = Window(self.interval(), blind=MODELS)

    @property
    def clipping(self):
        return self.free_swings < 4

    @property
    def too_mild(self):
        own = self.clipping or self.window.pp > 16 * self.level or self.worst_misfit < CLOSE
        return self.left == 1 and own

    def count_swings(self, fresh):
        window = self.window
        turns, ordered = window.turns, window.setpoint_turns * window.driven
        window.turns = window.setpoint_turns = 0
        self.free_swings += turns
        self.left = self.left and max(self.left - turns, 1)
        fits = fresh and window.misfit < (ROUGH if self.clipping else CLOSE) and window.length > 20
        self.swings = max(self.swings + turns - ordered, -1) if fits else 0
        self.tolerated = min(0.9995 * self.tolerated, 1e4 * window.pp)
        self.suspicion *= 0.9995

    def review(self):
        window, innocent = self.window, self.suspicion < 0.5
        if window.misfit <= ROUGH:
            self.peak = max(self.peak, window.envelope)
        self.worst_misfit = max(self.worst_misfit, window.misfit)
        refuted = not self.clipped and window.misfit > ROUGH
        if window.driven and not self.clipped:
            undo = True
        elif refuted or (self.left == 1 and not self.too_mild):
            undo, self.suspicion, self.tolerated = True, 0, 4 * self.level
        elif window.envelope < 0.15 * self.peak:
            undo, self.suspicion = innocent and window.misfit > CLOSE / 2, 1
        else:
            return
        self.left = self.swings = 0
        if undo:
            gains, self.model, self.scale, self.anchor = self.before_cut
            self.apply(gains)
            self.ceiling[:] = np.inf
            self.undone += 1

    def follow(self, model, rival):
        window, last = self.window, self.last_winner
        clear = rival > 3 * window.misfit + 0.01
        excited = window.varied if window.driven else self.left
        ripe = window.length > 20 and window.envelope * MEMORY < 8 * window.pp
        trusted = clear and self.last_clear and excited and ripe and window.lagging(model.delay)
        self.last_winner, self.last_clear = model, clear
        if trusted and window.misfit < CLOSE:
            self.anchor += (model.delay - self.anchor) / 4
            self.scale += (model.delay - self.scale) / 4
            self.search = 0
        elif trusted:
            self.scale += (2 * self.anchor - self.scale) / 4
        if (
            trusted
            and window.misfit < CLOSE
            and abs(last.strength / model.strength - 1) < 0.1
            and abs(last.delay / model.delay - 1) < 0.1
            and (model.delay > 2 * window.spacing or window.interval == self.dt)
            and not self.saturated
        ):
            self.learn(model)
        elif self.too_mild:
            self.cut(model)
        elif (
            not self.left
            and not window.driven
            and self.swings >= 2
            and (window.pp > self.tolerated or (self.clipping and not self.clipped))
            and (self.clipping or any(abs(self.gains) > 1.5 * self.tuning(model)))
        ):
            self.before_cut = abs(self.gains), self.model, self.scale, self.anchor
            self.cut(model)

    def learn(self, model):
        now, target = abs(self.gains), np.minimum(self.tuning(model), self.ceiling)
        if self.swings < 2 or self.window.envelope * MEMORY <= self.window.pp / 2:
            target = np.maximum(target, np.minimum(now, self.first))
        else:
            self.ceiling = np.where(
                now > 1.5 * target, np.maximum(target, self.first), self.ceiling
            )
        self.taught = max(self.window.setpoint[0, 0], 0.94 * self.taught)
        self.apply(now * (1 + 0.5 * (target - now) / np.maximum(target + now, 1e-100)))
        self.doubt *= 0.94
        self.model = model
        self.left = 0 if self.window.driven else self.left
        self.lessons += 1

    def cut(self, model):
        level = max(self.window.pp, self.window.envelope * MEMORY / 2)
        if self.clipping or (self.tolerated > self.level and level > 2 * self.level):
            self.suspicion = 1
        self.level, self.clipped, self.peak = level, self.clipping, self.window.envelope
        gains = np.minimum(0.7 * abs(self.gains), self.tuning(model))
        gains[1] = min(gains[1], model.damped_ki(gains[0]))
        self.apply(
            np.maximum(np.maximum(gains, 0.1 * abs(self.gains)), self.first / [32, 1024, 32])
        )
        self.left, self.worst_misfit = 10, 0
        self.ceiling = np.maximum(abs(self.gains), self.first)
        self.cuts += 1

    def apply(self, magnitudes):
        if self.start[1]:
            self.retune(self.sign * magnitudes)
        self.gains = self.sign * magnitudes

    def tuning(self, model):
        kp0, ki0, kd0 = self.first
        a, delay, v = model.a, model.delay, model.b / model.delay
        lead = min(kd0 / kp0 / delay, 0.5) if kp0 else 0
        f = 1 + lead / 2

        def band(start, slow, fast, fall=32):
            if not start:
                return 0
            shortfall = max(slow / ((1 + self.doubt) * start), 1)
            gain = min(fast, max(start, min(slow, start * shortfall**2)))
            return np.clip(gain, start / fall, start * 32)

        wary = max(delay, 3 * self.dt)
        kp = band(kp0, 0.3 * a + (0.48 + 0.15 * lead) * model.b / wary, 0.35 * a + 0.65 * v * f)
        fast_ki = min((0.65 * a * f + 0.11 * v * (1 + 2 * lead)) / delay, model.damped_ki(kp))
        ki = band(ki0, (0.55 * a + 0.065 * model.b / wary) * f / wary, fast_ki, fall=1024)
        kd = min(kd0 * kp / kp0 if kp0 else kd0, 0.5 * model.b + 0.15 * a * delay)
        return np.array([kp, ki, np.clip(kd, kd0 / 32, kd0 * 32)])
