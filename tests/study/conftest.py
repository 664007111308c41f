import os
import sys

import pytest


@pytest.fixture(autouse=True)
def _search_paths(monkeypatch):
    """A study adds to both, and other tests share this process."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PATH", os.environ["PATH"])
