"""`profile`, for every model that can label new rows."""

from typing import Any, cast

import numpy as np
import pandas as pd

from gpclust.models.protocol import Model, given_names
from gpclust.tables.describing.frames import profile_of


class Profiled:
    def profile(self, X: Any) -> pd.DataFrame:
        """Every column of a frame or a file by cluster, whether or not the model uses it.

        The rows are put into clusters by `predict`. The result has a column for each cluster,
        under its number or its given name, and then "all rows". Its index is (column, statistic):
        shares for categories, flags and small counts, and for amounts the mean, the median and
        four other quantiles. Of ids, free text and vectors it has only the share of gaps.
        """
        model = cast(Model, self)
        labels = np.asarray(model.predict(X))
        return profile_of(model.preparation_.schema, X, labels).to_frame(given_names(model))
