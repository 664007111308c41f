"""`gpclust generate`: write a dataset with known clusters."""

import argparse
from pathlib import Path

from gpclust.cli.outputs import claim_outputs
from gpclust.datasets.catalog import GENERATOR_SETTINGS, GENERATORS, PAPER_DATASETS, Shape
from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path

_ENDINGS = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".parquet")
_DEFAULT_COUNT = 10


def add_command(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "generate",
        help="write a dataset with known clusters",
        description="Write features x0, x1, ... and a column `label` with each row's true cluster.",
    )
    parser.add_argument(
        "name",
        metavar="NAME",
        help=f"a generator ({', '.join(GENERATORS)}) or a shape of the GPGC paper "
        f"({', '.join(PAPER_DATASETS)})",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help=f"ending in {', '.join(_ENDINGS)}"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    for flag in ("--n-features", "--n-clusters"):
        parser.add_argument(flag, type=int, metavar="N", help=f"default: {_DEFAULT_COUNT}")
    parser.add_argument(
        "--cluster-sizes",
        type=int,
        nargs=2,
        metavar=("LEAST", "MOST"),
        help="rows in a cluster (default: 50 500, or 10 100 from 20 clusters on); not for subspace",
    )
    parser.add_argument(
        "--n-samples", type=int, metavar="N", help="rows of subspace (default: 1600)"
    )
    parser.add_argument(
        "--noise", type=float, metavar="SHARE", help="noise rows of subspace (default: 0.1)"
    )
    parser.set_defaults(handler=_generate)


def _generate(args: argparse.Namespace) -> None:
    shape = _shape(args)
    settings = {k: v for k, v in vars(args).items() if k in GENERATOR_SETTINGS and v is not None}
    for name in settings:
        if shape.generator not in GENERATOR_SETTINGS[name]:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {args.name}")
    name = args.out.name.lower()
    if not name.endswith(_ENDINGS) or args.out.is_dir():
        raise InputError(f"--out must be a file that ends in {', '.join(_ENDINGS)}")
    with claim_outputs([args.out], [], args.overwrite) as files:
        import pandas as pd

        from gpclust.datasets.generation import generate

        X, y = generate(*shape, data_seed=args.seed, **settings)
        frame = pd.DataFrame(X).add_prefix("x").assign(label=y)
        with (
            files.replacing([args.out.name]) as draft,
            atomic_path(draft / args.out.name) as scratch,
        ):
            if name.endswith(".parquet"):
                frame.to_parquet(scratch, index=False)
            else:
                tabs = name.removesuffix(".gz").endswith(".tsv")
                frame.to_csv(scratch, sep="\t" if tabs else ",", index=False)
    print(
        f"Wrote {len(X):,} rows, {shape.n_features:,} features and {shape.n_clusters:,} clusters "
        f"to {args.out}. The true clusters are in the column 'label'."
    )


def _shape(args: argparse.Namespace) -> Shape:
    counts = (args.n_features, args.n_clusters)
    if args.name in GENERATORS:
        return Shape(args.name, *(_DEFAULT_COUNT if count is None else count for count in counts))
    if args.name not in PAPER_DATASETS:
        choices = ", ".join([*GENERATORS, *PAPER_DATASETS])
        raise InputError(f"there is no dataset {args.name!r}; choose from {choices}")
    shape = PAPER_DATASETS[args.name]
    if counts != (None, None):
        raise InputError(
            f"{args.name} fixes the features and clusters; to choose them, name {shape.generator}"
        )
    return shape
