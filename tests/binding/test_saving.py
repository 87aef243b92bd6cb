import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.binding.saving import document_of
from tests.specimens import EVERYTHING


class Labelled(nc.PID):
    pass


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "net"
    nc.MLP([2, 3, 1]).save(path)
    return path


def rewritten(path, change):
    target = path.with_name("changed")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        document = json.loads(old.read("nncontrol.json"))
        change(document)
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name.endswith("json") else old.read(name))
    return target


@pytest.mark.parametrize("name", EVERYTHING)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_everything_comes_back_whole(name, dtype, tmp_path):
    thing = EVERYTHING[name](dtype)
    thing.save(tmp_path / "thing")
    assert os.listdir(tmp_path) == ["thing"]
    for twin in (nc.load(tmp_path / "thing"), pickle.loads(pickle.dumps(thing)), thing.copy()):
        assert type(twin) is type(thing)
        np.testing.assert_equal(document_of(twin), document_of(thing))


def test_a_bank_comes_back_whole(tmp_path):
    bank = nc.BPPID.bank(np.linspace(1, 2, 11), 0.1, dt=1)
    bank.step(1, np.arange(11))
    bank.save(tmp_path / "bank")
    np.testing.assert_array_equal(nc.load(tmp_path / "bank").step(1, 0), bank.step(1, 0))


def test_a_users_subclass_survives_pickling():
    c = Labelled(1, dt=1)
    c.label = "oven"
    twin = pickle.loads(pickle.dumps(c))
    assert (type(twin), twin.label, twin.step(1.0, 0.0)) == (Labelled, "oven", 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(version=2), "from a newer nncontrol"),
        (lambda d: d.update({"class": "os.system"}), "does not have"),
        (lambda d: d["state"].update(sizes=[1, 9000, 9000, 1, 9000]), "more values than it holds"),
        (lambda d: d["state"].update(loops=10**9), "more values than it holds"),
        (lambda d: d["state"].update(sizes=[2, 2, 3, 1, 30, 1, 1, 2]), "do not fit together"),
        (lambda d: d["state"]["fields"].update({"layers.0.activation": 99}), "activation must be"),
        (lambda d: d["state"]["fields"].update({"layers.0.bias": 1.0}), "wrong shape"),
        (lambda d: d["state"]["fields"].pop("rate"), "damaged"),
    ],
)
def test_a_file_that_lies_is_refused(saved, change, cause):
    with pytest.raises(ValueError, match=cause):
        nc.load(rewritten(saved, change))


def test_foreign_and_cut_files_are_refused(saved, tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.ones(3))
    (tmp_path / "cut").write_bytes(saved.read_bytes()[:-30])
    (tmp_path / "pickle").write_bytes(pickle.dumps(nc.PID(1, dt=1)))
    (tmp_path / "empty").touch()
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"cannot load .*{path.name} as an nncontrol file"):
            nc.load(path)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=3))
def test_damaged_bytes_give_an_error_or_the_same_network(saved, damage):
    content = bytearray(saved.read_bytes())
    for place, value in damage:
        content[place % len(content)] = value
    saved.with_name("damaged").write_bytes(content)
    try:
        net = nc.load(saved.with_name("damaged"))
    except ValueError:
        return
    assert net.forward([1, 2]) == nc.load(saved).forward([1, 2])


junk = st.none() | st.integers() | st.floats() | st.text(max_size=3)


@settings(max_examples=300)
@given(st.integers(0, 10**6), junk | st.lists(junk | st.integers(0, 4), max_size=9))
def test_any_value_in_the_document_gives_an_error_or_a_working_network(saved, place, value):
    def change(document):
        parts = (document, document["state"], document["state"]["fields"])
        slots = [(part, key) for part in parts for key in part]
        part, key = slots[place % len(slots)]
        part[key] = value

    try:
        net = nc.load(rewritten(saved, change))
    except ValueError:
        return
    assert net.predict(np.ones((3, 2))).shape == (3, 1)


@pytest.mark.parametrize(("handler", "status"), [("SIG_IGN", 1), ("SIG_DFL", -signal.SIGXFSZ)])
def test_a_failed_or_killed_save_leaves_the_old_file_whole(tmp_path, handler, status):
    path = tmp_path / "net"
    nc.MLP([2, 1]).save(path)
    script = f"""
import resource, signal, nncontrol.binding.archive, nncontrol as nc
net = nc.MLP([100, 100])
signal.signal(signal.SIGXFSZ, signal.{handler})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))
net.save({str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == status
    assert nc.load(path).sizes == [2, 1]
    assert status < 0 or os.listdir(tmp_path) == ["net"]


def test_saving_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    nc.PID(3, dt=1).save(tmp_path / "link")
    assert nc.load(tmp_path / "real").gains[0] == 3
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    with pytest.raises(FileNotFoundError, match="nowhere/c"):
        nc.PID(3, dt=1).save(tmp_path / "nowhere" / "c")
