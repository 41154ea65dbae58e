import pytest

from foretell.tables.options import ReadOptions
from foretell.tables.read import read_table


@pytest.fixture(autouse=True)
def _no_warnings(recwarn):
    yield
    heard = {f"{w.filename}:{w.lineno}: {w.message}" for w in recwarn if w.category is not ResourceWarning}
    assert not heard, "\n".join(heard)


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes from a file, and anything else as it is."""

    def saved(content, name):
        if not isinstance(content, str | bytes):
            return content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    def read(content, *, name="data.csv", future=None, like=None, every_column=False, **options):
        data, future = saved(content, name), saved(future, "future.csv")
        return read_table(data, ReadOptions(**options), future=future, like=like, every_column=every_column)

    return read
