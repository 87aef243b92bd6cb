import re
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import nncontrol as nc
from nncontrol.workflows.export.image import literal
from tests.workflows.export.toolchains import (
    HOST,
    STRICT,
    TOOLCHAINS,
    build_and_run,
    run,
    run_program,
)


def pid(**settings):
    return nc.PID(**{"kp": 2.0, "ki": 1.0, "dt": 0.1} | settings)


def printed_by(folder, names, body):
    includes = "".join(f'#include "{name}.h"\n' for name in names)
    (folder / "main.c").write_text(
        f"#include <stdio.h>\n#include <string.h>\n{includes}int main(void) {{ {body} }}\n"
    )
    return build_and_run(HOST, folder, "main.c", *(f"{name}.c" for name in names)).split()


def test_constants_keep_their_bits(tmp_path):
    gain = 1.2345678901234567e-9
    nc.export_c(pid(kp=gain, ki=0), tmp_path, "a")
    body = 'a_t c; double g[3]; a_init(&c); a_gains(&c, g); printf("%a", g[0]);'
    assert float.fromhex(*printed_by(tmp_path, "a", body)) == gain


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_literal_is_exact(value):
    assert float.fromhex(literal(np.float64(value))).hex() == value.hex()


def test_laws_and_precisions_link_into_one_program(tmp_path):
    network = nc.MLP([1, 3, 1])
    nc.export_c(pid(), tmp_path, "a")
    nc.export_c(pid(kp=4), tmp_path, "b", np.float32)
    nc.export_c(network, tmp_path, "n")
    body = """a_t a; b_t b; n_t n; double x = 0.5, y; a_init(&a); b_init(&b); n_init(&n);
        n_forward(&n, &x, &y); printf("%g %g %g", a_step(&a, 1, 0), (double)b_step(&b, 1, 0), y);"""
    expected = [2.1, 4.1, network.forward([0.5])[0]]
    assert list(map(float, printed_by(tmp_path, "abn", body))) == pytest.approx(expected, 1e-5)


def test_a_scheme_takes_a_preview(tmp_path):
    u = nc.signals.random_steps(100, -1, 1)
    model = nc.identify(u, lfilter([0, 0.1], [1, -0.9], u), 1, structure="first_order", delay=1)
    controller = nc.Predictive.from_model(
        model, limits=(-5, 5), horizon=5, moves=3, move_weight=0.01, preview=True
    )
    header, _ = nc.export_c(controller, tmp_path, "a")
    assert "wanted at the next sample" in header.read_text()
    body = """a_t c; const double r[] = {0, 0, 0.5}, y = 0; a_init(&c);
        printf("%a ", a_step_values(&c, r, 3, &y, 1, A_DT, 0));
        printf("%a ", a_step_values(&c, r, A_REFERENCES + 1, &y, 1, A_DT, 0));
        printf("%d", (int)a_faults(&c));"""
    first, held, faults = map(float.fromhex, printed_by(tmp_path, "a", body))
    assert first == pytest.approx(controller.step([0, 0, 0.5], 0), abs=1e-10)
    assert abs(first) > 0.01
    assert (held, faults) == (first, 1)


def test_stored_state_that_does_not_fit_is_refused(tmp_path):
    nc.export_c(pid(), tmp_path, "a")
    nc.export_c(pid(kp=3), tmp_path, "b")
    body = """a_t a, before; b_t b; unsigned char kept[A_SAVED_BYTES]; int passed = 0;
        a_init(&a); b_init(&b); a_step(&a, 1, 0); a_save(&a, kept); a_init(&a); before = a;
        passed += b_load(&b, kept, sizeof kept) + a_load(&a, kept, sizeof kept - 1);
        for (size_t i = 0; i < sizeof kept; i++) {
            kept[i] ^= 4; passed += a_load(&a, kept, sizeof kept); kept[i] ^= 4;
        }
        for (int fill = 0; fill < 256; fill += 255) {
            unsigned char blank[A_SAVED_BYTES];
            passed += a_load(&a, memset(blank, fill, sizeof blank), sizeof blank);
        }
        printf("%d %d", passed, memcmp(&a, &before, sizeof a));
        printf(" %d", a_load(&a, kept, sizeof kept)); printf(" %g", a_step(&a, 1, 0));"""
    assert printed_by(tmp_path, "ab", body) == ["0", "0", "1", "2.2"]


