"""Which tables and figures there are, and where they go in a results folder.

Nothing heavy is imported, since the workflow plans with this. `catalog` says what makes each.
"""

from collections.abc import Sequence
from typing import NamedTuple

TABLES = (
    *("main_score", "other_scores"),
    *("summary", "comparison", "significance", "wins", "ranks", "time_vs_ari"),
    *("sweep", "f_measure"),
)
FIGURES = (
    *("box_plots", "fitness_by_generation", "critical_difference", "time_vs_ari"),
    *("sweep", "score_by_evaluations", "ari_by_size", "trees", "maps"),
)
FIGURES_OF_EACH_DATASET = ("trees", "maps")
STUDY_TABLES = ("datasets", "published")
TABLE_ENDINGS = {"parquet": ".parquet", "md": ".md", "tex": ".tex", "fragment": "-fragment.tex"}
FIGURE_FORMATS = ("pdf", "png")
REPORT = "report.html"
# Starts a reason in `score_errors` that is no fault of the method, so the run is not ranked last.
NOT_COMPUTED = "not computed: "


class Outputs(NamedTuple):
    """The tables and figures that an experiment asks for."""

    tables: Sequence[str] = TABLES[: TABLES.index("sweep")]
    figures: Sequence[str] = FIGURES[: FIGURES.index("sweep")]

    def with_sweep(self) -> "Outputs":
        return Outputs((*self.tables, "sweep"), (*self.figures, "sweep"))

    def adding(self, names: Sequence[str]) -> "Outputs":
        """A name that both a table and a figure have adds both."""
        tables, figures = ([name for name in names if name in kind] for kind in (TABLES, FIGURES))
        return Outputs(
            [name for name in tables if name not in self.tables] + list(self.tables),
            [name for name in figures if name not in self.figures] + list(self.figures),
        )


class FigureName(NamedTuple):
    kind: str
    dataset: str | None = None

    def __str__(self) -> str:
        return self.kind if self.dataset is None else f"{self.kind}-{self.dataset}"


DEFAULT_OUTPUTS = Outputs()


def figure_names(outputs: Outputs, datasets: Sequence[str]) -> list[FigureName]:
    return [
        FigureName(kind, dataset)
        for kind in outputs.figures
        for dataset in (datasets if kind in FIGURES_OF_EACH_DATASET else [None])
    ]


def table_stem(experiment: str | None, table: str) -> str:
    """Its path without an ending. A table of no experiment is about the whole study."""
    return f"tables/{table}" if experiment is None else f"tables/{experiment}/{table}"


def table_files(experiment: str | None, table: str) -> dict[str, str]:
    """The path of each format."""
    return {kind: table_stem(experiment, table) + end for kind, end in TABLE_ENDINGS.items()}


def figure_files(experiment: str, figure: FigureName) -> dict[str, str]:
    """The path of each format."""
    return {ending: f"figures/{experiment}/{figure}.{ending}" for ending in FIGURE_FORMATS}


def maps_file(experiment: str) -> str:
    return f"maps-{experiment}.parquet"


def experiment_files(
    experiment: str, outputs: Outputs = DEFAULT_OUTPUTS, datasets: Sequence[str] = ()
) -> list[str]:
    """All that an experiment's analysis writes, whatever the methods, seeds and labels."""
    groups = [table_files(experiment, table) for table in outputs.tables]
    groups += [figure_files(experiment, figure) for figure in figure_names(outputs, datasets)]
    maps = [maps_file(experiment)] if "maps" in outputs.figures else []
    return [*(path for group in groups for path in group.values()), *maps]


def study_files() -> list[str]:
    tables = [path for table in STUDY_TABLES for path in table_files(None, table).values()]
    return [*tables, REPORT]


def place_in_report(path: str) -> dict[str, object]:
    """Where `snakemake --report` lists one of these files."""
    match path.split("/"):
        case kind, experiment, name:
            return {"category": experiment, "subcategory": kind, "labels": {"file": name}}
    return {"category": "The whole study", "labels": {"file": path.rpartition("/")[2]}}
