"""Where an experiment's tables and figures go in a study's folder. Imports nothing heavy."""

TABLES = ("summary", "significance")
FIGURES = ("fitness_by_generation",)
TABLE_FORMATS = ("parquet", "md", "tex")
FIGURE_FORMATS = ("pdf", "png")


def table_files(experiment: str, table: str) -> dict[str, str]:
    """The path of each format."""
    return {ending: f"tables/{experiment}/{table}.{ending}" for ending in TABLE_FORMATS}


def figure_files(experiment: str, figure: str) -> dict[str, str]:
    """The path of each format."""
    return {ending: f"figures/{experiment}/{figure}.{ending}" for ending in FIGURE_FORMATS}


def experiment_files(experiment: str) -> list[str]:
    """All that the analysis writes, whatever the methods, seeds and labels."""
    groups = [table_files(experiment, table) for table in TABLES]
    groups += [figure_files(experiment, figure) for figure in FIGURES]
    return [path for group in groups for path in group.values()]
