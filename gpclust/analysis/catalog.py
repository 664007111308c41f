"""What makes each table and figure that `outputs` names."""

from collections.abc import Callable
from typing import Protocol

from matplotlib.figure import Figure

from gpclust.analysis.figures import (
    ari_by_size,
    box_plots,
    by_evaluations,
    critical_difference,
    curves,
    maps,
    time_vs_ari,
    trees,
)
from gpclust.analysis.figures import sweep as sweep_figure
from gpclust.analysis.results import Experiment, Results
from gpclust.analysis.sections import Table
from gpclust.analysis.tables import (
    comparison,
    datasets,
    grids,
    published,
    rankings,
    significance,
    summary,
    sweep,
)


class FigureModule(Protocol):
    CAPTION: str

    def draw(self, experiment: Experiment) -> Figure: ...


TABLE_MAKERS: dict[str, Callable[[Experiment], Table]] = {
    "main_score": grids.main_score,
    "other_scores": grids.other_scores,
    "f_measure": grids.f_measure,
    "summary": summary.summary,
    "comparison": comparison.comparison,
    "significance": significance.significance,
    "wins": rankings.wins,
    "ranks": rankings.ranks,
    "time_vs_ari": rankings.times,
    "sweep": sweep.sweep,
}
STUDY_TABLE_MAKERS: dict[str, Callable[[Results], Table]] = {
    "datasets": datasets.datasets,
    "published": published.published,
}
FIGURE_MAKERS: dict[str, FigureModule] = {
    "box_plots": box_plots,
    "fitness_by_generation": curves,
    "score_by_evaluations": by_evaluations,
    "critical_difference": critical_difference,
    "time_vs_ari": time_vs_ari,
    "sweep": sweep_figure,
    "ari_by_size": ari_by_size,
    "trees": trees,
    "maps": maps,
}
