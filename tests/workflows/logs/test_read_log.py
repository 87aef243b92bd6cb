"""The same 200 rows in the forms that people save them, and files that must be refused."""

import datetime
from pathlib import Path

import numpy as np
import pytest

from nncontrol.workflows.logs import LogWarning, read_log, text

pytestmark = pytest.mark.filterwarnings("error")

SAVED = Path(__file__).parents[2] / "data" / "logs"
K = np.arange(200)
T, U, Y = 0.01 * K, np.where(K >= 20, 50.0, 0.0), 21.125 + 0.037 * K
ROW = "{t:.2f},{u:.3f},{y:.3f}"


def table(header="t,u,y\n", row=ROW, start="2026-03-04 10:00:00", step=0.01, mark="."):
    first = datetime.datetime.fromisoformat(start)
    lines = []
    for k in K:
        at = first + datetime.timedelta(seconds=step * int(k))
        line = row.format(k=k, t=T[k], u=U[k], y=Y[k], ms=10 * k, at=at, f=f"{at:%f}"[:3])
        lines.append(line.replace(".", mark))
    return header + "\n".join(lines) + "\n"


def with_line(content, number, line):
    lines = content.split("\n")
    lines.insert(number - 1, line)
    return "\n".join(lines)


@pytest.fixture
def read(tmp_path):
    def read(content, saved_as="utf-8", **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content.encode(saved_as))
        return read_log(path, **options)

    return read


def assert_same_rows(log, u=-2, y=-1, dt=0.01):
    assert (log.dt, log.even) == (pytest.approx(dt), True)
    np.testing.assert_allclose(log[u], U, atol=1e-12)
    np.testing.assert_allclose(log[y], Y, atol=1e-12)


@pytest.mark.parametrize("path", sorted(SAVED.glob("made_*")), ids=lambda path: path.stem)
def test_saved_forms_read_as_the_plain_file(path):
    if "cut" in path.name:
        with pytest.warns(LogWarning, match=r"last line \(202\)"):
            log = read_log(path)
    else:
        log = read_log(path)
    assert_same_rows(log, 1, 2)
    np.testing.assert_allclose(log[0], T, atol=1e-12)
    assert len(log.names) == 3
    assert log[1].flags.writeable


