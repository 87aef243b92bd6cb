"""The supervisor, from the rules in docs/laws/neural-pid.md. Times are in nominal samples."""

import math
from dataclasses import dataclass

import numpy as np

from .pid import Loop


@dataclass
class Swing:
    """A swing of the error, or with `quiet` a spell of rest."""

    side: float = 1.0
    quiet: bool = True
    step: float = 0.0
    first: bool = False
    trough: float = 0.0
    peak: float = 0.0
    age: float = 0.0
    top: float = 0.0
    width: float = 0.0
    shift: float = 0.0
    travel: float = 0.0
    denied: float = 0.0
    rebound: float = math.inf
    # Known at its end.
    height: float = 0.0
    stepped: bool = False
    reversed: bool = False
    clear: bool = False
    free: bool = False
    regular: bool = False
    followed: bool = False
    lesson: float = 0.0

    @property
    def lingered(self):
        return self.step > 0 and self.width > 3.499 * self.top


def grown(value, by, goal):
    return min(max(goal, value), value * by)


class SupervisedPID(Loop):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.factors = np.ones(3)
        self.scale = self.reset = 1.0
        self.home = self.sound = (1.0, 1.0)
        self.swing, self.last, self.earlier = None, Swing(), Swing()
        self.band = self.offset = self.evidence = self.peak_at_cut = self.scale_at_cut = 0.0
        self.longest, self.limits_met, self.stirred = math.inf, set(), False
        self.tolerated = 0.0
        self.end_unrest()

    def end_unrest(self):
        self.record, self.records, self.since_cut, self.may_probe = 0.0, 0, 4, True

    def give_back(self, by):
        self.scale = grown(self.scale, by, self.home[0])
        self.reset = grown(self.reset, by, self.home[1])

    @property
    def calm(self):
        return self.evidence > -3

    def slammed(self, swing):
        if len(self.limits_met) < 2 or swing.height < 2 * swing.travel:
            return False
        self.limits_met.clear()
        long = self.last.reversed and min(self.last.age, swing.age) > 6.5
        self.records += 6 if long else 3
        return True

    def cut(self, swing, decay, length, proven):
        kp, ki, _ = np.abs(self.gains)
        cut = np.clip(1 / (1 + decay**2), 0.4, 0.5 if proven else 1)
        share = kp**2 / (kp**2 + (ki * self.dt * length / 3.14) ** 2)
        reset = max(self.reset * cut / (1 - share * (1 - cut)), 1 / 16)
        self.scale_at_cut = self.scale
        self.scale, self.reset = max(self.scale * cut * self.reset / reset, 1 / 32), reset
        self.may_probe = proven
        if proven:
            self.home, self.tolerated = (self.scale, self.reset), 0.0
        self.record = self.peak_at_cut = swing.height
        self.records, self.since_cut, self.evidence = 3 * (self.records >= 6), 0, 0.0
        self.longest, swing.lesson = 32 * length + 0.5, -1.5

    def check_oscillation(self, swing):
        last, earlier, height = self.last, self.earlier, swing.height
        third = last.reversed and earlier.reversed
        decay = height / earlier.height if third else (height / max(last.height, 1e-99)) ** 2
        if last.reversed and decay > 0.25:
            mismatch = min(abs(swing.age - last.age), abs(swing.age - third * earlier.age))
            rounded = swing.age < 2.5 * swing.top + 11.75
            swing.regular = swing.reversed and rounded and mismatch < 0.2 * swing.age + 1.11
            if swing.regular:
                samples = swing.age / 2 if swing.width < 4.5 else swing.age
                self.evidence = min(self.evidence + min(samples / 15.99, 1), 1)
            elif third and not swing.stepped:
                self.evidence = max(self.evidence - 2, -4)

        self.since_cut += 1
        self.may_probe |= self.since_cut > 128
        lasting = min(height, last.height)
        grew = self.since_cut > 2 and swing.reversed and lasting > 1.501 * self.record
        if grew:
            self.records, self.record = self.records + 1, lasting
        if self.since_cut <= 2:
            self.record = max(self.record, height)
        if not swing.reversed:
            return False

        self.slammed(swing)
        if swing.regular and self.may_probe and max(height, last.height) < 0.3 * self.record:
            self.home = self.scale, self.reset
        known = height < self.tolerated
        oscillates = swing.regular and height > 5 * self.band and self.evidence >= 1
        oscillates &= height > 2 * swing.travel
        proven = self.records >= 6 or (oscillates and grew and not known and not self.may_probe)
        proven &= self.since_cut >= 2
        due = oscillates and self.since_cut >= 4
        if not (proven or due):
            return False
        self.doubts = 0.8 < decay < 1.2
        probed = self.scale * self.reset < 0.7 * math.prod(self.home)
        if proven or (self.may_probe and not (decay > 0.8 and (probed or known))):
            self.cut(swing, decay, swing.age, proven)
        else:
            if self.doubts and height < 1.501 * self.peak_at_cut:
                self.tolerated = 1.501 * height
            self.may_probe, self.peak_at_cut = False, 0.0
            self.give_back(1.3)
        return True

    def check_response(self, swing):
        height = swing.height
        held = swing.clear and swing.travel < height / 5
        overshoot = np.clip((-swing.trough - 0.7 * self.band) / height, -0.3, 0.3)
        overshoot = 0.3 if swing.reversed else overshoot
        damped = 1.15 - overshoot / 2
        load = held and swing.free and self.calm and not self.last.reversed
        load &= height > 0.3 * self.last.height and swing.age > 6.5
        load &= swing.top < 0.901 * swing.width
        load &= not swing.stepped or swing.age > 1.501 * swing.width
        length = 0.667 * swing.width if self.calm else swing.age

        by, reset_by, goal = 1, 1, 1
        if swing.width > self.longest:
            by = reset_by = 4
        elif swing.step:
            from_rest = (
                self.evidence == 0 or max(self.last.height, self.earlier.height) < height / 8
            )
            if not (held and from_rest and abs(height / swing.step - 1) < 0.25 and swing.top > 1.5):
                return
            if self.gains[1] if swing.lingered else not swing.first:
                sluggish = 2.101 - 0.2 * (1 - self.b) * (self.scale > 1)
                by = np.clip((swing.width / swing.top / sluggish) ** 2, 1, 2)
            reset_by = damped
            if self.reset > 0.9:
                swing.followed, goal = not (swing.lingered or swing.stepped or swing.first), 6
        elif load:
            swing.lesson = min(1 - overshoot / 0.12, 1)
            by = reset_by = damped
        elif (
            swing.clear and not swing.regular and swing.width > 15.99 and 32 * length > self.longest
        ):
            by, reset_by = 1.15, 1 if swing.reversed else 1.15
        if not swing.free:
            return

        if self.scale < self.scale_at_cut < 1.501 * self.scale and self.calm and not swing.step:
            by = 1 + (by - 1) / 4
        self.scale, self.reset = grown(self.scale, by, goal), grown(self.reset, reset_by, 1)
        self.home = max(self.home[0], self.scale), max(self.home[1], self.reset)
        if swing.followed or swing.lesson:
            self.sound = self.scale, self.reset
        if min(self.scale, self.reset) >= 1:
            self.longest = math.inf

    def judge_swing(self, swing):
        kp, ki, _ = np.abs(self.gains)
        swing.clear = swing.height > 3 * self.band
        swing.free = swing.denied <= swing.height * (kp + ki * self.dt * swing.width) / 4
        if swing.step or not self.check_oscillation(swing):
            self.check_response(swing)
        if swing.step:
            self.end_unrest()
            self.evidence *= not swing.clear
        if swing.age >= 6.5 or (swing.regular and self.evidence >= 1):
            self.band *= 0.9
        self.band = max(self.band, swing.height / 32)
        if swing.age < 6.5 and not swing.regular and not swing.step:
            self.band += swing.height / 5
        if swing.step or not swing.reversed:
            self.limits_met.clear()

    def judge_spell(self, spell):
        self.evidence = min(self.evidence + 2, 0)
        if spell.height < self.record / 4:
            self.home = self.scale, self.reset
            self.end_unrest()
        if not self.slammed(spell):
            self.sound = self.scale, self.reset
        elif self.records >= 6:
            self.cut(spell, 1, 1, proven=True)
        self.give_back(1.002)
        self.limits_met.clear()
        self.band = min(0.9 * self.band, spell.peak - spell.trough)

    def judge(self, swing, jump):
        swing.height = max(swing.peak, -swing.trough)
        if swing.height < self.last.height / 1e4:
            self.scale, self.reset = max(self.scale, self.sound[0]), max(self.reset, self.sound[1])
        if max(swing.height, self.last.height) < 0.6 * self.peak_at_cut:
            self.home = min(max(self.scale, 1), self.home[0]), self.home[1]
            self.may_probe, self.peak_at_cut = True, 0.0
        if not swing.quiet:
            self.judge_swing(swing)
        elif swing.age > 127.5:
            self.judge_spell(swing)
        outweighed = jump > 1.501 * max(swing.height, self.last.height)
        if swing.stepped and outweighed and not self.may_probe and self.doubts:
            self.give_back(4)
            self.peak_at_cut = 0.0
        self.last, self.earlier = swing, self.last
        self.tolerated *= 0.999
        self.band = max(self.band, 16 * 2.0**-52 * abs(self.r) + 1e-100)

    def learn(self, swing, e):
        """A neural law changes its weights here, when a swing has been judged."""

    def look_up(self, e):
        """A neural law sets `factors` here."""

    def without_offset(self, e, dy, samples):
        kp, ki, _ = np.abs(self.gains)
        if ki == 0:
            stepping = self.swing is not None and self.swing.step
            self.offset += 0 if stepping else (e - self.offset) / 256
        else:
            weight = max(self.b, 0.25)
            self.offset += self.stirred * (1 - self.b) / weight * dy
            self.offset *= weight * kp / (weight * kp + ki * self.dt * samples)
        return e - self.offset

    def note_limits(self, swing):
        swing.denied += abs(self.excess)
        self.limits_met |= {self.u} & {self.low, self.high} if self.excess else set()
        if swing.side * self.e < min(swing.peak / 2, swing.peak - 3 * self.band):
            swing.rebound = 0.8 * swing.peak

    def turn(self, e, dr):
        """Ends the swing in progress, if this sample does, and begins the next."""
        swing = self.swing
        along = swing.side * e
        swing.stepped = abs(dr) > max(swing.peak / 2, self.band)
        if not swing.stepped:
            swing.shift += dr
            swing.travel = max(swing.travel, abs(swing.shift))
        crossed = -along > max(0.3 * swing.peak, self.band)
        crossed |= along > swing.rebound
        if swing.quiet:
            over = along > self.band or swing.age > 127.5
        else:
            over = swing.age > 2.25 + 2.5 * swing.width or swing.width > self.longest
        if swing.stepped or crossed or over or swing.lingered:
            swing.reversed = crossed and not (swing.stepped or swing.quiet)
            self.judge(swing, abs(dr))
            self.learn(swing, e)
            self.stirred &= swing.reversed
            self.begin(e, abs(dr) * swing.stepped)

    def begin(self, e, step, first=False):
        quiet = abs(e) <= self.band
        self.swing = Swing(-1 if e < 0 else 1, quiet, step * (not quiet), first, abs(e))
        self.stirred |= self.swing.step > 0

    def extend(self, e, samples):
        swing = self.swing
        along = swing.side * e
        swing.peak, swing.trough = max(swing.peak, along), min(swing.trough, along)
        swing.top += samples * (along > 0.8 * swing.peak)
        swing.width += samples * (along > max(0.3 * swing.peak, self.band))
        swing.age += samples

    def step(self, r, y, dt=None):
        e, dr, dy = self.sense(r, y)
        samples = 1.0 if dt is None else min(dt / self.dt, 10)
        swinging = self.without_offset(e, dy, samples)
        if self.swing is None:
            self.begin(swinging, abs(swinging), first=True)
        else:
            if self.excess or self.swing.denied:
                self.note_limits(self.swing)
            self.turn(swinging, dr)
        self.look_up(e)
        self.extend(swinging, samples)
        factors = self.scale * np.array([1, self.reset, 1]) * self.factors
        self.gains = self.start * np.clip(factors, 1 / 512, 8)
        return self.act(e, dr, dy, dt)
