"""The results that the repository ships: the manual quotes them, and today's code repeats them."""

import shutil

import pandas as pd
import pytest

from docs import record, verdicts
from gpclust.cli.main import main

FILES = sorted(record.SHIPPED.glob("*.parquet"))


@pytest.fixture
def results(tmp_path):
    for path in FILES:
        shutil.copy(path, tmp_path)
    return tmp_path


def test_they_are_small_and_name_no_folder_or_host():
    assert 0 < sum(path.stat().st_size for path in FILES) < 8e6
    runs, datasets = (
        pd.read_parquet(record.SHIPPED / f"{n}.parquet") for n in ("runs", "datasets")
    )
    assert runs["machine"].str.fullmatch(r"machine \d+").all()
    for text in (*datasets["path"], *datasets["definition"], *runs["parameters"].unique()):
        assert not text.startswith("/") and '"/' not in text


def test_the_pages_verdicts_are_theirs():
    table = verdicts.table(str(record.SHIPPED))
    assert table.count("\n") > 2 and f"\n\n{table}\n\n" in record.PAGE.read_text("utf-8")


@pytest.mark.slow
def test_the_manuals_tables_are_rebuilt_from_them(results):
    assert main(["analyze", str(results)]) == 0
    tables = dict(record.copies(results, "tables", "tables"))
    assert tables
    for copy, table in tables.items():
        assert copy.read_text("utf-8") == record.as_page(table), f"{copy.name}: run `make record`"
    figures = dict(record.copies(results, "images", "figures"))
    assert figures and all(figure.is_file() for figure in figures.values())


@pytest.mark.slow
def test_a_sample_of_the_runs_gives_the_same_results(results, published_data, capsys):
    sample = ["--sample-only", "--sample", "4", "--data-folder", str(published_data)]
    assert main(["study", "verify", str(results), *sample]) == 0
    assert capsys.readouterr().out.count("a new fit of") == 4
