"""How large a fitted model's formulas are once simplified, as an explanation shows them."""

import sys
import warnings
from typing import Any


def simplified_size(model: Any, given: Any) -> int | None:
    """`given` is what the model was fitted on. No fault here may cost the run."""
    from gpclust.gp.expression import count_nodes
    from gpclust.gp.simplify import simplify
    from gpclust.tables.preparation import new_rows

    try:
        with warnings.catch_warnings(action="ignore"):
            rows = model.rows_ if hasattr(model, "rows_") else new_rows(model, given)
        structure, keeps = model.structure(), model.replay(rows).keeps
        return count_nodes(*simplify(structure.formulas, keeps, structure.is_summed))
    except Exception as error:
        print(f"gpclust: cannot simplify {type(model).__name__}: {error!r}", file=sys.stderr)
        return None
