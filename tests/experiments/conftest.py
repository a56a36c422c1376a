import sys

import pytest


@pytest.fixture
def user_module(tmp_path, monkeypatch):
    """Write `mine.py` into a fresh working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield (tmp_path / "mine.py").write_text
    sys.modules.pop("mine", None)
