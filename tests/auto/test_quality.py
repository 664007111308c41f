"""A floor under the default's quality on real tables. It needs GPCLUST_DATA."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from gpclust import AdaptiveGPGC

# The ARI that release 2 reached. No table may fall 0.2 under it, and their mean not 0.03.
REACHED = {
    "real/dermatology": 0.87,
    "real/har_means": 0.71,
    "real/penguins": 0.94,
    "real/votes": 0.46,
    "real/wdbc": 0.79,
    "real/wholesale": 0.58,
    "real/wine": 0.79,
    "more-real/breast_wisconsin": 0.81,
    "more-real/hawks": 0.52,
    "more-real/olive_area": 0.85,
    "more-real/swiss_banknote": 0.98,
    "more-real/tissue_expression": 0.75,
}


@cache
def score(folder, name, share_blanked):
    table = pd.read_csv(folder / f"{name}.csv.gz")
    classes = pd.factorize(table.pop("class"))[0]
    table = table.mask(np.random.default_rng(0).random(table.shape) < share_blanked)
    labels = AdaptiveGPGC(random_state=0).fit_predict(table)
    return adjusted_rand_score(classes[classes >= 0], labels[classes >= 0])


@pytest.mark.slow
@pytest.mark.parametrize("name", REACHED)
def test_no_real_table_falls_far(name, published_data):
    assert score(published_data, name, 0.0) > REACHED[name] - 0.2


@pytest.mark.slow
@pytest.mark.parametrize(("share_blanked", "allowed"), [(0.0, 0.03), (0.1, 0.07)])
def test_their_mean_holds_also_with_gaps(share_blanked, allowed, published_data):
    scores = [score(published_data, name, share_blanked) for name in REACHED]
    assert np.mean(scores) > np.mean([*REACHED.values()]) - allowed


def test_customers_are_not_split_by_rare_flags_and_their_slips_are_outliers(published_data):
    table = pd.read_csv(published_data / "business/marketing_campaign.csv.gz", sep=";")
    model = AdaptiveGPGC(random_state=0).fit(table)
    flags = table.filter(regex="Accepted|Complain|Response")
    assert flags.groupby(model.labels_).mean().max(axis=None) < 0.8
    is_slip = (table.Year_Birth < 1901) | (table.Income > 600_000)
    assert is_slip.sum() == 4 and model.outliers_[is_slip].all() and model.outliers_.sum() < 10


def test_a_survey_is_not_split_by_gender(published_data):
    table = pd.read_csv(published_data / "business/personality.csv.gz").drop(columns="rownames")
    labels = AdaptiveGPGC(random_state=0).fit_predict(table)
    assert adjusted_rand_score(table.gender, labels) < 0.2
