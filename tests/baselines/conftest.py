from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def published_figures():
    """Both papers' figures, by method and dataset."""
    folder = Path(__file__).parents[2] / "data" / "published"
    tables = [pd.read_csv(folder / name) for name in ("gpgc.csv", "gp-kmeans.csv")]
    return pd.concat(tables).set_index(["method", "dataset"]).sort_index()
