import json

import numpy as np
import pytest
from scipy.signal import lfilter

import nncontrol as nc

U = nc.signals.random_steps(400, 0, 2, hold=(1, 12))
FRESH = nc.signals.random_steps(200, 0, 2, hold=(1, 12), seed=1)
B, A = [0, 0, 0.1, 0.05], [1, -1.4, 0.55]
NOISE = np.random.default_rng(0).normal(size=4000)


def linear_plant(u):
    return 20 + lfilter(B, A, u)


def curved_plant(u):
    return lfilter([0, 0.2], [1, -0.8], u + 0.5 * u**2)


def rms(error):
    return np.sqrt(np.mean(np.square(error)))


@pytest.fixture(scope="module")
def originals():
    curved = curved_plant(U) + 0.005 * NOISE[:400]
    return {
        "linear": nc.identify(U, linear_plant(U), dt=0.5),
        "narx": nc.identify(U, curved, structure="narx", order=1, delay=1, hidden=3),
        "network": nc.identify(U, curved, structure="network", order=2, delay=1, hidden=3),
    }


@pytest.fixture
def linear(originals):
    return originals["linear"].copy()


@pytest.fixture(params=["narx", "network"])
def curved(originals, request):
    return originals[request.param].copy()


@pytest.mark.parametrize("known", [3, 4, 50])
def test_a_run_goes_on_from_the_middle_of_a_motion(linear, known):
    u, y = FRESH[60:], linear_plant(FRESH)[60:]
    np.testing.assert_allclose(linear.simulate(u, y[:known]), y, atol=1e-6)


def test_one_measurement_means_rest(linear):
    y = linear_plant(np.r_[np.full(300, 1.5), FRESH])[300:]
    np.testing.assert_allclose(linear.simulate(FRESH, y[0]), y, atol=1e-8)


def test_streaming_gives_the_outputs_of_a_batch(curved):
    y = curved_plant(FRESH) + 0.05 * NOISE[:200]
    curved.reset(y[0])
    np.testing.assert_allclose([curved.step(u) for u in FRESH[:-1]], curved.simulate(FRESH)[1:])
    curved.reset()
    steps = [curved.step(u, measured) for u, measured in zip(FRESH, y, strict=True)]
    np.testing.assert_array_equal(steps[:-1], curved.predict(FRESH, y)[1:])


def test_prediction_follows_a_disturbance_that_simulation_cannot():
    y = linear_plant(U) + lfilter([0.02], [1, -0.97], NOISE[:400])
    model = nc.identify(U, y, structure="second_order")
    error = rms(model.predict(U, y) - y)
    assert error < 0.5 * rms(model.simulate(U, y[:10]) - y)
    assert model.noise == pytest.approx(error, rel=0.1)


def test_a_bad_sample_changes_nothing(linear):
    twin, held = linear.copy(), linear.y
    assert linear.step(np.nan) == held
    assert [linear.step(1.0, np.inf) for _ in range(9)] == [twin.step(1.0) for _ in range(9)]
    assert linear.faults == 10


def test_linearize_finds_the_local_gain(curved):
    for u in (0.5, 1.5):
        local = curved.linearize(u=u)
        assert (local.gain, local.y) == pytest.approx((1 + u, u + 0.5 * u**2), rel=0.03)
        assert curved.linearize(y=local.y).u == pytest.approx(u)
    with pytest.raises(ValueError, match="no steady state at y = 10000"):
        curved.linearize(y=10_000)


def test_a_linear_model_linearises_to_itself(linear):
    b, a = linear.linearize().difference()
    np.testing.assert_allclose(np.r_[b, a], B + A, atol=1e-9)


def test_narx_arrays_are_the_model_in_the_users_units(originals):
    model = originals["narx"]
    form, y = model.narx(), model.simulate(FRESH)
    z = np.column_stack([y, FRESH])[:-1]
    units = np.tanh(z @ form.hidden_weights.T + form.hidden_bias)
    following = z @ form.bypass.T + units @ form.output_weights.T + form.bias
    np.testing.assert_allclose(following[:, 0], y[1:], atol=1e-10)
    with pytest.raises(ValueError, match="hidden states"):
        originals["network"].narx()


def test_it_is_a_plant_like_the_one_it_came_from(linear):
    runs = [
        nc.simulate(nc.PID(0.3, 0.2, dt=0.5), plant, np.full(100, r)).y - r
        for plant, r in ((linear, 21), (nc.plants.Difference(B, A), 1))
    ]
    np.testing.assert_allclose(*runs, atol=1e-8)
    with pytest.raises(ValueError, match=r"sampled every 0\.5"):
        nc.simulate(nc.PID(1, dt=1), linear, np.ones(5))


def test_a_saved_model_resumes_in_the_middle_of_learning(curved, tmp_path):
    y = 1.5 * curved_plant(FRESH)
    curved.learn(FRESH[:70], y[:70], memory=160)
    curved.save(tmp_path / "model")
    twin = nc.load(tmp_path / "model")
    rows = [twin.learn(*row, memory=160) for row in zip(FRESH[70:], y[70:], strict=True)]
    np.testing.assert_array_equal(rows, curved.learn(FRESH[70:], y[70:], memory=160))
    assert json.dumps(twin.summary.as_dict()) == json.dumps(curved.summary.as_dict())


def test_learning_follows_a_changed_plant(linear):
    def changed(u):
        return 21 + lfilter([0, 0, 0.2, 0.1], [1, -1.5, 0.62], u)

    u, y = nc.signals.random_steps(600, 0, 2, seed=5), changed(FRESH)
    before = rms(linear.simulate(FRESH, y[:5]) - y)
    linear.learn(u, changed(u) + 0.02 * NOISE[:600])
    assert rms(linear.simulate(FRESH, y[:5]) - y) < 0.02 * before


@pytest.mark.parametrize("u", [np.ones(800), np.r_[U, U]], ids=["at rest", "moving"])
def test_learning_from_an_unchanged_noisy_plant_does_no_harm(curved, u):
    curved.learn(u, curved_plant(u) + 0.05 * NOISE[:800])
    assert rms(curved.simulate(FRESH, 0) - curved_plant(FRESH)) < 0.02


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.simulate([1, np.nan]), "u is NaN at row 1"),
        (lambda m: m.simulate(np.ones((5, 2))), r"shape \(samples, 1\)"),
        (lambda m: m.simulate([1], [1, 2]), "y0 must have from 1 to"),
        (lambda m: m.predict([1, 2], [1]), "one length"),
        (lambda m: m.step([1, 2]), "u must have 1 value"),
        (lambda m: m.linearize(1, 1), "not both"),
    ],
)
def test_bad_arguments_are_named(linear, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(linear)
