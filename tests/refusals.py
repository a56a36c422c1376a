"""Expecting a refusal."""

import re
from contextlib import contextmanager

import pytest

from kodkod import KodkodError


@contextmanager
def refused(pattern):
    """Like `pytest.raises`, but the pattern is for the message as the command line words it."""
    with pytest.raises(KodkodError) as caught:
        yield caught
    assert re.search(pattern, caught.value.message), caught.value.message
