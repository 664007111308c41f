import numpy as np

from gpclust.tables.scaling import fit_scaling


def test_robust_scaling_leaves_out_values_three_ranges_from_the_bulk():
    """The papers' methods and the baselines owe their stored results to this rule."""
    bulk = np.linspace(0, 1, 100)
    scaling = fit_scaling(np.r_[bulk, 4.1, 400][:, None], "robust", np.array([False]))
    np.testing.assert_allclose([*scaling.minimum, *scaling.span], [bulk.mean(), bulk.std()])
    assert scaling.reshaping.high.tolist() == [4]