NAMED = {
    "savetxt": table("# t u y\n", "{t:.18e} {u:.18e} {y:.18e}"),
    "matlab": table("% rig 4, run 2\n% t,u,y\n"),
    "comments": with_line(table("# rig 4, 20, 30\nt,u,y\n# go\n"), 50, "# valve at 5, 6, 7"),
    "inline comment": table().replace("21.162", "21.162  # warm, at last"),
    "blank rows": with_line(table("t,u,y\n\n"), 9, ",,") + "\n\n,,\n",
    "old mac": table().replace("\n", "\r"),
    "no last newline": table().rstrip(),
    "power cut": table() + "\0" * 500,
    "excel sep": table("sep=;\nt;u;y\n", "{t:.2f};{u:.0f};{y:.3f}", mark=","),
    "padded title": table("Step test,,\nDate:,04/03/2026,\n,,\nt,u,y\n"),
    "quoted commas": table(row='"{t:.2f}","{u:.1f}","{y:.3f}"', mark=","),
    "spaces and commas": table("t u y\n", "{t:.2f} {u:.1f} {y:.3f}", mark=","),
    "comma and tab": table("t,\tu,\ty\n", "{t:.2f},\t{u:.1f},\t{y:.3f}"),
    "double tabs": table("t\tu\ty\n", "{t:.2f}\t\t{u:.1f}\t\t{y:.3f}"),
    "aligned units": table("t [s]  u [%]  y [deg C]\n---- ---- ----\n", "{t:6.2f} {u:6} {y:8.3f}"),
    "units in cells": table(row="{t:.2f} s,{u:.0f}%,{y:.3f} °C"),
    "fortran": table(row="{t:.2f},{u:.3f}D+00,{y:.3f}"),
    "index": table(",t,u,y\n", "{k}," + ROW),
    "status": table("t,state,u,y\n", "{t:.2f},run {k},{u},{y:.3f}"),
    "status first": table("state,t,u,y\n", "AUTO," + ROW),
    "notes": table("t,u,y,note\n", ROW + ",").replace("21.162,", '21.162,"door\nopen, 5 s"'),
    "groups": table("Clock,Heater,Sensor\nt,u,y\n[s],[%],[°C]\n"),
    "wrapped header": table('"t\n(s)","u\n(%)",y\n'),
    "milliseconds": table("time_ms,u,y\n", "{ms},{u},{y:.3f}"),
    "millis": table("millis,u,y\n", "{ms},{u},{y:.3f}"),
    "unix ms": table("timestamp,u,y\n", "17726184{ms:05d},{u},{y:.3f}"),
    "labelled": table("booting\n", "t:{t:.2f},u:{u},y:{y:.3f}"),
    "assigned": table("", "t={t:.2f} u={u} y={y:.3f}"),
    "labels and units": table("", "t: {t:.2f} s  u: {u} %  y: {y:.3f} C"),
    "labels and a status": table("", "t={t:.2f} u={u} y={y:.3f} OK"),
    "tuples": table(row="({t:.2f}, {u}, {y:.3f})"),
    "arrays": table("t u y\n", "[ {t:.2f} {u} {y:.3f}]"),
    "bytes": table("b't,u,y\\r\\n'\n", "b'" + ROW + "\\r\\n'"),
    "json lines": table("", '{{"t": {t:.2f}, "u": {u}, "y": {y:.3f}}}'),
    "each row in one cell": table('"t,u,y"\n', f'"{ROW}"'),
    "durations": table(row="0 days {at:%T.%f},{u},{y:.3f}"),
    "compact date": table(row="{at:%Y%m%d_%H%M%S}.{f},{u},{y:.3f}", start="2026-03-04 23:59:59"),
    "ctime": table(row="{at:%a %b %e %T}.{f} {at:%Y},{u},{y:.3f}", start="2026-03-04 23:59:59"),
    "serial monitor": table("", "{at:%H:%M:%S}.{f} -> u:{u} y:{y:.3f}"),
    "serial monitor header": table("09:59:59.000 -> u,y\n", "{at:%T}.{f} -> {u},{y:.3f}"),
    "clock over midnight": table(row="{at:%T}.{f},{u},{y:.3f}", start="2026-03-04 23:59:59"),
    "minutes over the hour": table(row="{at:%M:%S}.{f},{u},{y:.3f}", start="2026-03-04 10:59:59"),
    "noon": table(
        row="{at:%m/%d/%Y %I:%M:%S}.{f} {at:%p},{u},{y:.3f}", start="2026-03-04 11:59:59"
    ),
    "day first": table(row="{at:%d/%m/%y %T}.{f},{u},{y:.3f}", start="2026-03-04 23:59:59"),
    "month first": table(row="{at:%m/%d/%Y %T}.{f},{u},{y:.3f}", start="2026-03-04 23:59:59"),
    "month name": table(row="{at:%d-%b-%Y %T}.{f},{u},{y:.3f}"),
    "zone": table(row="{at:%FT%T}.{f}+05:30,{u},{y:.3f}"),
    "date, time": table("Date,Time,u,y\n", "{at:%D,%T}.{f},{u},{y:.3f}", "2026-03-04 23:59:59"),
    "date time": table("time u y\n", "{at:%F %T}.{f} {u} {y:.3f}"),
    "plc": table("Date,Time,Millitm,u,y\n", "{at:%D,%T},{f},{u},{y:.3f}"),
    "data logger": table(
        '"TOA5","CR1000"\n"t","k","u","y"\n"s","RN","%","C"\n"","","Avg","Smp"\n',
        "{t:.2f},{k},{u},{y:.3f}",
    ),
    "chinese date": table(row="2026年3月4日 {at:%T}.{f},{u},{y:.3f}"),
    "labview": table(
        "LabVIEW Measurement\t\nWriter_Version\t2\nDate\t2026/03/04\n***End_of_Header***\t\n\n"
        "Channels\t2\t\t\nSamples\t200\t200\t\nX_Dimension\tTime\tTime\t\n***End_of_Header***\t\t\t\n"
        "X_Value\tu\ty\tComment\n",
        "{t:.6f}\t{u:.6f}\t{y:.6f}",
    ),
    "scope": table(
        "Model,MSO54\nSample Interval,1.0e-02\nRecord Length,200\nVertical Scale,1,2\n"
        "Vertical Units,V,V\nLabel,,\nTIME,u,y\n"
    ),
    "scope with a stated step": table(
        "X,u,y,Start,Increment,\nSequence,Volt,Volt,-1.0e+00,1.0e-02\n", "{k},{u},{y:.3f},"
    ),
}


