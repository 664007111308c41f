"""What sets each cluster apart, and a short name that says so."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpclust.tables.describing.profiles import ALL, Amounts, ColumnProfile, Profile, Shares
from gpclust.tables.describing.showing import percent
from gpclust.tables.kinds.categories import Category
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.wording import shortened

_MOST_VALUES, _MOST_CANDIDATES, _MOST_ROWS = 3, 30, 5000
# A further value must tell a cluster from the rest this well, and a further part of a name this.
_LEAST_GAIN, _LEAST_TO_NAME = 0.1, 0.2
_LONGEST_NAME, _FEW_RIVALS = 56, 0.05
_YES, _NO = ("yes", "true", "1"), ("no", "false", "0")


class Trait(NamedTuple):
    """A column's median or, with `levels`, the share of rows that have one. No level is a gap."""

    column: ColumnProfile
    levels: tuple[float, ...] | None = None

    @property
    def value(self) -> str:
        column = self.column
        if self.levels is None:
            return "median"
        if self.levels and _is_tick_box(column):
            return "given"
        *others, last = [column.show(level) for level in self.levels] or ["missing"]
        if others and isinstance(column, Shares) and not isinstance(column.kind, Category):
            if self.levels[-1] == column.levels[-1]:
                return f"{others[0]} or more"
            return f"{last} or less"
        return f"{', '.join(others)} or {last}" if others else last

    def figure(self, group: int) -> float:
        column = self.column
        if isinstance(column, Shares) and self.levels:
            share = column.shares[group, np.isin(column.levels, self.levels)].sum()
            return round(share, 12)
        if isinstance(column, Amounts) and self.levels is None:
            return column.quantiles[group, 2]
        return column.gaps[group]

    def text(self, group: int) -> str:
        return (self.column.show if self.levels is None else percent)(self.figure(group))

    def lean(self, group: int) -> float:
        """From -1 to 1: how far the group's figure is below or above that of all the rows."""
        own, whole = self.figure(group), self.figure(ALL)
        if self.levels is not None or not isinstance(self.column, Amounts):
            return own - whole
        values = self.column.ordered[ALL]
        values = values[:: -(-len(values) // _MOST_ROWS)]
        return 0.0 if np.isnan(own) else np.mean(np.sign(own - values) - np.sign(whole - values))


class Mark(NamedTuple):
    """A trait of one cluster. For amounts, it is that they lie from `low` to `high`.

    `contrast` is the share of the cluster that has it, less the share of the other rows. Unlike a
    difference of means, that also finds a tight cluster amid the others.
    """

    trait: Trait
    contrast: float
    low: float = -np.inf
    high: float = np.inf

    def holds(self, rows: np.ndarray) -> np.ndarray:
        values, levels = self.trait.column.values[rows], self.trait.levels
        if levels is None:
            return (self.low <= values) & (values <= self.high)
        return np.isin(values, levels) if levels else np.isnan(values)


def cluster_marks(
    profile: Profile, columns: list[ColumnProfile], groups: list[int]
) -> list[list[Mark]]:
    """For each of `groups`, the most telling first. Of columns that restate each other, one."""
    found: list[list[Mark]] = [[] for _ in groups]
    for column in columns if len(profile.clusters) > 1 else ():
        for marks, group in zip(found, groups, strict=True):
            rest = 1 - profile.sizes[group] / len(column.values)
            marks.append(Mark(Trait(column, ()), (column.gaps[group] - column.gaps[ALL]) / rest))
            if isinstance(column, Shares):
                marks.append(_levels_mark(column, group, rest))
            elif isinstance(column, Amounts) and column.gaps[group] < 1:
                marks.append(_range_mark(column, group, profile.sizes[group]))
    rows = np.concatenate([_some(profile.members[group]) for group in groups])
    return [list(_distinct(marks, rows)) for marks in found]


def _some(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= _MOST_ROWS:
        return rows
    return np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)


def _levels_mark(column: Shares, group: int, rest: float) -> Mark:
    gains = (column.shares[group] - column.shares[ALL]) / rest
    best, *others = np.argsort(-gains, kind="stable")[:_MOST_VALUES]
    choices = [[best]]
    if isinstance(column.kind, Category):
        # "Yes or no" would only say that the question applies.
        if yes_level(column) is None:
            choices.append([best, *(k for k in others if gains[k] >= _LEAST_GAIN)])
    else:
        places = list(range(len(gains)))
        choices += [part for cut in places[1:] for part in (places[:cut], places[cut:])]
    chosen = max(choices, key=lambda choice: gains[choice].sum())
    return Mark(Trait(column, tuple(column.levels[chosen])), gains[chosen].sum())


def _range_mark(column: Amounts, group: int, size: int) -> Mark:
    """Gaps, being a trait of their own, are no evidence."""
    own, ordered = column.ordered[group], column.ordered[ALL]
    least, low, _, high, most = column.quantiles[group]
    lows, highs = [least, low, -np.inf, -np.inf, least], [np.inf, np.inf, high, most, most]
    inside, whole = (v.searchsorted(highs, "right") - v.searchsorted(lows) for v in (own, ordered))
    outside = (whole - inside) / max(len(ordered) - len(own), 1)
    contrasts = (inside / len(own) - outside) * len(own) / size
    # A range with two ends is harder to take in, so it must be clearly better.
    best = (contrasts - [0, 0, 0, 0, _LEAST_GAIN]).argmax()
    return Mark(Trait(column), contrasts[best], lows[best], highs[best])


def _distinct(marks: list[Mark], rows: np.ndarray) -> Iterator[Mark]:
    seen = set()
    for mark in sorted(marks, key=lambda mark: -round(mark.contrast, 9))[:_MOST_CANDIDATES]:
        key = np.packbits(mark.holds(rows)).tobytes()
        if mark.contrast > 1e-9 and key not in seen:
            seen.add(key)
            yield mark


def outcome(column: ColumnProfile, group: int) -> Trait:
    """What to say of a column that the user asked to see: of a scale, always its upper end."""
    if not isinstance(column, Shares):
        return Trait(column, None if isinstance(column, Amounts) else ())
    if not isinstance(column.kind, Category) and len(column.levels) > 1:
        # For a count, that is any at all.
        is_count = column.levels[0] == 0 and not isinstance(column.kind, Ordered)
        return Trait(column, tuple(column.levels[1 if is_count else len(column.levels) // 2 :]))
    yes = yes_level(column) if len(column.levels) == 2 else None
    return Trait(column, (column.levels[column.shares[group].argmax()] if yes is None else yes,))


def yes_level(column: Shares) -> float | None:
    """The level that means yes, if there is one that means no too, and one more at most."""
    if len(column.levels) > (3 if isinstance(column.kind, Category) else 2):
        return None
    levels = {column.show(level).lower(): level for level in column.levels}
    pairs = zip(_YES, _NO, strict=True)
    return next((levels[yes] for yes, no in pairs if {yes, no} <= levels.keys()), None)


def heading(name: str, most: int = _LONGEST_NAME) -> str:
    """A survey's export puts "Response" under each question that has no options."""
    return shortened(name.removesuffix(": Response"), most)


def _is_tick_box(column: ColumnProfile) -> bool:
    if not isinstance(column, Shares) or not isinstance(column.kind, Category):
        return False
    return len(column.levels) == 1 and column.show(column.levels[0]) in column.name


def short_name(profile: Profile, group: int, marks: list[Mark], taken: set[str]) -> str:
    """Its best trait, and the one that best tells it from the other rows that have that too."""
    if not marks:
        return ""
    n_blank = sum(c.gaps[group] - c.gaps[ALL] > _LEAST_TO_NAME for c in profile.columns)
    name = f"Left {n_blank:,} columns blank"
    if marks[0].trait.levels == () and n_blank > _MOST_VALUES and name not in taken:
        return name
    members, parts = profile.members[group], list[str]()
    others = np.delete(np.arange(profile.sizes.sum()), members)
    own, rivals = _some(members), _some(others)
    few = _FEW_RIVALS * len(members) * len(rivals) / len(others)
    left = [(mark, mark.holds(own).mean()) for mark in marks]
    while left and len(rivals):
        gains = [share - mark.holds(rivals).mean() for mark, share in left]
        best = int(np.argmax(np.round(gains, 9))) if parts else 0
        name, phrase = _joined(parts), _phrase(left[best][0], group)
        adds_little = gains[best] < _LEAST_TO_NAME or len(rivals) < few
        is_enough = adds_little or len(parts) > 1 or len(name + phrase) > _LONGEST_NAME
        if len(parts) == _MOST_VALUES or (parts and is_enough and name not in taken):
            break
        parts.append(phrase)
        rivals = rivals[left.pop(best)[0].holds(rivals)]
    return _joined(parts)


def _joined(parts: list[str]) -> str:
    text = " · ".join(parts)
    return text[:1].upper() + text[1:]


def _phrase(mark: Mark, group: int) -> str:
    column, levels = mark.trait
    name = heading(column.name.replace("_", " "))
    is_sentence = "?" in column.name or len(column.name) > _LONGEST_NAME
    if levels is None and np.isfinite([mark.low, mark.high]).all():
        return f"{name} near {mark.trait.text(group)}"
    if levels is None:
        side = _side_of_amounts(mark)
        return f"{name}: {side}" if is_sentence else f"{side} {name}"
    value = shortened(mark.trait.value, 50)
    if is_sentence or not levels or not isinstance(column, Shares):
        return f"{name} {value}" if name.endswith("?") else f"{name}: {value}"
    if value.lower() in _NO:
        return f"no {name}"
    if value.lower() in ("yes", "true"):
        return name
    if not isinstance(column.kind, Category | Ordered):
        if column.levels[0] == 0 and levels == tuple(column.levels[1:]):
            return name if len(levels) == 1 else f"has {name}"
        if len(levels) > 1:
            return f"{'low' if levels[0] == column.levels[0] else 'high'} {name}"
    return f"{name}: {value}"


def _side_of_amounts(mark: Mark) -> str:
    column = mark.trait.column
    low, high = ("early", "late") if isinstance(column.kind, Date) else ("low", "high")
    if mark.low == -np.inf:
        return "no" if mark.high == 0 == np.nanmin(column.values) else low
    return high
