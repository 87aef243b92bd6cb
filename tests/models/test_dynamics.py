"""The C rollout, its slopes and the streaming step, against the reference."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nncontrol.models import Model, dynamics
from nncontrol.models.dynamics import Dynamics, Shape
from nncontrol.models.states import Habits
from nncontrol.models.units import Scale, Units
from nncontrol.workflows.identification.ensemble import averaged
from tests.reference import model as reference
from tests.support import assert_close, generators

SAMPLES = 30
horizons = st.sampled_from([0, 1, 7])


@st.composite
def shapes(draw, outputs=st.integers(1, 2), inputs=st.integers(1, 2)):  # noqa: B008
    outputs, inputs = draw(outputs), draw(inputs)
    return Shape(
        outputs=outputs,
        channels=outputs + draw(st.sampled_from([0, 1, 9])),
        lags=draw(st.integers(1, 3)),
        delays=tuple(draw(st.integers(0, 4)) for _ in range(inputs)),
        input_lags=draw(st.integers(1, 3)),
        hidden=draw(st.sampled_from([0, 1, 3, 9])),
    )


def random_case(shape, rng):
    weights = rng.normal(size=shape.size) * 0.7 / np.sqrt(shape.regressors + shape.hidden)
    model = Dynamics(shape, weights, np.outer([-0.6, 0.8], np.ones(shape.outputs)))
    u, y = rng.normal(size=(SAMPLES, shape.inputs)), rng.normal(size=(SAMPLES, shape.outputs))
    return model, u, y, rng.normal(size=shape.states)


def expected_run(model, u, start, first, y, horizon):
    shape = model.shape
    layers = model.hidden_layer, model.output_layer, model.channel_limits
    past = start.reshape(shape.lags, -1)
    run = reference.rollout(*layers, shape.delays, shape.input_lags, past, u, first, y, horizon)
    return run[:, : shape.outputs]


@given(shapes(), generators, st.integers(0, 5), horizons)
def test_rollout_matches_the_reference(shape, rng, first, horizon):
    model, u, y, start = random_case(shape, rng)
    run = model.run(u, start, first, y, horizon)
    assert_close(run, expected_run(model, u, start, first, y, horizon))


@given(shapes(), generators, st.integers(0, 5), horizons)
def test_slopes_match_finite_differences_of_the_reference(shape, rng, first, horizon):
    model, u, y, start = random_case(shape, rng)
    ((_, outputs, slopes),) = model.sensitivities(u, start, first, y, horizon)
    assert_close(outputs, expected_run(model, u, start, first, y, horizon))

    direction = rng.normal(size=shape.size + shape.states)
    ends = [
        expected_run(
            model.with_weights(model.weights + step[: shape.size]),
            *(u, start + step[shape.size :], first, y, horizon),
        )
        for step in (1e-7 * direction, -1e-7 * direction)
    ]
    np.testing.assert_allclose(slopes @ direction, (ends[0] - ends[1]).ravel() / 2e-7, atol=1e-5)


def test_slopes_carry_over_from_chunk_to_chunk(monkeypatch):
    model, u, _, start = random_case(Shape(2, 3, 2, (1, 2), 2, 3), np.random.default_rng(0))
    ((_, _, whole),) = model.sensitivities(u, start)
    monkeypatch.setattr(dynamics, "CHUNK", 7)
    parts = [slopes.copy() for _, _, slopes in model.sensitivities(u, start)]
    np.testing.assert_array_equal(np.vstack(parts), whole)


@given(shapes(), generators)
def test_streaming_matches_the_reference(shape, rng):
    model, u, y, start = random_case(shape, rng)
    scales = [Scale(rng.normal(size=n), rng.uniform(1, 9, n)) for n in (u.shape[1], y.shape[1])]
    gain, before = 0.2 * rng.normal(size=(shape.states, shape.outputs)), rng.normal(size=u.shape[1])
    law = Model._of(model, Units(*scales), Habits(start, np.eye(len(start)), np.ones(y.shape[1])))
    law._set(gain=gain.T.ravel(), rest_state=start, rest_input=before)
    law.reset()

    steps = [law.step(*row) for row in zip(scales[0].outward(u), scales[1].outward(y), strict=True)]
    layers = model.hidden_layer, model.output_layer, model.channel_limits
    expected = reference.stream(*layers, shape.ages, shape.input_lags, start, before, gain, u, y)
    assert_close(np.reshape(steps, y.shape), scales[1].outward(expected))


@given(st.lists(shapes(st.just(2), st.just(2)), min_size=2, max_size=3), generators)
def test_an_ensemble_is_the_mean_of_its_members(several, rng):
    cases = [random_case(shape, rng) for shape in several]
    members, u = [Dynamics(case[0].shape, case[0].weights) for case in cases], cases[0][1]
    runs = [member.run(u, case[3]) for member, case in zip(members, cases, strict=True)]
    start = np.concatenate([np.zeros(2), *(case[3] for case in cases)])
    assert_close(averaged(members).run(u, start), np.mean(runs, axis=0))
