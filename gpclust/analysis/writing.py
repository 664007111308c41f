"""Writing the files that `outputs` lists."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from gpclust.analysis import outputs
from gpclust.analysis.catalog import FIGURE_MAKERS, STUDY_TABLE_MAKERS, TABLE_MAKERS
from gpclust.analysis.figures.style import paper_style, save_figure
from gpclust.analysis.latex import to_document, to_fragment
from gpclust.analysis.map_points import write_points
from gpclust.analysis.report.page import experiment_chapter, render_report
from gpclust.analysis.results import Experiment, Results, write_frame
from gpclust.analysis.sections import Table, to_markdown
from gpclust.runtime.file_sets import claim, link_or_copy
from gpclust.runtime.files import write_file


def write_analysis(
    results: Results, experiments: Sequence[Experiment], with_report: bool
) -> list[str]:
    """Replace these experiments' files, and perhaps the report, all together. Lists the files."""
    names = [
        name
        for own in experiments
        for name in outputs.experiment_files(own.name, own.outputs, list(own.datasets.index))
    ]
    # Experiments may be analysed side by side, but not while the report reads their figures.
    needed = list(results.experiments.values()) if with_report else experiments
    locks = [f"experiment-{own.name}" for own in needed]
    if with_report:
        names += outputs.study_files()
        locks.append(outputs.REPORT)
    with ExitStack() as stack:
        for lock in locks:
            files = stack.enter_context(claim(results.folder / lock, results.folder))
        draft, chapters = stack.enter_context(files.replacing(names)), []
        for experiment in needed:
            tables = {name: TABLE_MAKERS[name](experiment) for name in experiment.outputs.tables}
            is_written = experiment in experiments
            if is_written:
                _write_tables(draft, experiment.name, tables)
                _write_figures(draft, experiment)
            if with_report:
                figures_folder = draft if is_written else results.folder
                chapters.append(experiment_chapter(experiment, tables, figures_folder))
        if with_report:
            tables = {name: make(results) for name, make in STUDY_TABLE_MAKERS.items()}
            _write_tables(draft, None, tables)
            write_file(draft / outputs.REPORT, render_report(results, chapters, tables))
    return names


def table_texts(experiment: str | None, name: str, table: Table) -> dict[str, str]:
    """The table in each format that people read, by its path."""
    paths, label = (
        outputs.table_files(experiment, name),
        f"{experiment}-{name}" if experiment else name,
    )
    return {
        paths["md"]: to_markdown(table.sections),
        paths["tex"]: to_document(table.sections),
        paths["fragment"]: to_fragment(table.sections, label),
    }


def _write_tables(folder: Path, experiment: str | None, tables: dict[str, Table]) -> None:
    for name, table in tables.items():
        write_frame(table.frame, folder / outputs.table_files(experiment, name)["parquet"])
        for path, text in table_texts(experiment, name, table).items():
            write_file(folder / path, text)


def _write_figures(folder: Path, experiment: Experiment) -> None:
    if "maps" in experiment.outputs.figures:
        # Maps read these from the folder that they are drawn in.
        for name in ("labels.parquet", outputs.maps_file(experiment.name)):
            if (experiment.folder / name).is_file() and not (folder / name).exists():
                link_or_copy(experiment.folder / name, folder / name)
        experiment = replace(experiment, folder=folder)
        write_points(experiment)
    with paper_style():
        for figure in outputs.figure_names(experiment.outputs, list(experiment.datasets.index)):
            subject = experiment if figure.dataset is None else experiment.on(figure.dataset)
            paths = outputs.figure_files(experiment.name, figure).values()
            save_figure(FIGURE_MAKERS[figure.kind].draw(subject), [folder / path for path in paths])
