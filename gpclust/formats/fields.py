"""The kinds of fitted attribute that a model file holds.

Kernels check no bounds, so whatever is read is checked here. Sizes have names ("features", "rows",
"clusters" or any other): the first field to show a size sets it, and the rest must agree.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gpclust.formats.arrays import pack, pack_rows, to_plain, unpack, unpack_rows
from gpclust.formats.schemas import schema_data, schema_from
from gpclust.geometry.limits import require_measurable
from gpclust.gp.formula import parse_formula
from gpclust.tables.preparation import Preparation
from gpclust.tables.scaling import Reshaping, Scaling

Sizes = dict[str, int]


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_shape(shape: tuple[int, ...], names: tuple[str, ...], sizes: Sizes) -> None:
    require(len(shape) == len(names), "it has the wrong number of dimensions")
    for name, length in zip(names, shape, strict=True):
        require(sizes.setdefault(name, length) == length, f"it has the wrong number of {name}")


@dataclass(frozen=True)
class Field:
    """Any JSON data, unchecked. A field about single `training` rows may be left out of a file.

    So may a `derived` one, which the model works out from its rows when it is asked.
    """

    _: KW_ONLY
    training: bool = False
    derived: bool = False

    def encode(self, value: Any, model: Any) -> Any:
        return to_plain(value)

    def decode(self, data: Any, model: Any, sizes: Sizes) -> Any:
        """The attribute's value. `model` has the attributes of the fields before this one."""
        return data


@dataclass(frozen=True)
class Text(Field):
    among: tuple[str, ...] = ()

    def decode(self, data: Any, model: Any, sizes: Sizes) -> str:
        require(isinstance(data, str), "it is not text")
        require(data in self.among or not self.among, "it is an unknown word")
        return data


@dataclass(frozen=True)
class Flag(Field):
    def decode(self, data: Any, model: Any, sizes: Sizes) -> bool:
        require(isinstance(data, bool), "it is not true or false")
        return data


@dataclass(frozen=True)
class Number(Field):
    def decode(self, data: Any, model: Any, sizes: Sizes) -> float:
        return float(data)


@dataclass(frozen=True)
class Count(Field):
    """A whole number: the size called `of`, if given, and at most the size called `within`."""

    of: str | None = None
    within: str | None = None
    least: int = 1

    def decode(self, data: Any, model: Any, sizes: Sizes) -> int:
        require(type(data) is int, "it is not a whole number")
        require(self.least <= data <= sizes.get(self.within or "", data), "it is out of range")
        if self.of:
            require_shape((data,), (self.of,), sizes)
        return data


@dataclass(frozen=True)
class Floats(Field):
    """An array of finite numbers, with a name for each dimension."""

    shape: tuple[str, ...]

    def encode(self, value: Any, model: Any) -> Any:
        return pack(np.asarray(value, float))

    def decode(self, data: Any, model: Any, sizes: Sizes) -> np.ndarray:
        array = unpack(data, float)
        require_shape(array.shape, self.shape, sizes)
        require(np.isfinite(array).all(), "it has a value that is not finite")
        return array


@dataclass(frozen=True)
class Indices(Field):
    """An array of whole numbers from `least` to below the size called `into`."""

    shape: tuple[str, ...]
    into: str
    least: int = 0

    def encode(self, value: Any, model: Any) -> Any:
        return pack(np.asarray(value, int))

    def decode(self, data: Any, model: Any, sizes: Sizes) -> np.ndarray:
        array = unpack(data, int)
        require_shape(array.shape, self.shape, sizes)
        require(((self.least <= array) & (array < sizes[self.into])).all(), "it is out of range")
        return array


@dataclass(frozen=True)
class Flags(Field):
    """An array of booleans."""

    shape: tuple[str, ...]

    def encode(self, value: Any, model: Any) -> Any:
        return pack(np.asarray(value, int))

    def decode(self, data: Any, model: Any, sizes: Sizes) -> np.ndarray:
        return Indices(self.shape, "flags").decode(data, model, sizes | {"flags": 2}).astype(bool)


@dataclass(frozen=True)
class Parts(Field):
    """A named tuple of the class `of`, with a field for each of its parts."""

    of: Any
    parts: tuple[Field, ...]

    def encode(self, value: Any, model: Any) -> Any:
        named = zip(self.of._fields, self.parts, value, strict=True)
        return {name: field.encode(part, model) for name, field, part in named}

    def decode(self, data: Any, model: Any, sizes: Sizes) -> Any:
        named = zip(self.of._fields, self.parts, strict=True)
        return self.of(*(field.decode(data[name], model, sizes) for name, field in named))


