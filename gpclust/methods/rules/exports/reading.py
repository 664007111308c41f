"""What exports have to know of how a file was read, since they run on its cells as they are."""

import numpy as np
import pandas as pd

from gpclust.tables.gaps import Gaps


def gap_codes(gaps: Gaps) -> list[float]:
    """Those of a fit's missing-value codes that are numbers, also as a float32 holds them."""
    codes = pd.to_numeric(np.array(gaps.codes, object), errors="coerce").astype(float)
    with np.errstate(over="ignore"):
        spellings = np.concatenate([codes, codes.astype(np.float32)])
    return np.unique(spellings[np.isfinite(spellings)]).tolist()
