import numpy as np
import pytest
from scipy.signal import lfilter

import nncontrol as nc
from nncontrol.workflows.plots import plot_model, plot_run

plt = pytest.importorskip("matplotlib.pyplot")

PLANT = nc.plants.TransferFunction([1.0], [1.0, 1.0], delay=0.3)
R = np.tile(np.repeat([1.0, 0.0], 150), 4)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(ax):
    return {line.get_label(): line.get_ydata() for line in ax.lines}


def test_a_learner_shows_setpoint_output_control_and_gains():
    run = nc.simulate(nc.AdaptivePID(0.2, 0.1, dt=0.1), PLANT, R)
    output, control, gains = run.plot()
    np.testing.assert_array_equal(drawn(output)["setpoint"], R)
    np.testing.assert_array_equal(drawn(output)["output"], run.y)
    np.testing.assert_array_equal(control.lines[0].get_xydata(), np.c_[run.t, run.u])
    np.testing.assert_allclose(gains.lines[0].get_ydata(), run.gains[:, 0] / 0.2)


def test_runs_share_the_axes_that_are_given():
    run = nc.simulate(nc.PID(1.0, 1.0, dt=0.1), PLANT, R)
    assert len(run.plot()) == 2  # its gains never move
    figure, ax = plt.subplots()
    for label in "ab":
        assert list(plot_run(run, ax, label=label)) == [ax] == figure.axes
    assert ax.get_legend_handles_labels()[1] == ["setpoint", "a", "b"]
    with pytest.raises(TypeError, match="ax must be"):
        run.plot(figure)


def test_a_large_bank_shows_its_best_and_worst_loops():
    run = nc.simulate(nc.PID.bank(np.linspace(0.1, 3, 100), 1.0, dt=0.1), PLANT, R)
    lines = drawn(run.plot()[0])
    assert len(lines) == 13
    assert {f"loop {run.iae.argmin()}", f"loop {run.iae.argmax()}"} < set(lines)


def test_a_run_without_signals():
    with pytest.raises(ValueError, match="record=True"):
        nc.simulate(nc.PID(1.0, dt=0.1), PLANT, R, record=False).plot()


def test_a_model_shows_its_fit_and_residuals():
    u = nc.signals.prbs(200, hold=5)
    y = lfilter([0, 0.2], [1, -0.8], u) + np.random.default_rng(0).normal(0, 0.02, 200)
    model = nc.identify(u, y, structure="first_order")
    fit, residuals, _ = model.plot()
    np.testing.assert_array_equal(drawn(fit)["measured"][:200], y)
    np.testing.assert_allclose(residuals.lines[0].get_ydata()[:200], y - drawn(fit)["model"][:200])
    assert np.nanstd(residuals.lines[0].get_ydata()) < 0.03
    with pytest.raises(ValueError, match="u= and y="):
        model.copy().plot()
    plot_model(model.copy(), u=u, y=y, names=["u", r"$\bad{$"])[0].figure.canvas.draw()


def test_an_unstable_model_shows_its_predictions():
    plant = nc.plants.TransferFunction([1], [10, -1])
    run = nc.simulate(nc.PID(3, 0.2, dt=1), plant, nc.signals.random_steps(400), noise=0.01)
    residuals = nc.identify(run.u, run.y, horizon=5, hidden=0).plot()[1]
    assert np.nanstd(residuals.lines[0].get_ydata()) < 0.05