@dataclass(frozen=True)
class ScaledRows(Field):
    """Rows of every feature, as scaled by `preparation_`, which comes before them."""

    def encode(self, value: Any, model: Any) -> Any:
        return pack_rows(value, model.preparation_.scaling)

    def decode(self, data: Any, model: Any, sizes: Sizes) -> np.ndarray:
        rows = unpack_rows(data, model.preparation_.scaling)
        require_shape(rows.shape, ("rows", "features"), sizes)
        require(len(rows), "it is empty")
        require_measurable(rows)
        return rows


@dataclass(frozen=True)
class FittedPreparation(Field):
    """It joins the size called "columns", of the user's table, to that called "features"."""

    def encode(self, value: Preparation, model: Any) -> Any:
        parts = {
            "schema": schema_data(value.schema),
            "scaling": {"minimum": value.scaling.minimum, "span": value.scaling.span},
            "is_scaled": value.is_scaled,
            "medians": value.medians,
        }
        if not value.scaling.reshaping.is_none:
            parts["reshaping"] = value.scaling.reshaping._asdict()
        return to_plain(parts)

    def decode(self, data: Any, model: Any, sizes: Sizes) -> Preparation:
        schema = schema_from(data["schema"])
        require(sizes["columns"] in (len(schema), len(schema.used)), "it has other columns")
        width = sum(len(column.kind.features("")) for column in schema.sources)
        require_shape((len(schema.sources), width), ("numbers", "features"), sizes)
        parts = (data["scaling"][name] for name in ("minimum", "span"))
        scaling = Scaling.straight(
            *(Floats(("features",)).decode(part, model, sizes) for part in parts)
        )
        require((scaling.span > 0).all(), "it has a span that is not positive")
        if "reshaping" in data:
            scaling = replace(scaling, reshaping=self._reshaping(data["reshaping"], sizes))
        if (medians := data["medians"]) is not None:
            medians = Floats(("numbers",)).decode(medians, model, sizes)
        return Preparation(schema, scaling, Flag().decode(data["is_scaled"], model, sizes), medians)

    def _reshaping(self, data: Any, sizes: Sizes) -> Reshaping:
        *parts, normalizes_rows = (data[name] for name in Reshaping._fields)
        centre, unit, low, high = arrays = np.array(parts, float)
        require_shape(arrays.shape[1:], ("features",), sizes)
        require(np.isfinite(arrays[:2]).all() and (unit >= 0).all(), "it has an impossible bend")
        require((low < high).all(), "it has limits that leave no room")
        return Reshaping(centre, unit, low, high, Flag().decode(normalizes_rows, None, sizes))


@dataclass(frozen=True)
class Formulas(Field):
    """A list of formulas as text. Its length is the size called "formulas"."""

    def decode(self, data: Any, model: Any, sizes: Sizes) -> list[str]:
        require(isinstance(data, list) and data, "it is not a list of formulas")
        for text in data:
            require(isinstance(text, str), "it is not a list of formulas")
            parse_formula(text)
        require_shape((len(data),), ("formulas",), sizes)
        return data


@dataclass(frozen=True)
class Frame(Field):
    """A DataFrame with the default index, whose cells are numbers, text or lists."""

    def encode(self, value: Any, model: Any) -> Any:
        return {name: to_plain(column.tolist()) for name, column in value.items()}

    def decode(self, data: Any, model: Any, sizes: Sizes) -> pd.DataFrame:
        def cell(value: Any) -> Any:
            return float(value) if value in ("inf", "-inf", "nan") else value

        return pd.DataFrame({name: list(map(cell, column)) for name, column in data.items()})


# What every model with formulas saves.
EVOLVED: Mapping[str, Field] = {
    "preparation_": FittedPreparation(),
    "formulas_": Formulas(),
    "n_clusters_": Count("clusters"),
    "fitness_": Number(),
    "objective_value_": Number(),
    "features_used_": Indices(("features used",), into="features"),
    "seed_": Count(least=0),
    "stop_reason_": Text(),
    "history_": Frame(),
    "training_digest_": Text(),
}
