"""Lists of rules that are written by hand, and the labels that their schema leads to."""

import numpy as np

from gpclust.methods.rules.model import Rule, RuleModel, labels_of
from gpclust.tables.inputs import numbers_under
from gpclust.tables.schema import Column, Schema


def model_of(kinds, conditions, fills=None, classes=None, missing_values=()):
    """`kinds` is by heading. Rule k has `conditions[k]` and the label k. A last one is added."""
    columns = tuple(Column(name, name, j, kind) for j, (name, kind) in enumerate(kinds.items()))
    schema = Schema(columns, "impute", missing_values)
    rules = tuple(Rule(tuple(each), label) for label, each in enumerate([*conditions, ()]))
    fills = np.zeros(len(schema.names)) if fills is None else np.array(fills, float)
    return RuleModel(rules, classes or tuple(range(len(rules))), schema, fills)


def numbers_of(model, frame):
    return numbers_under(model.schema, frame, "The rules")[0]


def predicted(model, frame):
    return [model.classes[k] for k in labels_of(model.rules, numbers_of(model, frame), model.fills)]
