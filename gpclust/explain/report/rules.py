"""The report's section of rules: as sentences, as a tree, and with each test's two sides."""

from itertools import islice
from typing import Any

import numpy as np
from markupsafe import Markup

from gpclust.explain.report.markup import template
from gpclust.explain.report.rules_figures import sides_of, tree_boxes
from gpclust.methods.rules.estimator import ClusterRules
from gpclust.methods.rules.exports import text
from gpclust.methods.rules.exports.reading import gap_codes
from gpclust.runtime.errors import InputError
from gpclust.tables.schema import Rows

_MOST_PLOTS = 24


def rules_section(
    rows: Rows, labels: np.ndarray, seed: int, n_jobs: int | None
) -> tuple[ClusterRules | None, Markup]:
    """Rules for a fit's clusters, and their HTML. Where there are none, the HTML says why."""
    labels = np.asarray(labels)
    sizes = np.unique(labels, return_counts=True)[1]
    if len(sizes) < 2:
        return None, _render(summary="There are no rules, as all the rows are in one group.")
    if 2 * len(sizes) > len(labels):
        return None, _render(summary="There are no rules, as most clusters have only one row.")
    try:
        rules = ClusterRules(random_state=seed, n_jobs=n_jobs).fit(rows, labels)
    except InputError as error:
        return None, _render(summary=f"There are no rules. {error}")
    return rules, _render(**_content(rules, rows.numbers, labels))


def _content(rules: ClusterRules, numbers: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    tree = rules.tree_
    try:
        export = {"sql": rules.to_sql()}
    except InputError as error:
        export = {"why_no_sql": str(error)}
    return export | {
        "tree": tree,
        "describes": rules.describes_,
        "summary": text.summary_of(tree, rules.agreement_, rules.describes_),
        "rules": text.rules_in(tree),
        "notes": list(text.notes(tree, gap_codes(rules.schema_))),
        "boxes": tree_boxes(tree),
        "sides": list(islice(sides_of(tree.root, tree.fills, numbers, labels), _MOST_PLOTS)),
        "question": text.question,
    }


def _render(**content: Any) -> Markup:
    return Markup(template("rules.html.jinja").render(content))
