"""A study's results, whole and one experiment at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa

from gpclust.analysis.measures import ALWAYS_SCORED, RECORDED, Measure, measures_of
from gpclust.analysis.outputs import DEFAULT_OUTPUTS, FIGURES, TABLES, Outputs
from gpclust.analysis.scores import ASKED, CELL, FLAGS, Scores
from gpclust.formats.results import STATUSES, read_result, write_table_file
from gpclust.formats.results_columns import GENERATIONS
from gpclust.runtime.errors import InputError

RUN_KEY = [*CELL, "seed"]


@dataclass(frozen=True, eq=False)
class Experiment:
    """Rows are in the config's order, which every table and figure keeps."""

    name: str
    folder: Path
    outputs: Outputs
    runs: pd.DataFrame  # finished or not, with `is_reference`, ASKED and each of `measures`
    generations: pd.DataFrame
    datasets: pd.DataFrame  # indexed by name
    measures: dict[str, Measure]
    rank_by: str  # empty if the config leaves it open
    study_methods: tuple[tuple[str, ...], ...]  # those of each experiment of the study

    @cached_property
    def reference(self) -> str:
        """The method that the others are tested against."""
        return self.runs.loc[self.runs["is_reference"].idxmax(), "method"]

    @cached_property
    def scores(self) -> dict[str, Scores]:
        return {
            name: Scores(name, measure, self.runs, self.datasets)
            for name, measure in self.measures.items()
        }

    @cached_property
    def ranked(self) -> Scores:
        """What methods are ranked by. By default the ARI, or fitness if no dataset has labels."""
        default = "ari" if self.datasets["labels"].notna().any() else "fitness"
        return self.scores[self.rank_by or default]

    @property
    def asked(self) -> list[str]:
        """The scores that the config asks for."""
        return [name for name, measure in self.measures.items() if measure.is_asked]

    @property
    def tracked(self) -> list[str]:
        """The scores that its runs have for each generation."""
        names = [name for name in self.measures if name not in GENERATIONS.names]
        return list(self.generations.filter(names).dropna(axis=1, how="all"))

    @property
    def judging(self) -> list[str]:
        """The measures that judge a run, where the others only describe it."""
        chosen = {*ALWAYS_SCORED, *self.asked, self.rank_by}
        return [name for name in self.measures if name in chosen]

    @cached_property
    def finished(self) -> pd.DataFrame:
        return self.runs[self.runs["status"] == "finished"]

    def method_rows(self) -> pd.DataFrame:
        """The first columns of a table that ranks the methods, with a row for each."""
        table = self.runs.drop_duplicates("method")[["method", *FLAGS]].reset_index(drop=True)
        table.insert(0, "experiment", self.name)
        return table.assign(measure=self.ranked.name)

    def on(self, dataset: str) -> Self:
        return replace(
            self,
            runs=self.runs[self.runs["dataset"] == dataset],
            generations=self.generations[self.generations["dataset"] == dataset],
            datasets=self.datasets.loc[[dataset]],
        )

    def typical_runs(self) -> pd.DataFrame:
        """Each method's middle finished run on each dataset. Showing the best would flatter it."""
        ordered = self.finished.sort_values(
            [self.ranked.name, "fitness", "seed"],
            ascending=[self.ranked.measure.better > 0, True, True],
            na_position="first",
        )
        groups = ordered.groupby(CELL)
        is_middle = groups.cumcount() == (groups["seed"].transform("size") - 1) // 2
        return ordered[is_middle].sort_index()

    def with_labels(self, runs: pd.DataFrame) -> pd.DataFrame:
        if runs.empty:
            return runs
        filters = [(key, "in", runs[key].unique().tolist()) for key in RUN_KEY]
        labels = read_result(self.folder, "labels", filters=filters).to_pandas()
        return runs.merge(labels.drop_duplicates(RUN_KEY), on=RUN_KEY)


@dataclass(frozen=True, eq=False)
class Results:
    folder: Path
    runs: pd.DataFrame
    datasets: pd.DataFrame  # indexed by name
    experiments: dict[str, Experiment]

    def experiment(self, name: str) -> Experiment:
        if name not in self.experiments:
            choices = ", ".join(self.experiments)
            raise InputError(f"{self.folder} has no experiment {name!r}; choose from {choices}")
        return self.experiments[name]


