"""Teaching, editing and following a fit from its folder."""

import shutil
import signal
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpclust import load
from gpclust.cli import main
from gpclust.cli.changing import open_fit
from tests.auto.test_steering import table
from tests.cli.faults import NOT_REACHED, litter, visible, with_fault
from tests.release2.cases import STORED

KINDS = np.array(["=1+1", "<b>café</b>", "it's", "NA", "new"])
QUICK = ("--no-report", "--jobs", 1)


def write(path, sizes=(40, 30, 20, 10), seed=0, shift=0):
    """An empty line follows the first row, so that row numbers are not positions plus two."""
    frame, groups = table(sizes, seed)
    frame = frame.round(2).assign(c=frame.c.round(2) + shift, name=[f"=p{i}" for i in frame.index])
    head, first, *rest = frame.to_csv(index=False).splitlines()
    Path(path).write_text("\n".join([head, first, ",,,", *rest, ""]))
    return pd.Series(KINDS[groups], [2, *range(4, len(frame) + 3)])


@pytest.fixture(scope="module")
def first_fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steer")
    kinds = write(folder / "data.csv")
    assert main(["fit", f"{folder}/data.csv", "--out", f"{folder}/out", "--jobs", "1"]) == 0
    return folder, kinds


@pytest.fixture
def kinds(first_fit, gpclust):
    """Each row's true name, by its number. The fit is in out/."""
    shutil.copytree(first_fit[0], ".", dirs_exist_ok=True)
    return first_fit[1]


def answered(gpclust, kinds):
    assert gpclust("ask", "out", "--rows", 8).code == 0
    sheet = pd.read_csv("out/questions.csv")
    assert len(sheet) == 8 and sheet.answer.isna().all() and sheet["name"].str[0].eq("'").all()
    return sheet.assign(answer=kinds[sheet.row].to_numpy())


def names_in(folder):
    model = load(f"{folder}/model.json")
    return [model.names_[label] for label in model.labels_]


SAVERS = {
    "a.csv": lambda sheet, path: sheet.to_csv(path, index=False, encoding="utf-8-sig"),
    "semicolons.csv": lambda sheet, path: sheet.astype({"row": float}).to_csv(
        path, sep=";", decimal=",", index=False, lineterminator="\r\n"
    ),
    "sorted.tsv": lambda sheet, path: (
        sheet.iloc[::-1, ::-1].rename(columns=str.title).to_csv(path, sep="\t", index=False)
    ),
    "bare.csv": lambda sheet, path: sheet[["row", "answer"]].to_csv(path, index=False),
    "a.xlsx": lambda sheet, path: sheet.replace("=1+1", " =1+1").to_excel(path, index=False),
}


@pytest.mark.parametrize("name", SAVERS)
def test_answers_come_back_however_they_were_saved(name, gpclust, kinds):
    SAVERS[name](answered(gpclust, kinds), name)
    assert gpclust("teach", "out", name, *QUICK).code == 0
    assert names_in("out") == kinds.tolist()


def test_names_and_edits_reach_every_output_as_text(gpclust, kinds):
    answered(gpclust, kinds).to_csv("out/questions.csv", index=False)
    assert "was not taught" in gpclust("ask", "out").error()
    for command in (["teach", "out", "out/questions.csv"], ["merge", "out", 2, KINDS[1]]):
        assert gpclust(*command, "--jobs", 1).code == 0
    assert gpclust("ask", "out").code == 0
    assert load("out/model.json").names_ == {0: "=1+1", 1: "it's", 3: "NA"}
    expected = kinds.replace(KINDS[1], "it's").tolist()
    assert load("out/rules.json").predict(pd.read_csv("data.csv").dropna()).tolist() == expected
    assert gpclust("predict", "out", "data.csv").out == Path("out/labels.csv").read_text()
    assert "'=1+1" in Path("out/profile.csv").read_text("utf-8")
    assert ",0,'=1+1," in Path("out/confidence.csv").read_text("utf-8")
    assert "it&#39;s" in Path("out/report.html").read_text("utf-8")

    assert gpclust("split", "out", "it's", *QUICK).code == 0
    assert gpclust("rename", "out", "4=<i>", *QUICK).code == 0
    sql = gpclust("rules", "out", "--format", "sql", "--jobs", 1).out
    assert "'it''s'" in sql and "'<i>'" in sql
    assert "would lose the names" in gpclust("select", "out", "--n-clusters", 2).error()


def test_a_wrong_answer_is_pointed_out_by_its_row_in_the_file(gpclust, kinds):
    answers = pd.DataFrame({"row": kinds.index, "answer": kinds.str.upper()})[::5]
    answers.loc[answers.row == 8, "answer"] = "na"
    answers.to_csv("a.csv", index=False)
    said = gpclust("teach", "out", "a.csv", *QUICK).err
    assert "Check row 8: it is named 'na'" in said and said.count("Check row") == 1
    assert load("out/model.json").n_clusters_ == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("row,answer\n2,\n", "no row has a name"),
        ("row,answer\n3,x\n", "no row of the fit"),
        ("row,answer\n2,x\n2,y\n", "both 'x' and 'y'"),
        ("row,answer,check\n2,x,k000000\n", "other data"),
        ("row,reply\n2,x\n", "no column 'answer'"),
    ],
)
def test_bad_answers_change_nothing(text, cause, gpclust, kinds):
    Path("a.csv").write_text(text)
    before = visible("out")
    assert cause in gpclust("teach", "out", "a.csv").error()
    assert visible("out") == before and not litter("out")


