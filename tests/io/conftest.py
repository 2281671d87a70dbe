import pytest

from cyclust.io import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes exactly as given, and read the file."""

    def read(content, name="table.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read
