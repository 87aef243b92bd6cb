"""One step of `DirectInverse` and `NARMAL2` from Python, against the same laws in Numba."""

from typing import Any

import numba
import numpy as np

import nncontrol as nc

from . import harness
from .learnt_plants import CASES

CASE = CASES["coupled lags"]
TARGET = 4
WINDOW, FORGETTING, RATE = 10, 0.9, 0.02


def layers(controller: Any, name: str) -> tuple[Any, ...]:
    get = controller._get
    first, second = f"{name}.layers.0.", f"{name}.layers.1."
    return (
        get(first + "weights"),
        get(first + "bias"),
        get(second + "weights")[0],
        get(second + "bias"),
    )


@numba.njit(inline="always", fastmath=True)
def forward(x, hidden_weights, hidden_bias, weights, bias):  # type: ignore[no-untyped-def]
    out = bias[0]
    for j in range(len(hidden_bias)):
        net = hidden_bias[j]
        for i in range(hidden_weights.shape[1]):
            net += hidden_weights[j, i] * x[i]
        out += weights[j] * np.tanh(net)
    return out


def inversion(ours: Any) -> tuple[Any, Any]:
    """The law with its weights compiled in, and its state, for a horizon and a delay of 1."""
    get, model, slope = ours._get, layers(ours, "net"), layers(ours, "slope")
    lags, count = get("output_lags"), len(get("bypass"))
    bypass, outside, gains, reach = (get(n) for n in ("bypass", "outside", "correction", "reach"))
    u_centre, u_spread, y_centre, y_spread = (
        get(f"{signal}_scale.{name}") for signal in "uy" for name in ("centre", "spread")
    )
    low, high = ((limit - u_centre) / u_spread for limit in ours.limits)
    direction, least, most, usual_gap, remainder = (
        get(name) for name in ("direction", "least", "most", "usual_gap", "remainder")
    )
    sees_gap, u0 = get("slope.inputs") > count, (CASE.u0 - u_centre) / u_spread

    @numba.njit(inline="always", fastmath=True)
    def predict(z, inside):  # type: ignore[no-untyped-def]
        linear = 0.0
        for i in range(count):
            inside[i] = min(max(z[i], -reach[i]), reach[i])
            linear += bypass[i] * inside[i] + outside[i] * (z[i] - inside[i])
        return linear + forward(inside, model[0], model[1], model[2], model[3])

    @numba.njit(fastmath=True)
    def step(state, r, y):  # type: ignore[no-untyped-def]
        z, inside, kept = state[0], state[1], state[2]
        r, y = (r - y_centre) / y_spread, (y - y_centre) / y_spread
        if kept[0] == 0:
            z[:lags], z[lags:] = y, u0
            kept[0], kept[1], kept[2] = 1, y - predict(z, inside), r
        else:
            expected = kept[5]
            for i in range(lags - 1, -1, -1):
                z[i] = (z[i - 1] if i else expected) + gains[i] * (y - expected)
            kept[1] += gains[lags] * (y - expected)
        for i in range(count - 1, lags, -1):
            z[i] = z[i - 1]
        change, last = r - kept[2], z[lags]
        trend = max(min(change, kept[3], kept[4]), 0) + min(max(change, kept[3], kept[4]), 0)
        kept[2], kept[3], kept[4] = r, change, kept[3]

        free = predict(z, inside)
        gap = r - remainder * (r - trend - z[0]) - free - kept[1]
        if sees_gap:
            z[count] = gap / (usual_gap + abs(gap))
        exponent = min(max(forward(z, slope[0], slope[1], slope[2], slope[3]), least), most)
        z[lags] = min(max(last + direction * np.exp(-exponent) * gap, low), high)
        miss, other, other_miss = predict(z, inside) - free - gap, last, -gap
        for _ in range(5 if miss * gap > 0.1 * gap * gap else 0):
            before, miss_before = z[lags], miss
            z[lags] += (other - before) * miss / (miss - other_miss)
            miss = predict(z, inside) - free - gap
            if abs(miss) <= 0.1 * abs(gap):
                break
            same = (miss > 0) == (miss_before > 0)
            other, other_miss = (other, other_miss / 2) if same else (before, miss_before)
        kept[5] = free + gap + miss + kept[1]
        return u_centre + u_spread * z[lags]

    return step, np.zeros((3, max(count + 1, 6)))