def read_results(folder: Path, also: Sequence[str] = ()) -> Results:
    """Every experiment gains the tables and figures that `also` names.

    The files may be those of several studies, simply concatenated.
    """
    members = read_result(folder, "experiments").to_pandas()
    if members.empty:
        raise InputError(f"{folder} has no runs; name a finished study's folder, as results/quick")
    for column, default in {
        **DEFAULT_OUTPUTS._asdict(),
        "scores": (),
        "score_directions": (),
    }.items():
        members[column] = [default if given is None else tuple(given) for given in members[column]]
    datasets = read_result(folder, "datasets").to_pandas()
    datasets = _once_each(folder, datasets, ["dataset"], ["data_digest", "n_clusters", "fitness"])
    datasets = datasets.set_index("dataset")
    generations = read_result(folder, "generations").to_pandas()
    generations = generations.drop_duplicates([*RUN_KEY, "generation"])
    runs = _read_runs(folder, list(_directions(folder, members)), datasets, generations)

    groups = members.groupby("experiment", sort=False)
    study_methods = tuple(tuple(own["method"].unique()) for _, own in groups)
    experiments = {}
    for name, own in groups:
        # Joined studies give all that either asks for.
        outputs = Outputs(*(list(own[k].explode().dropna().unique()) for k in Outputs._fields))
        _require_safe_names(folder, [name, *own["dataset"].unique()], outputs)
        own_runs = _runs_of(folder, name, own, runs[runs["dataset"].isin(datasets.index)])
        measures = measures_of(own_runs, _directions(folder, own))
        rank_by = next(filter(None, own["rank_by"].dropna()), "")
        if rank_by and not (rank_by in measures and measures[rank_by].better):
            raise InputError(f"{folder} ranks {name!r} by {rank_by!r}, which is none of its scores")
        experiments[name] = Experiment(
            name=name,
            folder=folder,
            outputs=outputs.adding(list(dict.fromkeys(also))),
            runs=own_runs,
            generations=own_runs[RUN_KEY].merge(generations, on=RUN_KEY),
            datasets=datasets.loc[own["dataset"].unique()],
            measures=measures,
            rank_by=rank_by,
            study_methods=study_methods,
        )
    return Results(folder, runs, datasets, experiments)


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    write_table_file(path, pa.Table.from_pandas(frame, preserve_index=False))


def _read_runs(
    folder: Path, asked: list[str], datasets: pd.DataFrame, generations: pd.DataFrame
) -> pd.DataFrame:
    """A row for each run, with a column of floats for each measure."""
    measures = list(dict.fromkeys([*RECORDED, *asked]))
    runs = read_result(folder, "runs").to_pandas()
    runs = runs.reindex(columns=runs.columns.union(measures, sort=False))
    # One of two joined studies may have finished a run that the other has not.
    progress = runs["status"].map({status: place for place, status in enumerate(STATUSES)})
    if progress.isna().any():
        raise InputError(f"{folder} has a run whose status is unknown; upgrade gpclust")
    runs = runs[progress == progress.groupby([runs[key] for key in RUN_KEY]).transform("max")]
    runs = _once_each(folder, runs, RUN_KEY, ["parameters", "ari", "fitness", "n_clusters"])
    evolves = runs["method"].isin(generations["method"].unique())
    runs = runs.assign(
        n_features_used=runs["features_used"].map(len, na_action="ignore").where(evolves),
        noise_share=runs["n_noise"] / runs["dataset"].map(datasets["n_rows"]),
    )
    return runs.astype(dict.fromkeys(measures, float)).fillna({"preparation": ""})


def _runs_of(folder: Path, name: str, members: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """The runs of one experiment. Of joined studies, the first names the reference."""
    reference = members["method"].iloc[members["is_reference"].argmax()]
    members = members.drop_duplicates(RUN_KEY)
    own = members[RUN_KEY].assign(is_reference=members["method"] == reference)
    own = own.assign(**{ASKED: members["scores"]}).merge(runs, on=RUN_KEY)
    if len(own) != len(members):
        raise InputError(
            f"{folder} has {len(own):,} runs for the {len(members):,} of experiment {name!r}; "
            "run the study again to complete it"
        )
    return own


def _once_each(folder: Path, rows: pd.DataFrame, key: list[str], same: list[str]) -> pd.DataFrame:
    """Joined studies may repeat a row. Its copies must agree in the columns `same`."""
    rows = rows.drop_duplicates([*key, *same], ignore_index=True)
    clashes = rows.loc[rows.duplicated(key), key]
    if len(clashes):
        which = ", ".join(f"{name} {value}" for name, value in clashes.iloc[0].items())
        raise InputError(f"{folder} has rows that disagree about {which}; rename or drop one")
    return rows


def _directions(folder: Path, members: pd.DataFrame) -> dict[str, int]:
    """The scores that these rows of experiments.parquet ask for."""
    directions: dict[str, int] = {}
    for names, signs in members[["scores", "score_directions"]].drop_duplicates().to_numpy():
        if len(names) != len(signs):
            raise InputError(f"{folder} lacks the direction of a score; run the study again")
        for name, sign in zip(names, signs, strict=True):
            if directions.setdefault(name, int(sign)) != sign:
                raise InputError(f"{folder} gives the score {name!r} two directions; rename one")
    return directions


def _require_safe_names(folder: Path, names: list[str], outputs: Outputs) -> None:
    """These names become parts of paths."""
    for name in names:
        if Path(name).name != name or name in ("", ".."):
            raise InputError(f"{name!r} in {folder} cannot name a folder or a file")
    if not ({*outputs.tables} <= {*TABLES} and {*outputs.figures} <= {*FIGURES}):
        raise InputError(f"{folder} asks for a table or figure that is unknown; upgrade gpclust")