@pytest.mark.parametrize(
    "name", ["labels.csv", "confidence.csv", "profile.csv", "rules.json", "report.html"]
)
def test_an_edited_output_is_replaced_only_on_request(name, gpclust, kinds):
    path = Path("out", name)
    path.write_bytes(path.read_bytes().replace(b"1", b"2", 1))
    assert f"{name} was edited" in gpclust("rename", "out", "0=x", *QUICK).error()
    assert gpclust("rename", "out", "0=x", "--overwrite", *QUICK).code == 0


@pytest.mark.slow
@pytest.mark.parametrize("command", ["ask out", "teach out a.csv --no-report --jobs 1"])
def test_a_kill_leaves_the_old_folder_or_the_new(command, gpclust, kinds):
    Path("a.csv").write_text("row,answer\n2,x\n")
    shutil.copytree("out", "old")
    assert gpclust(*command.split()).code == 0
    whole = [visible("old"), visible("out")]
    for step in count(0, 1 if command == "ask out" else 5):
        shutil.rmtree("out")
        shutil.copytree("old", "out")
        code = with_fault(lambda: main(command.split()), signal.SIGKILL, step)
        assert visible("out") in whole
        if code == NOT_REACHED:
            break
    assert step > 3


def test_demands_and_a_column_of_examples(fit, gpclust, kinds):
    frame = pd.read_csv("data.csv")
    frame.loc[[0, 45], "segment"] = "near"
    frame.to_csv("named.csv", index=False)
    flags = ["--examples-column", "Segment", "--weight", "A=2", "--weight", "C=0", "--overwrite"]
    flags += ["--n-clusters", "2-5", "--min-cluster-size", "5%"]
    assert fit("named.csv", *flags, method="gpgc-adaptive").code == 0
    model = load("out/model.json")
    assert (model.n_clusters, model.min_cluster_size) == ([2, 5], 0.05)
    assert model.schema_.names == ["a", "b"] and names_in("out")[:70] == ["near"] * 70
    assert "is for gpgc-adaptive" in fit("named.csv", "--weight", "a=2").error()


def test_next_month_is_followed_and_compared(gpclust, kinds):
    assert gpclust("rename", "out", "0=<b>", "3=old", *QUICK).code == 0
    write("next.csv", (50, 20, 20, 0, 12), seed=1, shift=3)
    said = gpclust("fit", "next.csv", "--out", "next", "--like", "out", *QUICK).err
    assert "'old' has gone" in said and "appeared: cluster 4" in said
    assert "Shifted since the fit: 'c'" in said
    said = gpclust("compare", "out", "next", "--id-column", "Name").err
    assert "Of the 100 rows that are in both tables, 80% keep" in said
    assert "'c' has drifted" in said and "'a' has" not in said
    page = Path("next/comparison.html").read_text("utf-8")
    assert "<svg" in page and "&lt;b&gt;" in page and "has gone" in page


def test_a_folder_of_release_2_can_be_steered(gpclust):
    shutil.copytree(STORED / "fits/mixed", "out")
    assert gpclust("ask", "out").code == gpclust("split", "out", 0, *QUICK).code == 0
    assert load("out/model.json").family_ == "steered"


def test_a_folder_without_its_table_takes_one_edit_after_another(gpclust, kinds):
    Path("out/table.parquet").unlink()
    assert gpclust("rename", "out", "0=first", "--overwrite", *QUICK).code == 0
    assert gpclust("rename", "out", "1=second", *QUICK).code == 0
    labels = pd.read_csv("out/labels.csv")
    assert list(labels) == ["input_name", "cluster", "name"]
    assert set(labels["name"].dropna()) == {"first", "second"}


@pytest.mark.filterwarnings("error::UserWarning:gpclust.explain")
@pytest.mark.parametrize("churn", ["known", "empty", "absent"])
def test_next_month_describes_the_same_columns_and_has_gaps(churn, gpclust):
    frame, groups = table((40, 30, 20))
    frame = frame.assign(churn=groups == 1)
    frame.to_csv("april.csv", index=False)
    frame.loc[5, "a"] = np.nan
    may = {"known": frame, "empty": frame.assign(churn=None), "absent": frame[[*"abc"]]}
    may[churn].to_csv("may.csv", index=False)
    assert gpclust("fit", "april.csv", "--out", "april", "--describe", "churn", *QUICK).code == 0
    assert gpclust("fit", "may.csv", "--out", "may", "--like", "april", *QUICK).code == 0
    assert ("churn" in Path("may/profile.csv").read_text("utf-8")) == (churn == "known")
    assert gpclust("compare", "april", "may").code == 0


def test_questions_show_percentages_as_the_file_does(gpclust):
    frame = table((40, 30, 20))[0].round(1)
    frame["a"] = [f"{abs(value):g}%" for value in frame.a]
    frame.to_csv("data.csv", index=False)
    assert gpclust("fit", "data.csv", "--out", "out", *QUICK).code == 0
    assert gpclust("ask", "out").code == 0
    sheet = pd.read_csv("out/questions.csv")
    assert sheet.a.tolist() == frame.a[sheet.row - 2].tolist()


def test_a_column_ignored_only_next_month_names_no_row(gpclust, kinds):
    assert gpclust("fit", "data.csv", "--out", "next", "--like", "out", *QUICK).code == 0
    assert open_fit(Path("next"), print).table.row_names()[0] == "=p0"
    flags = "--like", "out", "--ignore-column", "name", "--overwrite"
    assert gpclust("fit", "data.csv", "--out", "next", *flags, *QUICK).code == 0
    assert open_fit(Path("next"), print).table.row_names()[0] == "row 2"
