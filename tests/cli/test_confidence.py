"""Confidence and outliers, for a fit's rows and for new ones."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from gpclust import load


def test_fit_and_predict_give_each_rows_confidence(fit, gpclust, birds):
    birds = birds.assign(confidence="=high", mass=birds["mass"].mask(birds.index == 2))
    birds.to_csv("gap.csv", index=False)
    fit("gap.csv", "--missing", "drop", method="gpgc-adaptive")
    model, text = load("out/model.json"), Path("out/confidence.csv").read_text("utf-8")
    rows = pd.read_csv(io.StringIO(text))
    assert list(rows)[-5:] == ["input_confidence", "row", "cluster", "confidence", "outlier"]
    assert rows["cluster"].equals(pd.read_csv("out/labels.csv")["cluster"])
    assert text.split("\n")[3] == "002,tern,'=high,,,,"
    rows = rows.drop(2)
    assert rows["row"].tolist() == (rows.index + 2).tolist()
    np.testing.assert_allclose(rows["confidence"], model.confidence_, atol=1e-6)
    assert rows["outlier"].tolist() == model.outliers_.tolist()
    assert gpclust("predict", "out", "gap.csv", "--confidence").out == text

    birds[:2].assign(mass=[3000, 9e6], kind=["auk", "tern"]).to_csv("new.csv", index=False)
    plain = gpclust("predict", "out", "new.csv")
    assert plain.out.startswith("ring,kind,confidence,cluster\n")
    assert "unseen in the fit are in 'kind' (1 row)" in plain.err and "Warning" not in plain.err
    assert "To see which, give --confidence" in plain.err
    assert gpclust("predict", "out", "new.csv", "--confidence").out.endswith("0.000000,True\n")

    fit("birds.csv", "--overwrite", method="kmeans")
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "labels.csv",
        "model.json",
        "profile.csv",
    ]
    assert "gives no confidence" in gpclust("predict", "out", "birds.csv", "--confidence").error()
