"""The module behind each name in `outputs`."""

from types import ModuleType

import gpclust.analysis.figures.sweep as sweep_figure
import gpclust.analysis.figures.time_vs_ari as time_figure
from gpclust.analysis.figures import (
    ari_by_size,
    critical_difference,
    fitness_by_generation,
    maps,
    trees,
)
from gpclust.analysis.tables import (
    comparison,
    datasets,
    f_measure,
    published,
    ranks,
    significance,
    summary,
    sweep,
    time_vs_ari,
    wins,
)


def _by_name(*modules: ModuleType) -> dict[str, ModuleType]:
    return {module.__name__.rpartition(".")[2]: module for module in modules}


TABLE_MODULES = _by_name(
    *(summary, comparison, significance, wins, ranks, time_vs_ari, sweep, f_measure),
    *(datasets, published),
)
FIGURE_MODULES = _by_name(
    fitness_by_generation, critical_difference, time_figure, sweep_figure, ari_by_size, trees, maps
)
