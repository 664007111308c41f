"""`gpclust explain`: what a saved model learned."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpclust.cli.outputs import text_output
from gpclust.cli.predict import model_path
from gpclust.runtime.errors import InputError

if TYPE_CHECKING:
    from gpclust.explain.description import Description

_ENDINGS = {".txt": "text", ".tex": "latex", ".py": "sympy", ".svg": "svg"}


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "explain",
        help="show what a saved model learned",
        description="Show a model's formulas, simplified and with column names, the features "
        "that its partition depends on, and which neighbours its rows choose.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model file, or the folder of a fit")
    add(
        "--format",
        choices=_ENDINGS.values(),
        help="text, a LaTeX document, a SymPy script or drawn trees "
        f"(default: by the ending of FILE, {', '.join(_ENDINGS)}, or else text)",
    )
    add("--out", type=Path, metavar="FILE", help="default: standard output")
    add("--overwrite", action="store_true", help="replace FILE if it exists")
    parser.set_defaults(handler=_explain)


def _explain(args: argparse.Namespace) -> None:
    path = model_path(args.model)
    form = args.format or (_ENDINGS.get(args.out.suffix.lower()) if args.out else "text")
    if form is None:
        raise InputError(f"give --format, or an --out that ends in {', '.join(_ENDINGS)}")
    with text_output(args.out, [path], args.overwrite) as write:
        write(_explanation(path, form))


def _explanation(path: Path, form: str) -> str:
    from gpclust.formats.loading import read_model
    from gpclust.methods.rules.estimator import ClusterRules

    model, attachments = read_model(path)
    if not isinstance(model, ClusterRules):
        return _export(_describe(model, attachments, path), form)
    if form != "text":
        raise InputError(f"{path} holds rules, which have no {form} form; see gpclust rules --help")
    return model.to_text()


def _describe(model: Any, attachments: dict[str, Any], path: Path) -> "Description":
    from gpclust.explain.description import Description
    from gpclust.explain.explanation import column_names, find
    from gpclust.explain.findings import Findings
    from gpclust.formats.documents import checking
    from gpclust.models.protocol import EvolvedModel

    if not isinstance(model, EvolvedModel):
        raise InputError(
            f"{path} is a baseline's model, which has no formulas; "
            "the fit's report.html shows what sets its clusters apart"
        )
    if "findings" not in attachments:
        return Description(model, find(model, None), column_names(model))
    with checking(path, "its explanation"):
        findings = Findings.from_json(attachments["findings"], model)
    return Description(model, findings, column_names(model))


def _export(description: "Description", form: str) -> str:
    if form == "sympy":
        from gpclust.explain.symbolic import to_script

        return to_script(description)
    from gpclust.explain import drawing, latex, text

    return {"text": text.to_text, "latex": latex.to_latex, "svg": drawing.to_svg}[form](description)
