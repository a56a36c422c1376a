import pytest
from tables.helpers import source_of, write


@pytest.fixture
def load(tmp_path):
    """Read a text as `ingest` would, and return its source."""
    return lambda text, format=None, name="t.csv", **options: source_of(write(tmp_path, text, name), format, **options)
