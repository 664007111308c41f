"""Writing all of an experiment's tables and figures."""

from pathlib import Path

import pandas as pd

from gpclust.analysis.display import Section, to_latex, to_markdown
from gpclust.analysis.fitness_curves import draw_fitness_curves
from gpclust.analysis.outputs import figure_files, table_files
from gpclust.analysis.results import Experiment, write_frame
from gpclust.analysis.significance import significance_sections, significance_table
from gpclust.analysis.style import figure_style, save_figure
from gpclust.analysis.summary import summarize, summary_sections
from gpclust.runtime.files import atomic_path

_TABLES = {
    "summary": (summarize, summary_sections),
    "significance": (significance_table, significance_sections),
}
_FIGURES = {"fitness_by_generation": draw_fitness_curves}


def write_analysis(experiment: Experiment, folder: Path) -> None:
    """Write the files that `outputs.experiment_files` lists."""
    for name, (compute, present) in _TABLES.items():
        table = compute(experiment)
        paths = {form: folder / path for form, path in table_files(experiment.name, name).items()}
        _write_table(table, present(experiment, table), paths)
    with figure_style():
        for name, draw in _FIGURES.items():
            figure = draw(experiment)
            for path in figure_files(experiment.name, name).values():
                save_figure(figure, folder / path)


def _write_table(table: pd.DataFrame, sections: list[Section], paths: dict[str, Path]) -> None:
    write_frame(table, paths["parquet"])
    for form, render in (("md", to_markdown), ("tex", to_latex)):
        with atomic_path(paths[form]) as scratch:
            scratch.write_text(render(sections), encoding="utf-8")