def textbook(ours: Any) -> tuple[Any, Any]:
    """Online training with one lag of y. The state's rows: weights, their steps, the window."""
    hidden_weights, hidden_bias, weights, bias = layers(ours, "net")
    units = len(weights)
    start = np.zeros((13, max(units, WINDOW)))
    start[:4, :units] = [*hidden_weights.T, hidden_bias, weights]

    @numba.njit(fastmath=True)
    def step(s, r, y):  # type: ignore[no-untyped-def]
        kept, out = s[11], s[12]
        count, share, bias_step = int(kept[0]), RATE, 0.0
        if count:
            newest = count % WINDOW
            s[8, newest], s[9, newest], s[10, newest] = y, kept[1], kept[2]
        for age in range(min(count, WINDOW)):
            row = (count - age) % WINDOW
            error = s[10, row] - kept[3]
            for j in range(units):
                out[j] = np.tanh(s[0, j] * s[8, row] + s[1, j] * s[9, row] + s[2, j])
                error -= s[3, j] * out[j]
            for j in range(units):
                delta = share * error * s[3, j] * (1 - out[j] * out[j])
                s[4, j] += delta * s[8, row]
                s[5, j] += delta * s[9, row]
                s[6, j] += delta
                s[7, j] += share * error * out[j]
            bias_step += share * error
            share *= FORGETTING
        u = kept[3] = kept[3] + bias_step
        for j in range(units):
            for i in range(4):
                s[i, j] += s[4 + i, j]
                s[4 + i, j] = 0
            u += s[3, j] * np.tanh(s[0, j] * r + s[1, j] * y + s[2, j])
        kept[0], kept[1], kept[2] = count + 1, y, u
        return u

    start[11, 3] = bias[0]
    return step, start


def recorded(run: Any) -> list[tuple[float, float]]:
    return list(zip(run.r[1:].tolist(), run.y[:-1].tolist(), strict=True))


def compare(work: str, ours: Any, twin: Any, peer: tuple[Any, Any], samples: list[Any]) -> None:
    """Times `ours`, after checking that the peer gives the outputs of `twin`."""
    (step, start), checked = peer, twin.copy()
    state = start.copy()
    for r, y in samples[:20]:
        np.testing.assert_allclose(step(state, r, y), checked.step(r, y), rtol=1e-6, atol=1e-9)
    times = harness.best_times(
        {
            "ours": harness.replay("c(r, y)", samples, lambda: ours.copy().step),
            "Numba": harness.replay("step(c, r, y)", samples, start.copy, step=step),
        }
    )
    harness.report_against_best(work, times, TARGET)


def main() -> None:
    harness.heading("Inverse control")
    u, y, _ = CASE.log()
    model = nc.identify(u, y, CASE.dt, structure="narx", order=2, delay=1, hidden=16, direct=False)
    for name in ("DirectInverse", "NARMAL2"):
        ours = getattr(nc, name).from_model(model, limits=CASE.limits, u0=CASE.u0)
        samples = recorded(CASE.run(ours.copy(), CASE.setpoints()))
        compare(f"{name}.from_model step", ours, ours, inversion(ours), samples)

    plant, r = nc.plants.Difference([0, 0.8], [1, -0.5]), 0.6 * np.sin(np.arange(1000) / 8)
    plain = nc.DirectInverse.textbook(window=WINDOW, forgetting=FORGETTING, rate=RATE)
    guarded = nc.DirectInverse(1.0, (-1, 1), 1, (-2, 2))
    for name, ours in (("DirectInverse.textbook", plain), ("DirectInverse, online", guarded)):
        samples = recorded(nc.simulate(ours.copy(), plant, r))
        compare(f"{name} step", ours, plain, textbook(plain), samples)


if __name__ == "__main__":
    main()