@pytest.mark.parametrize("form", NAMED)
def test_other_forms(read, form):
    assert_same_rows(read(NAMED[form]), "u", "y")


def test_scope_channels_named_by_number(read):
    assert_same_rows(read(table("x-axis,1,2\nsecond,Volt,Volt\n")), "1", "2")


def test_scope_settings_beside_the_data(read):
    content = table("", ",,," + ROW + ",").replace(",,,", "Record Length,2.0e2,,", 1)
    assert_same_rows(read(content.replace("\n,,,", "\nSource,CH1,,", 1)), 4, 5)


def test_columns_numbered_by_pandas(read):
    assert_same_rows(read(table(",0,1\n")), "0", "1")


def test_an_unknown_form_of_time_is_pointed_out(read):
    with pytest.warns(LogWarning, match="'time' is in no known form"):
        assert read("time,y\nweek 1 day 1,5\nweek 1 day 2,6\n").dt is None


def test_title_over_a_table_without_names(read):
    assert_same_rows(read(table("Step test 4\n")))


@pytest.mark.parametrize(
    ("header", "saved_as"),
    [
        ("Zeit,Stellgröße,Temperatur [°C]", "cp1252"),
        ("temps,débit [µl/s],température", "cp1252"),
        ("Время,Вход,Температура", "cp1251"),
        ("time,u,y (°C)", "cp1252"),
        ("t,T°,µ", "cp1252"),
        ("tiempo,señal,presión", "cp1252"),
        ("时间,输入,温度", "gbk"),
        ("t,I µA,T°C", "cp1252"),
        ("時刻,入力,炉内温度", "cp932"),
        ("時間,ヒーター,センサー", "cp932"),
        ("시간,입력,온도", "cp949"),
        ("χρόνος,είσοδος,έξοδος", "cp1253"),
        ("t,Ω,µ°±→✓", "utf-8"),
        ("時刻,入力,温度", "utf-8-sig"),
        ("الوقت,دخل,خرج", "utf-8"),
        ("ώρα,είσοδος,έξοδος", "utf-16-be"),
        ("समय,निवेश,तापमान", "utf-32"),
    ],
)
@pytest.mark.parametrize("preamble", ["", "# a setting of the instrument\n" * 30], ids=len)
def test_headers_in_any_script(read, header, saved_as, preamble):
    log = read(table(preamble + header + "\n"), saved_as)
    assert log.names == tuple(header.split(","))
    assert_same_rows(log)


def test_named_encoding(read):
    assert read(table("czas,moc,prędkość\n"), "cp1250", encoding="cp1250").names[2] == "prędkość"


def test_a_wrapped_row_that_is_cut_short(read):
    with pytest.warns(LogWarning, match="cut short"):
        assert_same_rows(read(NAMED["tuples"] + "(2.00, 50.0, 28.525"))


def test_one_quoted_number_is_not_a_row(read):
    np.testing.assert_allclose(read(table("y\n", '"{y:.4f}"', mark=","))["y"], Y)


