"""A new kind of column is one class: fits, model files and explanations follow."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, load
from gpclust.baselines import KMeans
from gpclust.explain import explain, write_report
from gpclust.tables.kinds import KINDS, Kind
from gpclust.tables.kinds.dates import Date

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}


@dataclass(frozen=True)
class TimeOfDay(Kind):
    name: ClassVar[str] = "time of day"
    holds: ClassVar[str] = "times of day"

    @classmethod
    def of(cls, cells, hints):
        return cls() if pa.types.is_duration(cells.values.type) else None

    def read(self, cells, options):
        return Date().read(cells, options)

    def encode(self, numbers):
        return np.column_stack([np.sin(2 * np.pi * numbers), np.cos(2 * np.pi * numbers)])

    def features(self, column):
        return [f"sin {column}", f"cos {column}"]


@pytest.fixture
def tables():
    """A table with such a column, and the same with it encoded by hand."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"at": pd.to_timedelta(rng.integers(24, size=40), "h"), "x": rng.random(40)}
    )
    angle = 2 * np.pi * (frame["at"] / pd.Timedelta(days=1))
    KINDS.insert(0, TimeOfDay)
    yield frame, pd.DataFrame({"sin at": np.sin(angle), "cos at": np.cos(angle), "x": frame.x})
    KINDS.remove(TimeOfDay)


@pytest.mark.parametrize("make", [GPGC, AdaptiveGPGC, lambda **given: GPKMeans(3, **given)])
def test_every_use_of_a_model_goes_through_its_preparation(make, tables, tmp_path):
    frame, by_hand = tables
    model, expected = make(**QUICK).fit(frame), make(**QUICK).fit(by_hand)
    assert model.formulas_ == expected.formulas_
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(frame[::-1]), expected.labels_[::-1])
    assert explain(loaded, frame).to_text() == explain(expected, by_hand).to_text()
    write_report(loaded, frame, tmp_path / "report.html")
    assert "cos at" in (tmp_path / "report.html").read_text("utf-8")


def test_so_does_a_baseline(tables):
    labels = [KMeans(3, random_state=0).fit_predict(table) for table in tables]
    np.testing.assert_array_equal(*labels)
