import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy

from gpclust import GPGC, AdaptiveGPGC, GPKMeans
from gpclust.explain import explain
from gpclust.explain.description import Description
from gpclust.explain.drawing import to_svg
from gpclust.explain.findings import Findings
from gpclust.explain.latex import to_latex
from gpclust.explain.symbolic import to_script, to_sympy
from gpclust.explain.text import to_text
from gpclust.geometry.components import link_components
from gpclust.gp.formula import format_formula, parse_formula
from tests import reference
from tests.explain.formulas import random_formula
from tests.explain.readers import READERS
from tests.installed import pdflatex

WRITERS = {"text": to_text, "latex": to_latex, "svg": to_svg, "sympy": to_script}
NAMES = ["größe (cm)", r"\input{x}$_%&#^~'", "<b>lambda</b>", "größe/cm", "class"]


@pytest.fixture(scope="module")
def X():
    """Many rows sit at a column's minimum, which scales to 0, so divisions by zero are common."""
    rng = np.random.default_rng(0)
    values = np.maximum(rng.normal(rng.integers(3, size=(120, 1)), 0.8, (120, 5)), 0)
    return (values * [1, 1000, 0.001, 7, 1] + [0, -20.5, 1e-7, 3.3, 11.03]).round(9)


@pytest.fixture(scope="module")
def model(X):
    return GPGC(population_size=40, generations=6, random_state=1).fit(X)


def account_of(model, formulas):
    return Description(model, Findings(formulas, None), NAMES)


def partition(similarity, oracle):
    similarity = np.broadcast_to(similarity, oracle.candidates.shape)
    ranks = np.where(np.isnan(similarity), -np.inf, similarity).argmax(axis=1)
    return link_components(oracle.candidates[np.arange(len(ranks)), ranks])


@pytest.mark.parametrize("form", WRITERS)
def test_random_formulas_read_back_to_the_last_bit(form, model, X):
    rng, oracle = np.random.default_rng(0), reference.Reference(reference.scale(X))
    for _ in range(40):
        formulas = [random_formula(rng, 5, 4) for _ in range(rng.integers(1, 4))]
        first, second = oracle.X[:, None], oracle.candidate_rows
        with np.errstate(all="ignore"):
            wanted = sum(reference.evaluate(format_formula(f), first, second) for f in formulas)
        function = READERS[form](WRITERS[form](account_of(model, formulas)), NAMES)
        got = function(X[:, None], X[oracle.candidates])
        np.testing.assert_array_equal(*np.broadcast_arrays(got, wanted), err_msg=str(formulas))


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("settings", [{}, {"n_trees": 1}, {"scale": False}])
def test_each_export_of_a_fit_gives_its_partition(form, settings, X):
    model = GPGC(population_size=40, generations=6, random_state=2, **settings).fit(X)
    description = explain(model, feature_names=NAMES)._description
    oracle = reference.Reference(reference.scale(X) if model.scale else X)
    similarity = READERS[form](WRITERS[form](description), NAMES)(X[:, None], X[oracle.candidates])
    assert model.n_clusters_ > 1
    np.testing.assert_array_equal(partition(similarity, oracle), model.labels_)


@pytest.mark.parametrize("representation", ["multi-tree", "vector"])
def test_each_export_of_constructed_features_gives_their_partition(representation, X):
    settings = {"population_size": 40, "generations": 4, "max_depth": 5, "n_trees": 3}
    model = GPKMeans(4, representation, random_state=0, **settings).fit(X)
    explanation = explain(model, X, feature_names=NAMES)
    assert len("".join(explanation.formulas)) < len("".join(model.formulas_))
    assert len(explanation.to_sympy()) == len(model.formulas_)
    for form, write in WRITERS.items():
        export = write(explanation._description)
        features = np.column_stack(np.broadcast_arrays(*READERS[form](export, NAMES)(X)))
        distances = np.linalg.norm(features[:, None] - explanation.centres, axis=2)
        np.testing.assert_array_equal(distances.argmin(axis=1), model.labels_, err_msg=form)
    table = explanation.to_text().split("The centres:\n")[1].split("\n\n")[0].split("\n")
    np.testing.assert_array_equal(np.loadtxt(table[1:])[:, 1:], explanation.centres)


def test_each_export_with_words_for_terminals_gives_the_links(X):
    model = AdaptiveGPGC(generations=1, select_features=False, random_state=0).fit(X)
    model.formulas_ = ["sub(div(candidate_density, I1F0), mul(distance, add(shared, 2.0)))"]
    row_graph, description = (
        model._training.graph,
        explain(model, feature_names=NAMES)._description,
    )
    assert len(description.words) == 3
    X, candidates = X[model._sample.members], row_graph.candidates.indices
    for form, write in WRITERS.items():
        export = write(description)
        if form == "sympy":
            assert all(repr(meaning) in export for meaning in description.words.values())
        similarity = READERS[form](export, NAMES)(X[:, None], X[candidates], **row_graph.words)
        links = candidates[np.arange(len(X)), similarity.argmax(axis=1)]
        np.testing.assert_array_equal(links, row_graph.links(model._parsed()), err_msg=form)


