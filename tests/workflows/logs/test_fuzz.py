"""Whatever is done to a file, the reader returns a log or a clear ValueError."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nncontrol.workflows.logs import read_log

SAVED = sorted((Path(__file__).parents[2] / "data" / "logs").glob("made_*"))
PIECES = [
    *(bytes([byte]) for byte in b',;\t |\n\r"#%.-+:/eET0159\0\xff\xb0'),
    *b"nan inf 1e999 t Ts ms time TRUE 12:30 23:59:59 31/02/2026 2026-03-04 0000-00-00 y:".split(),
]
scraps = st.lists(st.sampled_from(PIECES), max_size=40).map(b"".join)


@st.composite
def damaged_files(draw):
    content = draw(st.sampled_from(SAVED)).read_bytes()[: draw(st.integers(0, 400))]
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(content)))
        scrap = b"".join(draw(st.lists(st.sampled_from(PIECES), max_size=3)))
        content = content[:at] + scrap + content[at + draw(st.integers(0, 12)) :]
    return content


@pytest.mark.filterwarnings("ignore::nncontrol.workflows.logs.LogWarning")
@settings(max_examples=300, deadline=None, derandomize=True)
@given(damaged_files() | scraps | st.binary(max_size=60), st.booleans())
def test_only_clear_errors_come_out(tmp_path_factory, content, resample):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(content)
    try:
        log = read_log(path, resample=resample)
    except ValueError as error:
        causes = ("line ", "found no", "empty", "encoding", "resample", "limit", "mixes", "CSV")
        assert any(cause in str(error) for cause in causes), error  # noqa: PT017
    else:
        assert len(log) > 0
        assert all(log[name].shape == (len(log),) for name in log.numeric)
        assert log.dt is None or log.dt > 0
