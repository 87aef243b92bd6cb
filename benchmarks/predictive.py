"""One step of `Predictive` against CasADi with IPOPT, on the same model, cost and limits.

The model is the stirred-tank reactor's, with 16 hidden units; the horizon is 10, all of it free.
Each side closes the loop on the true reactor, and their closed-loop costs are compared. Only the
solver call is timed for CasADi, and the whole step for ours.
"""

import time
from typing import Any

import casadi
import numpy as np

import nncontrol as nc

from . import harness
from .learnt_plants import CASES

CASE = CASES["stirred-tank reactor"]
HORIZON, HIDDEN, MOVE_WEIGHT, RATE_LIMIT = 10, 16, 0.01, 40.0
SAMPLES = 200
SPEED_TARGET, COST_TARGET = 20, 1.02


class Ipopt:
    """The controller's observer in NumPy, and its optimisation as a warm-started NLP."""

    def __init__(self, ours: Any) -> None:
        self.get, self.seconds = ours._get, 0.0
        self.lags, self.input_lags = self.get("output_lags"), self.get("input_lags")
        z = casadi.SX.sym("z", self.lags + self.input_lags)
        self.model = casadi.Function("F", [z], [self._next(z)])

        plan, aims = casadi.SX.sym("u", HORIZON), casadi.SX.sym("r", HORIZON)
        ys, us = casadi.SX.sym("y", self.lags), casadi.SX.sym("past", self.input_lags)
        disturbance = casadi.SX.sym("d")
        parameters = casadi.vertcat(ys, us, disturbance, aims)
        moves, cost = casadi.diff(casadi.vertcat(us[0], plan)), 0
        for j in range(HORIZON):
            us = casadi.vertcat(plan[j], us)[: self.input_lags]
            ys = casadi.vertcat(self.model(casadi.vertcat(ys, us)) + disturbance, ys)[: self.lags]
            cost += (aims[j] - ys[0]) ** 2 + MOVE_WEIGHT * moves[j] ** 2
        ipopt = {"print_level": 0, "sb": "yes", "tol": 1e-4, "mu_init": 1e-4}
        self.solver = casadi.nlpsol(
            "mpc",
            "ipopt",
            {"x": plan, "p": parameters, "f": cost, "g": moves},
            {"print_time": False, "ipopt": ipopt | {"warm_start_init_point": "yes"}},
        )
        low, high = (self.inward("u", limit) for limit in CASE.limits)
        rate = RATE_LIMIT * CASE.dt / self.get("u_scale.spread")
        self.bounds = {"lbx": low, "ubx": high, "lbg": -rate, "ubg": rate}
        self.reset()

    def _next(self, z: Any) -> Any:
        reach = casadi.DM(self.get("model.reach"))
        inside = casadi.fmin(casadi.fmax(z, -reach), reach)
        first, second = (
            [casadi.DM(self.get(f"net.layers.{i}.{name}")) for name in ("weights", "bias")]
            for i in range(2)
        )
        net = second[0] @ casadi.tanh(first[0] @ inside + first[1]) + second[1]
        bypass, outside = (casadi.DM(self.get(name)) for name in ("bypass", "outside"))
        return net + casadi.dot(bypass, inside) + casadi.dot(outside, z - inside)

    def inward(self, signal: str, value: Any) -> Any:
        return (value - self.get(f"{signal}_scale.centre")) / self.get(f"{signal}_scale.spread")

    def reset(self) -> None:
        self.ys: Any = None
        self.us, self.seconds = np.full(self.input_lags, self.inward("u", CASE.u0)), 0.0
        self.warm = {"x0": np.full(HORIZON, self.us[0])}

    def step(self, r: Any, y: float) -> float:
        y = self.inward("y", y)
        if self.ys is None:
            self.ys = np.full(self.lags, y)
            self.d = y - float(self.model(np.r_[self.ys, self.us]))
        else:
            expected = float(self.model(np.r_[self.ys, self.us])) + self.d
            change = self.get("correction") * (y - expected)
            self.ys, self.d = np.r_[expected, self.ys[:-1]] + change[:-1], self.d + change[-1]
        parameters = np.r_[self.ys, self.us, self.d, self.inward("y", r)]
        start = time.perf_counter()
        found = self.solver(p=parameters, **self.warm, **self.bounds)
        self.seconds += time.perf_counter() - start
        shifted = {name: found[name].full().ravel() for name in ("x", "lam_x", "lam_g")}
        self.warm = {f"{name}0": np.r_[each[1:], each[-1]] for name, each in shifted.items()}
        self.us = np.r_[shifted["x"][0], self.us[:-1]]
        return float(self.get("u_scale.centre") + self.get("u_scale.spread") * self.us[0])


def closed_loop(controller: Any, scales: Any, noise: float) -> tuple[float, list[Any]]:
    """The cost on the true plant, over sines and then steps to the limits; and the samples."""
    steps = nc.signals.random_steps(SAMPLES // 2 + HORIZON, *CASE.swing, 20)
    r = np.r_[CASE.setpoints(SAMPLES // 2), steps]
    plant, last, cost, samples = CASE.plant.start(CASE.dt), CASE.u0, 0.0, []
    for k, error in enumerate(np.random.default_rng(1).normal(0, noise, SAMPLES)):
        samples.append((r[k + 1 : k + 1 + HORIZON], float(plant.y[0] + error)))
        u = controller.step(*samples[-1])
        cost += ((r[k + 1] - plant.step(u)[0]) / scales("y_scale.spread")) ** 2
        cost += MOVE_WEIGHT * ((u - last) / scales("u_scale.spread")) ** 2
        last = u
    return cost, samples


def main() -> None:
    u, y, noise = CASE.log()
    ours = nc.Predictive.from_data(
        u,
        y,
        CASE.dt,
        CASE.limits,
        rate_limit=RATE_LIMIT,
        horizon=HORIZON,
        moves=HORIZON,
        move_weight=MOVE_WEIGHT,
        u0=CASE.u0,
        preview=True,
        delay=1,
        hidden=HIDDEN,
    )
    peer = Ipopt(ours)
    our_cost, samples = closed_loop(ours.copy(), ours._get, noise)
    ratio = our_cost / closed_loop(peer, ours._get, noise)[0]
    verdict = "met" if ratio <= COST_TARGET else "MISSED"
    print(f"closed-loop cost, ours over IPOPT's: {ratio:.4f}  target {COST_TARGET} {verdict}")

    def ipopt() -> float:
        peer.reset()
        closed_loop(peer, ours._get, noise)
        return peer.seconds / SAMPLES * 1e9

    times = harness.best_times(
        {"ours": harness.replay("c.step(r, y)", samples, ours.copy), "CasADi + IPOPT": ipopt}, 3
    )
    harness.heading("Predictive control")
    harness.report_against_best("Predictive.step, horizon 10, 16 units", times, SPEED_TARGET)
    print(harness.latencies(ours.copy().step, samples))


if __name__ == "__main__":
    main()