@pytest.mark.parametrize("form", WRITERS)
def test_protected_division_decides_the_partition_and_is_kept(form, model, X):
    oracle = reference.Reference(reference.scale(X))
    wanted = oracle.cluster(["div(I1F1, I1F0)"])
    with np.errstate(all="ignore"):
        unprotected = oracle.candidate_rows[..., 1] / oracle.candidate_rows[..., 0]
    assert not np.array_equal(partition(unprotected, oracle), wanted)
    export = WRITERS[form](account_of(model, [parse_formula("div(I1F1, I1F0)")]))
    similarity = READERS[form](export, NAMES)(X[:, None], X[oracle.candidates])
    np.testing.assert_array_equal(partition(similarity, oracle), wanted)


@pytest.mark.parametrize("scaled", [False, True])
def test_the_sympy_expression_is_exact_and_named_after_the_columns(scaled, model, X):
    rng, rows = np.random.default_rng(1), reference.scale(X)
    for _ in range(30):
        formula = random_formula(rng, 5, 5)
        description = Description(model, Findings([formula], None), [f"c {j}" for j in range(5)])
        symbols = sympy.symbols("row_c_:5 candidate_c_:5", real=True)
        function = sympy.lambdify(symbols, to_sympy(description, scaled), "numpy")
        given = rows if scaled else X
        wanted = reference.evaluate(format_formula(formula), rows, rows[::-1])
        with np.errstate(all="ignore"):
            got = function(*given.T, *given[::-1].T)
        np.testing.assert_array_equal(*np.broadcast_arrays(got, wanted), err_msg=str(formula))


def test_sympy_can_work_with_the_expression(model):
    formula = parse_formula("ifpos(I0F4, div(I1F4, I0F0), 0.5)")
    expression = to_sympy(account_of(model, [formula]), scaled=True)
    a, b, test = sympy.symbols("candidate_class row_größe_cm row_class", real=True)
    for form in (expression, expression.rewrite(sympy.Piecewise)):
        points = [(6, 3, 1), (6, 0, 1), (6, 3, 0)]
        values = [form.subs(dict(zip((a, b, test), point, strict=True))) for point in points]
        assert list(map(float, values)) == [2, 1, 0.5]


def test_the_sympy_script_needs_no_gpclust(model):
    script = to_script(account_of(model, [parse_formula("div(I1F4, max(I0F2, 0.25))")]))
    blocked = "import sys; sys.modules['gpclust'] = None\n" + script
    assert "candidate_class" in subprocess.check_output([sys.executable, "-c", blocked], text=True)


def test_text_reads_as_a_person_would_write_it(model):
    texts = ["sub(0, mul(I1F0, add(I0F0, -0.5)))", "div(abssub(I1F1, I0F1), 2)"]
    frame = pd.DataFrame({"mass": [2.5, 3.0, 10.1], "wing span": [0, 4, 8.0]})
    model = GPGC(population_size=2, generations=1, random_state=0).fit(frame)
    text = to_text(
        Description(model, Findings(list(map(parse_formula, texts)), None), frame.columns)
    )
    assert {
        "  similarity = f1 + f2",
        "  f1 = -candidate.mass * (row.mass - 0.5)",
        "  f2 = abs(candidate['wing span'] - row['wing span']) / 2",
        "  mass = (value - 2.5) / (10.1 - 2.5)",
        "  'wing span' = value / 8",
    } <= set(text.split("\n"))


def test_control_characters_in_names_reach_no_export(model):
    names = ["a\x1b[31m\nb", "c\x00", "d\u202e", "e\n", "f\t"]
    description = explain(model, feature_names=names)._description
    assert description.columns
    for form, write in WRITERS.items():
        assert not {"\x1b", "\x00", "\t"} & set(write(description)), form
    READERS["svg"](to_svg(description), names)


def test_latex_compiles_within_its_margins_and_shows_names_as_they_are(model, tmp_path):
    description = explain(model, feature_names=NAMES)._description
    rng = np.random.default_rng(3)
    formulas = [random_formula(rng, 5, 6) for _ in range(3)]
    centres = np.array([[1e-9, -2.5, 3]] * model.n_clusters_)
    findings = description.findings._replace(formulas=formulas, centres=centres)
    (tmp_path / "model.tex").write_text(to_latex(Description(model, findings, NAMES)), "utf-8")
    shown = pdflatex(tmp_path / "model.tex")
    assert all(name in shown for name in NAMES)
