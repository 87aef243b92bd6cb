"""python-control, scipy.signal and pandas objects, in and out."""

import numpy as np
import pytest
from scipy import signal

import nncontrol as nc
from nncontrol.workflows.verification.variation import varied
from tests.specimens import CONTROLLERS

control = pytest.importorskip("control")
pd = pytest.importorskip("pandas")

DT, NUM, DEN = 0.1, [2.0], [5.0, 6.0, 1.0]
OURS = nc.plants.TransferFunction(NUM, DEN)
SAMPLED = control.c2d(control.tf(NUM, DEN), DT)
R = np.repeat([1.0, -0.5, 2.0], 100)
FOREIGN = {
    "control tf": control.tf(NUM, DEN),
    "control ss": control.ss(control.tf(NUM, DEN)),
    "control zpk": control.zpk([], [-1, -0.2], 0.4),
    "control sampled": SAMPLED,
    "scipy tf": signal.lti(NUM, DEN),
    "scipy zpk": signal.lti(NUM, DEN).to_zpk(),
    "scipy ss": signal.lti(NUM, DEN).to_ss(),
    "scipy sampled": signal.lti(NUM, DEN).to_ss().to_discrete(DT),
}


def pid(kind=nc.PID, **options):
    return kind(2.0, 0.8, 0.5, dt=DT, **options)


@pytest.mark.parametrize("name", FOREIGN)
def test_their_systems_are_plants(name):
    expected = nc.simulate(pid(), OURS, R).y
    np.testing.assert_allclose(nc.simulate(pid(), FOREIGN[name], R).y, expected, atol=1e-9)
    gains = nc.tune(OURS, dt=DT).gains
    assert nc.tune(FOREIGN[name], dt=DT).gains == pytest.approx(gains, rel=0.02)


def closed_by_python_control(system):
    plant = control.ss(SAMPLED, inputs="u", outputs="y")
    loop = control.interconnect([system, plant], inputs="r", outputs="y")
    return np.ravel(control.input_output_response(loop, DT * np.arange(len(R)), R).outputs)


@pytest.mark.parametrize("name", ["PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID"])
def test_a_controller_runs_in_their_loop_as_in_ours(name):
    controller = pid(getattr(nc, name), limits=(-2, 2))
    controller.step(1.0, 0.3)
    system = controller.to_control()
    expected = nc.simulate(controller, OURS, R).y
    for _ in range(2):
        np.testing.assert_allclose(closed_by_python_control(system), expected, atol=1e-8)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_all_that_a_controller_learns_is_in_the_systems_state(name):
    controller = CONTROLLERS[name](np.float64)
    system, references = controller.to_control(), controller._ports[0]
    rng, x = np.random.default_rng(0), np.zeros(system.nstates)
    for signals in rng.uniform(-1, 1, (40, system.ninputs)):
        system.dynamics(0, x, 2 * signals)  # a trial, which must leave no trace
        expected = controller.step(*map(np.squeeze, np.split(signals, [references])))
        assert system.output(0, x, signals) == expected
        x = system.dynamics(0, x, signals)


def test_the_linear_form_has_the_weights_and_the_filter():
    controller = pid(setpoint_weight=0.4, derivative_filter=0.3)
    theirs = closed_by_python_control(nc.to_control(controller, linear=True))
    np.testing.assert_allclose(theirs, nc.simulate(controller, OURS, R).y, atol=1e-9)


@pytest.fixture(scope="module")
def frame():
    u = nc.signals.prbs(200, hold=3)
    y = signal.lfilter([0, 0, 0, 2], [1, -0.5], u)
    return pd.DataFrame({"u": u, "y": y}, index=np.arange(200)[::-1] + 1000)


def test_a_model_becomes_their_transfer_function(frame):
    model = nc.identify(frame["u"], frame["y"], dt=DT, structure="first_order")
    system = model.linearize().to_control()
    assert system.dt == DT
    z = np.exp(0.7j)
    assert system(z) == pytest.approx(2 / z**3 / (1 - 0.5 / z), rel=1e-6)
    assert nc.to_control(model)(z) == system(z)
    np.testing.assert_allclose(model.simulate(frame["u"], frame["y"][:5]), frame["y"], atol=1e-6)


