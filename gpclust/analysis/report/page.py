"""Filling the report's template with a study's tables and the figures that are already drawn."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from gpclust.analysis import outputs
from gpclust.analysis.catalog import FIGURE_MAKERS
from gpclust.analysis.notes import status_note
from gpclust.analysis.permutations import AMPLE
from gpclust.analysis.report.findings import findings
from gpclust.analysis.report.provenance import provenance
from gpclust.analysis.results import Experiment, Results
from gpclust.analysis.sections import Section, Table
from gpclust.runtime.errors import InputError
from gpclust.runtime.templates import html_environment
from gpclust.runtime.wording import counted

_PIXELS_AN_INCH = 150  # Shows a figure's smallest text about as large as the page's.


class Picture(NamedTuple):
    caption: str
    path: str
    png_base64: str
    width: int


class Chapter(NamedTuple):
    title: str
    scope: str
    findings: list[str]
    pictures: list[Picture]
    tables: list[tuple[str, Sequence[Section]]]  # by the path of each without its ending


def render_report(results: Results, chapters: list[Chapter], tables: dict[str, Table]) -> str:
    """`chapters` are those of the experiments, and `tables` those of the whole study."""
    folder, runs = results.folder.resolve(), results.runs
    whole = Chapter("The whole study", "", _findings_of(tables), [], _by_path(None, tables))
    template = html_environment("gpclust.analysis.report").get_template("page.html.jinja")
    return template.render(
        name=f"{folder.parent.name} (partial)" if folder.name == "partial" else folder.name,
        gaps=status_note(runs),
        scope=f"{counted(len(runs), 'run')} of {counted(runs['method'].nunique(), 'method')} on "
        f"{counted(len(results.datasets), 'dataset')}.",
        chapters=[*chapters, whole],
        provenance=provenance(results),
    )


def experiment_chapter(experiment: Experiment, tables: dict[str, Table], folder: Path) -> Chapter:
    """Its figures are read from `folder`."""
    name, pictures = experiment.name, []
    for figure in outputs.figure_names(experiment.outputs, list(experiment.datasets.index)):
        path = outputs.figure_files(name, figure)["png"]
        file = folder / path
        if not file.is_file():
            raise InputError(f"there is no {file}; `gpclust analyze` without options writes it")
        with Image.open(file) as image:
            width = round(_PIXELS_AN_INCH * image.width / image.info["dpi"][0])
        encoded = base64.b64encode(file.read_bytes()).decode()
        pictures.append(Picture(FIGURE_MAKERS[figure.kind].CAPTION, path, encoded, width))
    sentences = findings(experiment) + _findings_of(tables)
    return Chapter(name, _scope(experiment), sentences, pictures, _by_path(name, tables))


def _findings_of(tables: dict[str, Table]) -> list[str]:
    return [sentence for table in tables.values() for sentence in table.findings]


def _by_path(
    experiment: str | None, tables: dict[str, Table]
) -> list[tuple[str, Sequence[Section]]]:
    return [(outputs.table_stem(experiment, name), own.sections) for name, own in tables.items()]


def _scope(experiment: Experiment) -> str:
    runs = experiment.runs
    scope = f"{counted(runs['method'].nunique(), 'method')} on "
    scope += counted(len(experiment.datasets), "dataset")
    counts = runs[~runs["deterministic"]].groupby(["dataset", "method"]).size()
    if counts.empty:
        return f"{scope}."
    least, most = counts.min(), counts.max()
    scope += f", with {f'{least} to ' if least < most else ''}{counted(most, 'seed')}"
    if most == 1:
        return f"{scope}, so a difference on one dataset may be chance."
    return f"{scope}." if least >= AMPLE else f"{scope}, so tests have little power."
