import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.browser"]


@pytest.fixture(scope="session")
def published_data():
    """The folder of third-party datasets, with handl/, opensubspace/ and suite/ in it."""
    folder = os.environ.get("GPCLUST_DATA")
    if not folder:
        pytest.skip("GPCLUST_DATA does not name the folder of published datasets")
    assert Path(folder, "handl").is_dir(), f"GPCLUST_DATA={folder} has no handl/ folder"
    return Path(folder).resolve()
