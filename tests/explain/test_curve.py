import numpy as np
import pandas as pd
import pytest

from gpclust.explain.report.curve import charts


@pytest.mark.parametrize(
    "best",
    [[0.1, 0.37, 0.52], [-2e9, -1e9, -3], [0.0], [7, 7 + 1e-13], [-np.inf, 1e-200], [-np.inf]],
)
def test_the_ticks_read_each_generations_fitness_back(best):
    columns = {"best_fitness": best, "mean_fitness": np.nan, "n_clusters": 3}
    fitness, clusters = charts(pd.DataFrame(columns).reset_index(names="generation"), "fitness")

    def read(places, ticks):
        return np.interp(places, [at for at, _ in ticks], [float(text) for _, text in ticks])

    (x, y), shown = fitness.lines["best"].T, np.flatnonzero(np.isfinite(best))
    np.testing.assert_allclose(read(x, fitness.across), shown + 1)
    np.testing.assert_allclose(read(y, fitness.up), np.array(best)[shown], rtol=1e-6)
    assert not len(fitness.lines["population mean"])
    assert all(text.isdecimal() for _, text in clusters.up + clusters.across)
