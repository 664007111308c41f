"""A schema as a model file holds it, and the schema of a model from before there were any."""

import re
from dataclasses import asdict, fields
from typing import Any

from gpclust.formats.arrays import to_plain, unpack
from gpclust.tables.kinds import KINDS
from gpclust.tables.schema import Column, Schema

_FILE_FORMAT = {
    "delimiter": str,
    "header": bool,
    "sheet": str | int,
    "encoding": str,
    "first_row": int,
}


def schema_data(schema: Schema) -> dict[str, Any]:
    return to_plain(
        {
            "columns": [_column_data(column) for column in schema],
            "missing": schema.missing,
            "missing_values": schema.missing_values,
            "file_format": dict(schema.file_format),
            "is_named": schema.is_named,
        }
    )


def schema_from(data: dict[str, Any]) -> Schema:
    """A ValueError, a TypeError or a KeyError says what is wrong with damaged data."""
    columns, file_format = tuple(map(_column_from, data["columns"])), dict(data["file_format"])
    if len({column.name for column in columns}) < len(columns):
        raise ValueError("two columns have one name")
    if data["missing"] not in ("error", "drop", "impute"):
        raise ValueError("it has an unknown policy for gaps")
    if not all(isinstance(value, _FILE_FORMAT[key] | None) for key, value in file_format.items()):
        raise ValueError("it has an impossible file format")
    codes = tuple(map(str, data["missing_values"]))
    return Schema(columns, data["missing"], codes, file_format, bool(data["is_named"]))


def with_schema(old: dict[str, Any]) -> dict[str, Any]:
    """Format 2 had a kind for each column, no spelling, and a number for set-aside columns too."""
    fitted = dict(old["fitted"])
    preparation = dict(fitted["preparation"])
    kinds, gaps, file_format = (preparation.pop(key) for key in ("kinds", "gaps", "file_format"))
    names = old["feature_names"] or [f"x{j}" for j in range(len(kinds))]
    in_file = file_format.get("columns", names)
    places = {name: place for place, name in enumerate(in_file)}
    decimal = {"comma": ",", "point": "."}.get(mark := file_format.get("decimal"), mark)
    columns = [
        {"name": name, "place": places.get(name, j), **_kind_in_format_3(kind, decimal)}
        for j, (name, kind) in enumerate(zip(names, kinds, strict=True))
    ]
    preparation["schema"] = {
        "columns": columns,
        "missing": gaps["policy"],
        "missing_values": gaps["codes"],
        "file_format": {key: file_format[key] for key in _FILE_FORMAT if key in file_format},
        "is_named": old["feature_names"] is not None,
    }
    used = [j for j, column in enumerate(columns) if column["kind"] != "unused"]
    medians = gaps["medians"]
    preparation["medians"] = None if medians is None else unpack(medians, float)[used].tolist()
    if "roots" in fitted:
        renumbered = {j: k for k, j in enumerate(used)}
        fitted["roots"] = [_renumbered(root, renumbered) for root in fitted["roots"]]
    return old | {"fitted": fitted | {"preparation": preparation}}


def _column_data(column: Column) -> dict[str, Any]:
    """What is as usual is left out, as a table may have thousands of columns."""
    data = {"name": column.name, "place": column.place, "kind": column.kind.name}
    if column.heading != column.name:
        data["heading"] = column.heading
    if column.gap_words:
        data["gap_words"] = column.gap_words
    if column.is_asked_for:
        data["is_asked_for"] = True
    defaults = {field.name: field.default for field in fields(column.kind)}
    return data | {
        key: value for key, value in asdict(column.kind).items() if value != defaults[key]
    }


def _column_from(data: dict[str, Any]) -> Column:
    rest = dict(data)
    name, place, kind = rest.pop("name"), rest.pop("place"), rest.pop("kind")
    heading, gap_words = rest.pop("heading", name), tuple(map(str, rest.pop("gap_words", ())))
    is_asked_for = bool(rest.pop("is_asked_for", False))
    if not (
        isinstance(name, str) and isinstance(heading, str) and type(place) is int and place >= 0
    ):
        raise ValueError("a column has no name or no place")
    by_name = {option.name: option for option in KINDS}
    return Column(name, heading, place, by_name[kind](**rest), gap_words, is_asked_for)


def _kind_in_format_3(kind: dict[str, Any], decimal: str | None) -> dict[str, Any]:
    match kind["kind"]:
        case "number" | "numbers as text":
            return {"kind": "number", "decimal": decimal}
        case "category":
            return {"kind": "category", "categories": kind["values"]}
        case "set aside":
            return {"kind": "unused", "reason": kind["reason"]}
    return kind


def _renumbered(node: dict[str, Any], places: dict[int, int]) -> dict[str, Any]:
    """A tree of rules, whose tests counted the set-aside columns too."""
    if "label" in node:
        return node
    node = node | {side: _renumbered(node[side], places) for side in ("yes", "no")}
    if "column" in node:
        return node | {"column": places[node["column"]]}
    formula = re.sub(r"\bF(\d+)", lambda found: f"F{places[int(found[1])]}", node["formula"])
    return node | {"formula": formula}
