"""What exports have to know of how a file was read, since they run on its cells as they are."""

import numpy as np

from gpclust.tables.raw.spelling import numbers_among
from gpclust.tables.schema import Schema


def gap_codes(schema: Schema) -> list[float]:
    """Those of a fit's missing-value codes that are numbers, also as a float32 holds them."""
    codes = numbers_among(schema.missing_values)
    with np.errstate(over="ignore"):
        spellings = np.concatenate([codes, codes.astype(np.float32)])
    return np.unique(spellings[np.isfinite(spellings)]).tolist()
