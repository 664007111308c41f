import pytest

from gpclust.tables.reading import read_table


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file and read it, with messages that name flags."""

    def write_and_read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, from_flags=True, **options)

    return write_and_read
