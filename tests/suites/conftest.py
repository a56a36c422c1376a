import pytest


@pytest.fixture
def archive(archive):
    """An empty archive that stays open, which saves most of these tests' time."""
    with archive._store.hold(write=True, creating=True):
        yield archive
