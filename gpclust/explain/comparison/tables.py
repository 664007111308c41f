"""Comparing two models: who moved where, the clusters' sizes, and the columns that drifted."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpclust.auto.estimator import AdaptiveGPGC
from gpclust.explain.report.markup import template
from gpclust.explain.report.nesting import lay_out
from gpclust.runtime.errors import InputError
from gpclust.runtime.files import write_file
from gpclust.tables.describing.drift import drift
from gpclust.tables.describing.showing import percent
from gpclust.tables.preparation import new_numbers
from gpclust.tables.schema import Rows
from gpclust.tables.wording import quoted

# A cluster grew or shrank if its share changed by this many standard errors, and by this factor.
_BEYOND_CHANCE, _LEAST_FACTOR = 4.0, 1.15


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Print it for a summary, or `save` it as a page.

    Attributes
    ----------
    rows : DataFrame
        Each row's cluster number `before` and `after`.
    moves : DataFrame
        For each pair of those: their names, the number of `rows`, and their `share` of `before`.
    sizes : DataFrame
        By cluster number: its `name`, its rows and shares in each model's data, and the `change`:
        "new", "gone", "grew", "shrank", or empty if it is small or within chance.
    drift : DataFrame
        By column: its `shift` from 0 to 1, whether it has `shifted`, and the `change` in words.
    """

    rows: pd.DataFrame
    moves: pd.DataFrame
    sizes: pd.DataFrame
    drift: pd.DataFrame
    is_by_id: bool

    def findings(self) -> list[str]:
        """What changed, a sentence each."""
        kept = percent((self.rows.before == self.rows.after).mean())
        which = "are in both tables" if self.is_by_id else "both models have labelled"
        lines = [f"Of the {len(self.rows):,} rows that {which}, {kept} keep their cluster."]
        for _, size in self.sizes[self.sizes.change != ""].iterrows():
            verb = {"new": "is new", "gone": "has gone"}.get(size.change, size.change)
            shares = f"from {percent(size.share_before)} to {percent(size.share_after)}"
            lines.append(f"{quoted(size['name'])} {verb}: {shares} of the rows.")
        for column, change in self.drift.change[self.drift.shifted].items():
            lines.append(f"{quoted(str(column))} has drifted: {change}.")
        return lines if lines[1:] else [*lines, "No size and no column has changed much."]

    def to_html(self, old_title: str = "before", new_title: str = "after") -> str:
        """A page of one file, with a picture of the moves."""
        before, after = self.rows.before.to_numpy(), self.rows.after.to_numpy()
        return template("comparison.html.jinja", "gpclust.explain.comparison").render(
            comparison=self, titles=(old_title, new_title), drawing=lay_out([before, after], before)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page. A file at `path` is replaced."""
        write_file(Path(path).expanduser(), self.to_html())

    def __repr__(self) -> str:
        return "\n".join(self.findings())


def compare(
    old: AdaptiveGPGC,
    new: AdaptiveGPGC,
    X: ArrayLike,
    *,
    ids: tuple[ArrayLike, ArrayLike] | None = None,
) -> Comparison:
    """What changed from `old` and its training rows to `new` and the rows X.

    Clusters go by number, so `new` should have been fitted with ``like=old``. A row of X has moved
    if the two models put it in different clusters. Given the `ids` of the old training rows and
    of X, it has moved if its id was in another cluster then, and a new or missing id is left out.
    """
    for model in (old, new):
        if not isinstance(model, AdaptiveGPGC) or not hasattr(model, "rows_"):
            raise InputError("compare takes two fitted AdaptiveGPGC models that have their rows.")
    numbers, after = new_numbers(old, X), new.predict(X)
    rows = pd.DataFrame({"after": after}, X.index if isinstance(X, pd.DataFrame) else None)
    if ids is None:
        rows.insert(0, "before", old.predict(Rows(old.schema_, numbers)))
    else:
        places = _places(np.asarray(ids[0]), np.asarray(ids[1]), len(old.labels_), len(after))
        rows.insert(0, "before", old.labels_[places])
        rows = rows.set_axis(np.asarray(ids[1]))[places >= 0]
    moves = rows.value_counts().reset_index(name="rows")
    moves = moves.sort_values(["before", "rows"], ascending=[True, False], ignore_index=True)
    moves.insert(1, "name_before", moves.before.map(old.names_))
    moves.insert(3, "name_after", moves.after.map(new.names_))
    moves["share"] = moves.rows / moves.groupby("before").rows.transform("sum")
    return Comparison(rows, moves, _sizes(old, new, after), drift(old, numbers), ids is not None)


def _places(old_ids: np.ndarray, new_ids: np.ndarray, n_old: int, n_new: int) -> np.ndarray:
    """Where each new id is among the old, or -1. A gap is no id."""
    if (len(old_ids), len(new_ids)) != (n_old, n_new):
        raise InputError(f"There must be {n_old:,} old ids and {n_new:,} new ones, one a row.")
    given = pd.Series(old_ids).replace("", None).dropna()
    if (known := pd.Index(given)).has_duplicates:
        raise InputError(
            f"Several old rows have the id {quoted(str(known[known.duplicated()][0]))}."
        )
    if ((places := known.get_indexer(pd.Index(new_ids))) < 0).all():
        raise InputError("No id is in both tables.")
    return np.where(places < 0, -1, given.index[places])


def _sizes(old: AdaptiveGPGC, new: AdaptiveGPGC, labels: np.ndarray) -> pd.DataFrame:
    names = pd.Series(old.names_ | new.names_).sort_index().rename_axis("cluster")
    before, after = (
        pd.Series(side).value_counts().reindex(names.index, fill_value=0)
        for side in (old.labels_, labels)
    )
    was, now = before / before.sum(), after / after.sum()
    both = (before + after) / (before.sum() + after.sum())
    chance = _BEYOND_CHANCE * np.sqrt(both * (1 - both) * (1 / before.sum() + 1 / after.sum()))
    changes = {
        "new": ~names.index.isin(old.names_),
        "gone": ~names.index.isin(new.names_),
        "grew": now > np.maximum(was + chance, was * _LEAST_FACTOR),
        "shrank": now < np.minimum(was - chance, was / _LEAST_FACTOR),
    }
    change = np.select(list(changes.values()), list(changes), "")
    shares = {"share_before": was, "share_after": now}
    return pd.DataFrame(
        {"name": names, "before": before, "after": after, **shares, "change": change}
    )