def test_a_change_of_precision_keeps_limits_and_open_bounds(tmp_path):
    narrow = pid(limits=(-0.1, 0.1))
    narrow.step(9, 0)
    nc.export_c(narrow, tmp_path, "a", np.float32)
    nc.export_c(pid(), tmp_path, "b", np.float32)
    nc.export_c(pid(ki=0, dtype=np.float32), tmp_path, "d", np.float64)
    body = """a_t a; b_t b; d_t d; a_init(&a); b_init(&b); d_init(&d);
        printf("%a ", (double)a_step(&a, 1e30f, 0)); printf("%a ", (double)a_step(&a, -9, 0));
        printf("%a %a", (double)b_step(&b, 1e15f, -1e15f), d_step(&d, 1e30, 0));"""
    held, low, most, wide = map(float.fromhex, printed_by(tmp_path, "abd", body))
    assert 0.0999999 < held <= 0.1
    assert -0.0999999 > low >= -0.1
    assert (most, wide) == (np.float32(1e15), 2e30)


@pytest.mark.parametrize(
    ("name", "value"), [("kp", 1e20), ("ki", 1e-50), ("dt", 1e-20), ("limits", (1e20, 1e21))]
)
def test_a_setting_with_no_float_is_refused(name, value, tmp_path):
    with pytest.raises(ValueError, match=f"{name.replace('limits', 'low')} = .* range of a float"):
        nc.export_c(pid(**{name: value}), tmp_path / "new", "a", np.float32)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name",
    [
        *("", "2fast", "my oven", "öl", "a\n", "../a", "a*/", "a" * 49, "_a", "a_", "a__b"),
        *("int", "class", "nn", "nn_pid", "NN_x", "pid", "size", "uint8", "math", "Arduino", "aux"),
    ],
)
def test_bad_names_are_refused(name, tmp_path):
    with pytest.raises(ValueError, match="name cannot be"):
        nc.export_c(pid(), tmp_path, name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("thing", "cause"), [(nc.PID.bank([1, 2], dt=1), "not a bank"), ("oven.npz", "not str")]
)
def test_other_things_are_refused(thing, cause, tmp_path):
    with pytest.raises(TypeError, match=cause):
        nc.export_c(thing, tmp_path)


def test_only_an_earlier_export_is_replaced_and_never_by_halves(tmp_path):
    header, source = nc.export_c(pid(), tmp_path, "a")
    first = header.read_text(), source.read_text()
    nc.export_c(pid(kp=7), tmp_path, "a")
    assert source.read_text() != first[1]
    nc.export_c(pid(), tmp_path, "a")
    assert (header.read_text(), source.read_text()) == first

    source.write_text("int mine;")
    with pytest.raises(FileExistsError, match="not an export"):
        nc.export_c(nc.MLP([1, 1]), tmp_path, "a")
    source.unlink()
    source.mkdir()
    with pytest.raises(OSError, match="not a regular file"):
        nc.export_c(nc.MLP([1, 1]), tmp_path, "a")
    assert header.read_text() == first[0]
    assert sorted(tmp_path.iterdir()) == [source, header]


def test_the_source_has_only_the_headers_of_its_law_and_no_vectors(tmp_path):
    source = nc.export_c(pid(), tmp_path, "a")[1].read_text()
    assert not re.search("immintrin|vector_size|nncore/networks", source)
    assert re.findall(r'#include "(.*)"', source) == ["a.h"]


@pytest.mark.slow
def test_the_header_serves_cpp(tmp_path):
    nc.export_c(pid(), tmp_path, "a")
    (tmp_path / "main.cpp").write_text(
        '#include <cstdio>\n#include "a.h"\n'
        'int main() { a_t c; a_init(&c); std::printf("%g", a_step(&c, 1, 0)); }\n'
    )
    run(f"{HOST.compiler} -c a.c", folder=tmp_path)
    run(f"g++ -std=c++11 {STRICT} main.cpp a.o -o program", folder=tmp_path)
    assert run_program(tmp_path / "program") == "2.1"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "cause"),
    [
        (TOOLCHAINS["avr"].compiler, "double has only 32 bits"),
        ("gcc -O2 -ffast-math", "-fno-fast-math"),
        ("gcc -fsingle-precision-constant", "keep_their_precision"),
    ],
)
def test_a_build_that_would_compute_wrongly_fails(compiler, cause, tmp_path):
    nc.export_c(pid(), tmp_path, "a")
    run(compiler, "--version", folder=tmp_path)
    done = subprocess.run([*compiler.split(), "-c", "a.c"], cwd=tmp_path, capture_output=True)
    assert done.returncode
    assert cause in done.stderr.decode()