def test_columns_by_loose_name(read):
    log = read("Time (s),T (°C),Speed [rpm],Speed [rpm],mode\n0,20,5,6,on hold\n1,21,5,6,run\n")
    assert log["t"].tolist() == [20, 21]
    assert (log.time_name, log.units["T (°C)"], len(log)) == ("Time (s)", "°C", 2)
    assert log[3].tolist() == [6, 6]
    assert "speed" in log
    assert list(log.to_pandas()) == list(log.names[:4])
    with pytest.raises(KeyError, match=r"no column 'flow'.*Speed"):
        log["flow"]
    with pytest.raises(ValueError, match="holds text"):
        log["mode"]


@pytest.mark.parametrize("header", ["u,y", "T,y", "k,y"])
def test_a_signal_is_not_taken_for_the_clock(read, header):
    rising = 20 - 20 * np.exp(-K / 30) if header == "T,y" else K
    assert read(header + "\n" + "".join(f"{a:.3f},1.5\n" for a in rising)).dt is None


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('t,y\n0.5,"1,250.5"\n1.0,"1,250"\n1.5,990\n', {}, [1250.5, 1250, 990]),
        ("t;y\n0,5;1.250,5\n1,0;1 250,5\n1,5;\u22123\n", {}, [1250.5, 1250.5, -3]),
        ("t\ty\n0\t1,250\n1\t1,300\n", {"decimal": ","}, [1.25, 1.3]),
        ("t\ty\n0\t1,250\n1\t1,300\n", {"decimal": "."}, [1250, 1300]),
        ("y\n1,250\n1,300\n", {"decimal": ","}, [1.25, 1.3]),
        ("y\n1.5\n2.5\n", {}, [1.5, 2.5]),
        ("t,y\n0,TRUE\n1,FALSE\n", {}, [1, 0]),
        ("t,y\n0,5\n1,7", {}, [5, 7]),
        ("t,y\n0,5\n", {}, [5]),
    ],
)
def test_numbers(read, content, options, expected):
    assert read(content, **options)["y"].tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("t,u,y\n", "no rows of numbers"),
        ("PK\x03\x04", "workbook"),
        ("y\n1,250\n1,300\n", "line 2.*ambiguous"),
        ("1,250\n1,300\n", "line 1.*ambiguous"),
        ("t,y\n0,990\n1,1,250\n2,980\n3,970\n", "line 3.*ambiguous"),
        ("t\ty\n0\t1,250\n1\t1,300\n", "line 2.*ambiguous"),
        ("t;y\n0;990\n1;1,250\n", "line 3.*ambiguous"),
        ("t;y\n0;990\n1;1.250\n", "line 3.*ambiguous"),
        ("t;y\n0,5;1.250\n1,5;1.300\n", "line 2.*decimal"),
        (table(mark=","), "line 2.*ambiguous"),
        (table("", mark=","), "line 1.*ambiguous"),
        (table().replace("21.162", "2l.162"), "line 3, column 'y': '2l.162'"),
        (table().replace("21.125", "about 21"), "line 2, column 'y'"),
        (table().replace("28.488", "28\x00488"), "line 201"),
        (table().replace("28.414\n", "28.414"), "line 199.*5 cells for 3"),
        (table() + "2.00;50.0;28.525\n", "line 202"),
        ("t,y\n0,900 mV\n1,950 mV\n2,1.1 V\n", "line 4.*1.1 V"),
        ("t,y\n01/02/2026,1\n01/03/2026,2\n01/04/2026,3\n", "line 2.*day_first"),
        ("t,y\n10:00,1\n10:01,2\n", "line 2.*time_unit"),
        ("t,y\n" + "1" * (3 * text.BLOCK), "longer than the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_doubt_and_damage_are_refused_with_the_line(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_spreadsheet_serial_dates(read):
    rows = "".join(f"{46085.4 + 5 * k / 86400:.10f},1\n" for k in K)
    assert read("Time,y\n" + rows).dt == pytest.approx(5)


def test_options_settle_doubtful_times(read):
    assert read("t,y\n01/02/2026,1\n01/03/2026,2\n", day_first=False).dt == 86400
    assert read("t,y\n10:00,1\n10:01,2\n", time_unit="min").dt == 60
    assert read("t,y\n10:00,1\n10:01,2\n", time_unit="s").dt == 1
    assert read("y,tick\n1,0\n2,5\n", time="tick", time_unit="ms").dt == 0.005


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (table() + "2.00,50.000,28.5", "cut short"),
        (table() + "2.00,50.000,", "cut short"),
        (table() + "Total,9000,4961.3\n", "line 202"),
        (with_line(table(), 100, "t,u,y"), "line 100"),
        (with_line(table(), 3, "Heater on"), "line 3"),
        (table() + "\nSamples,200\nEnd of log at 10:00\n", "skipped 2 line"),
        ("00,21.088\n" + table(""), "line 1, which is not a whole row"),
        ("t,u,y\n" + "\n".join(reversed(table("").split())), "reversed"),
    ],
    ids=lambda value: value[-12:],
)
def test_what_is_not_data_is_dropped_with_a_notice(read, content, notice):
    with pytest.warns(LogWarning, match=notice):
        assert_same_rows(read(content))


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#DIV/0!", "---"])
def test_missing_values_are_nan_until_resampled(read, cell):
    with pytest.warns(LogWarning, match="'y' has 1 missing.*row 2"):
        log = read(table().replace("21.162", cell))
    assert np.flatnonzero(np.isnan(log["y"])).tolist() == [1]
    assert_same_rows(log.resample())


