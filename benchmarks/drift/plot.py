"""The picture for the docs: one plant of the batch through three changes."""

from pathlib import Path

import matplotlib.pyplot as plt

from . import loops
from .scenarios import CHANGE, SCENARIOS
from .scoring import Trial, adaptive, fixed

PLANT = "P1 T=4"
TITLES = {
    "weaker": "The gain falls to a quarter",
    "stronger": "The gain rises fourfold",
    "slower": "The dead time triples",
}
SHOWN = slice(1400, 4300)


def draw(path: Path) -> None:
    batch = loops.batch()
    loop = batch.names.index(PLANT)
    figure, axes = plt.subplots(
        3, 3, figsize=(11, 6), sharex=True, sharey="row", layout="constrained"
    )
    for (scenario, title), (top, middle, bottom) in zip(TITLES.items(), axes.T, strict=True):
        trial = Trial(batch, SCENARIOS[scenario])
        k = range(SHOWN.start, SHOWN.stop)
        for ax, make, colour in (top, fixed, "tab:red"), (middle, adaptive, "tab:blue"):
            run = trial.run(make(batch), SHOWN.stop, record=True)
            ax.plot(k, run.r[SHOWN, loop], color="0.6", linewidth=0.8)
            ax.plot(k, run.y[SHOWN, loop], color=colour, linewidth=0.8)
            ax.set_ylim(-1, 2)
        relative = run.gains[SHOWN, loop, :2] / run.gains[0, loop, :2]
        bottom.set_prop_cycle(color=["tab:blue", "tab:green"])
        bottom.semilogy(k, relative, label=["kp", "ki"], base=2)
        bottom.yaxis.set_major_formatter("{x:g}")
        bottom.set_xlabel("sample")
        top.set_title(title)
        for ax in top, middle, bottom:
            ax.axvline(CHANGE, color="black", linestyle=":", linewidth=0.8)
    labels = ["y, fixed PID", "y, AdaptivePID", "its gains / start"]
    for ax, label in zip(axes[:, 0], labels, strict=True):
        ax.set_ylabel(label)
    axes[2, 0].legend()
    figure.savefig(path, dpi=90)
