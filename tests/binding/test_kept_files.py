"""Files saved by each released format version open, and go on as they did when they were saved.

They are never made again. `python -m tests.binding.test_kept_files` adds those that are missing.
"""

import json

import numpy as np
import pytest

import nncontrol as nc
from nncontrol.binding.saving import FORMAT_VERSION
from tests.specimens import EVERYTHING, PLANT
from tests.support import DATA

FOLDER = DATA / "saved" / f"version-{FORMAT_VERSION}"
MAKERS = EVERYTHING | {"bank": lambda dtype: nc.NeuronPID.bank([1, 1.5, 2], 0.3, dt=1, dtype=dtype)}


def exercised(thing):
    """Some outputs that depend on the state, which they move on."""
    if isinstance(thing, nc.Controller):
        return nc.simulate(thing, PLANT, np.repeat([0.5, 0.2], 40)).u[::16]
    if isinstance(thing, nc.Model):
        return np.array([thing.step(np.full(thing.inputs, u)) for u in (0.3, -0.2, 0.1, 0.4)])
    return thing.forward(np.resize([1.0, -1.0, 1.0], thing.inputs))


def path_for(name):
    return FOLDER / f"{''.join(c if c.isalnum() else '_' for c in name)}.npz"


@pytest.mark.parametrize("path", sorted(DATA.glob("saved/*/*.npz")), ids=lambda path: path.stem)
def test_a_kept_file_opens_and_goes_on(path):
    expected = json.loads(path.with_name("outputs.json").read_text())[path.stem]
    np.testing.assert_allclose(exercised(nc.load(path)), expected, rtol=1e-6, atol=1e-8)


def test_every_kind_has_a_kept_file():
    assert [name for name in MAKERS if not path_for(name).exists()] == []


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    record = FOLDER / "outputs.json"
    outputs = json.loads(record.read_text()) if record.exists() else {}
    for name, make in MAKERS.items():
        if not path_for(name).exists():
            thing = make(float)
            exercised(thing)
            thing.save(path_for(name))
            outputs[path_for(name).stem] = exercised(thing).tolist()
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in outputs.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")
