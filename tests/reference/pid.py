import math

import numpy as np


class Loop:
    """The positional PID. A learner sets `gains` between `sense` and `act`."""

    def __init__(
        self, kp, ki=0.0, kd=0.0, dt=1.0, limits=None, u0=0.0, wrap=None,
        setpoint_weight=1.0, derivative_weight=0.0, derivative_filter=None, rate_limit=None,
    ):  # fmt: skip
        self.start = np.array([kp, ki, kd], float)
        self.gains = self.start.copy()
        self.dt, self.wrap, self.rate_limit = dt, wrap, rate_limit
        self.low, self.high = limits or (-math.inf, math.inf)
        self.b, self.c = setpoint_weight, derivative_weight
        default_filter = kd / (10 * kp) if kp else dt
        self.filter_time = default_filter if derivative_filter is None else derivative_filter
        self.u = self.integral = min(max(u0, self.low), self.high)
        self.r = self.y = None
        self.e = self.rate = self.excess = 0.0

    def wrapped(self, angle):
        return angle - self.wrap * round(angle / self.wrap) if self.wrap else angle

    def sense(self, r, y):
        """e, dr and dy."""
        e = self.wrapped(r - y)
        if self.r is None:
            self.r, self.y = r, y
            self.integral -= (1 - self.b) * self.gains[0] * e
        dr, dy = self.wrapped(r - self.r), self.wrapped(y - self.y)
        self.r, self.y = r, y
        return e, dr, dy

    def retune(self, gains):
        """New gains without a bump."""
        change = np.asarray(gains) - self.gains
        self.integral -= change[0] * self.e + change[2] * self.rate
        self.gains = np.array(gains, float)

    def act(self, e, dr, dy, dt=None, feedforward=0.0):
        kp, ki, kd = self.gains
        elapsed = self.dt if dt is None else dt
        dt = self.dt if elapsed > 10 * self.dt else elapsed
        span = self.filter_time + elapsed
        self.rate = (self.filter_time * self.rate + self.c * dr - dy) / span if span else 0.0
        self.e = e
        self.integral -= kp * (1 - self.b) * dr

        low, high = self.low, self.high
        if self.rate_limit:
            low, high = (
                max(low, self.u - self.rate_limit * dt),
                min(high, self.u + self.rate_limit * dt),
            )
        before = kp * e + self.integral + kd * self.rate + feedforward
        wanted = before + ki * dt * e
        self.integral += min(max(ki * dt * e, min(low - before, 0)), max(high - before, 0))
        self.u = min(max(wanted, low), high)
        self.excess = wanted - self.u
        pull = (self.start[0] + self.start[1]) * e
        if self.excess and pull < 0:
            self.integral = min(self.integral, self.high - kp * e - min(feedforward, 0))
        if self.excess and pull > 0:
            self.integral = max(self.integral, self.low - kp * e - max(feedforward, 0))
        return self.u

    def step(self, r, y, dt=None, feedforward=0.0):
        return self.act(*self.sense(r, y), dt, feedforward)