def test_a_gap_keeps_every_row_and_warns(read):
    lines = table().split("\n")
    content = "\n".join(lines[:15] + lines[21:])
    with pytest.warns(LogWarning, match="uneven.*row 15"):
        log = read(content)
    assert (len(log), log.even) == (194, False)
    assert_same_rows(log.resample(hold="u"))
    assert len(read(content, resample=True)) == 200
    assert read(content, resample=0.1).dt == 0.1
    with pytest.raises(ValueError, match="the limit is"):
        log.resample(1e-12)


def test_a_coarse_clock_repeats(read):
    with pytest.warns(LogWarning, match="uneven"):
        log = read(table(row="{at:%T},{u},{y:.3f}", step=0.25))
    assert log.dt == pytest.approx(0.25, rel=0.02)
    assert_same_rows(log.resample(0.25), dt=0.25)


def test_a_clock_that_restarts_cannot_be_resampled(read):
    with pytest.raises(ValueError, match="backwards at row 201"):
        read(table() + table(""), resample=True)


def test_lines_are_counted_across_blocks(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 256)
    assert_same_rows(read(with_line(table(), 120, "# note")))
    with pytest.raises(ValueError, match="line 200, column 'y'"):
        read(table().replace("28.451", "x"))


def test_a_decimal_comma_first_seen_in_a_later_block(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 256)
    assert read("u;y\n" + "0;1\n" * 200 + "0;1,5\n")["y"][-1] == 1.5


@pytest.mark.parametrize("block", [256, text.BLOCK])
@pytest.mark.parametrize(
    "zones", [("", ""), ("Z", "Z"), ("+01:00", "+01:00"), ("Z", "+00:00"), ("+00", "Z")]
)
def test_iso_stamps_across_blocks(read, monkeypatch, block, zones):
    monkeypatch.setattr(text, "BLOCK", block)
    rows = (f"2026-03-04T10:{k // 60:02}:{k % 60:02}{zones[k > 100]},{k}\n" for k in range(200))
    np.testing.assert_array_equal(read("t,y\n" + "".join(rows)).time, np.arange(200))


def test_a_second_header_in_another_order_is_refused(read):
    with pytest.raises(ValueError, match=r"line 150.*another order"):
        read(with_line(table(), 150, "t,y,u"))