def test_pandas_columns_go_wherever_arrays_do(frame):
    def results(u, y, both):
        net = nc.MLP([2, 3, 1], seed=0)
        net.fit(both, y)
        run = nc.simulate(pid(), OURS, u, load=y, noise=y / 100, gain=1 + u / 10)
        bank = nc.PID.bank(2 + u, 0.5, dt=DT)
        return net.predict(both), run.y, bank.step(u, y), nc.plants.Difference(y[:6], [1]).b

    arrays = results(frame["u"].to_numpy(), frame["y"].to_numpy(), frame.to_numpy())
    for table in (frame, frame.convert_dtypes()):
        for found, expected in zip(results(table["u"], table["y"], table), arrays, strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-12)


def test_what_cannot_be_converted():
    with pytest.raises(ValueError, match="not a bank"):
        nc.PID.bank([1.0, 2.0], dt=DT).to_control()
    with pytest.raises(TypeError, match="controller or a model"):
        nc.to_control(OURS)


def rod(order, gain=1.0):
    """Heat flowing along a rod, with a steady gain of `gain`."""
    a = (np.eye(order, k=1) - 2 * np.eye(order) + np.eye(order, k=-1)) * order**2
    return control.ss(
        a, np.eye(order)[:, :1] * order**2, np.eye(order)[-1:] * (order + 1) * gain, 0
    )


def step_response(plant, dt, samples=3000):
    return nc.simulate(nc.PID(0, dt=dt, u0=1), plant, 0, samples=samples).y


@pytest.mark.parametrize("order", [2, 4, 7, 20])
@pytest.mark.parametrize("dt", [3e-4, 0.05])
@pytest.mark.parametrize("gain", [1, 1e-17])
def test_state_space_systems_keep_their_response_however_finely_sampled(order, dt, gain):
    sampled = control.c2d(rod(order, gain), dt)
    expected = control.step_response(sampled, dt * np.arange(3000)).outputs
    theirs = signal.dlti(sampled.A, sampled.B, sampled.C, sampled.D, dt=dt)
    for plant in (rod(order, gain), sampled, theirs):
        np.testing.assert_allclose(step_response(plant, dt), expected, atol=1e-7 * gain)


@pytest.mark.parametrize("zeros", [[], [0.0], [0.995, -0.5], [0.99 + 0.01j, 0.99 - 0.01j, 0.5]])
def test_sampled_zeros_and_poles_keep_their_response(zeros):
    poles = np.r_[np.exp(-np.array([1, 2, 3, 4 + 2j, 4 - 2j]) / 500), 0]
    expected = np.r_[np.zeros(len(poles) - len(zeros)), np.ones(3000)][:3000]
    expected = signal.sosfilt(signal.zpk2sos(zeros, poles, 3.0), expected)
    found = step_response(signal.dlti(zeros, poles, 3.0, dt=1), 1)
    np.testing.assert_allclose(found, expected, atol=1e-7 * expected.max())


def test_a_finely_sampled_system_is_tuned_and_varied_as_the_continuous_one():
    dt, plant = 1e-3, rod(7)
    plants = [nc.plants.as_plant(each) for each in (plant, control.c2d(plant, dt))]
    assert nc.tune(plants[1]).gains == pytest.approx(nc.tune(plants[0], dt=dt).gains, rel=0.02)
    responses = [step_response(varied(each, dt, 2, 3, 0.05), dt) for each in plants]
    np.testing.assert_allclose(*responses, atol=1e-7)
    with pytest.raises(ValueError, match="cannot change into"):
        nc.simulate(nc.PID(1, dt=dt), plants[0], R, changes={9: plants[1]})


def test_a_long_dead_time_may_be_given_as_states():
    line = control.ss(np.eye(100, k=-1), np.eye(100)[:, :1], np.eye(100)[-1:], 0, dt=1)
    assert step_response(line, 1, 102).tolist() == [0] * 100 + [1, 1]
