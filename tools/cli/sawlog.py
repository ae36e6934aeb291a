"""`coregate sawlog`: the lumber that logs yield, from their 3D scans."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from firmware_bridge.errors import UserError
from firmware_bridge.files import printable, write_atomically
from tools.cli.options import Json
from tools.cli.outputs import check_output, zip_has

app = typer.Typer()
sawlog = typer.Typer(help="Predict the lumber of sawlogs from their 3D scans.", no_args_is_help=True)
app.add_typer(sawlog, name="sawlog")

Scans = Annotated[
    Path, typer.Argument(metavar="SCANS", help="A folder of scans: text, NPY, PLY, PCD or LAS.")
]
Baskets = Annotated[
    Path,
    typer.Argument(metavar="BASKETS.csv", help="The count of each product from each scan."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Described = Annotated[
    Literal["esf", "dimensions", "both"] | None,
    typer.Option("--method", case_sensitive=False, help="What describes a log. Default: try all three."),
]
Learner = Annotated[
    Literal["knn", "forest"] | None,
    typer.Option(case_sensitive=False, help="Default: try both, but only kNN with --method esf."),
]
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="This column is no product. May be repeated.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help="This column is a product, though it looks otherwise. May be repeated."
    ),
]


def _tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)


@sawlog.command()
def fit(
    scans: Scans,
    baskets: Baskets,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    described: Described = None,
    learner: Learner = None,
    ignore: Ignore = None,
    keep: Keep = None,
) -> None:
    """Make a model from logs whose baskets are known."""
    from models.sawlog import model
    from models.sawlog.basket_columns import ColumnChoice
    from models.sawlog.baskets import read_known_logs
    from models.sawlog.evaluation_report import products_line
    from models.sawlog.methods import methods_for
    from models.sawlog.model_file import VERSION_MEMBER, save_model
    from models.sawlog.scans import counted

    check_output(out, "a sawlog model", zip_has(VERSION_MEMBER))
    known = read_known_logs(scans, baskets, _tell, ColumnChoice(ignore or (), keep or ()))
    print(products_line(known.products), flush=True)
    fitted, chosen, validations = model.fit(known, methods_for(described, learner), _tell)
    save_model(fitted, out)
    print("\nCross-validated RMSE:")
    for method, validation in validations.items():
        mark = "  <- taken" if method == chosen else ""
        print(f"  {method.name:<20}{validation.rmse:.3f} with k = {validation.k}{mark}")
    products = counted(len(known.products), "product")
    print(f"\nWrote {printable(out)}: {len(known.scans)} logs, {products}, k = {fitted.k}.")


@sawlog.command()
def predict(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Scans, or folders of them.")],
    model_path: Annotated[Path, typer.Option("--model", metavar="MODEL", help="A model from `sawlog fit`.")],
    json: Json = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a table to this file.")] = None,
    decimal_comma: Annotated[
        bool, typer.Option("--decimal-comma", help="Write that table with semicolons and decimal commas.")
    ] = False,
) -> None:
    """Give each log's dimensions, basket and nearest known logs, and the total."""
    from models.sawlog import model
    from models.sawlog import prediction_report as report
    from models.sawlog.model_file import load_model
    from models.sawlog.scans import find_scans

    if csv:
        check_output(csv, "an earlier prediction", report.is_prediction)
    elif decimal_comma:
        raise UserError("--decimal-comma applies to the table. Name one with --csv FILE.")
    fitted = load_model(model_path)
    scans = find_scans(paths, _tell, but_not=filter(None, [csv, model_path]))
    predictions = model.predict(fitted, scans, _tell)
    if csv:
        write_atomically(csv, report.as_csv(fitted, predictions, decimal_comma))
    print(*(report.as_json_lines if json else report.as_text)(fitted, predictions), sep="\n")
    if warning := report.warning(predictions):
        _tell(warning)


@sawlog.command()
def evaluate(
    scans: Scans,
    baskets: Baskets,
    described: Described = None,
    learner: Learner = None,
    ignore: Ignore = None,
    keep: Keep = None,
    icp: Annotated[bool, typer.Option("--icp", help="Compare with ICP too, which is slow.")] = False,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Score the methods side by side, on 30 random splits."""
    from models.sawlog import evaluation
    from models.sawlog import evaluation_report as report
    from models.sawlog.basket_columns import ColumnChoice
    from models.sawlog.baskets import read_known_logs
    from models.sawlog.methods import methods_for

    def announce(pairs: int, seconds: float) -> None:
        _tell(f"ICP on {pairs:,} pairs of logs will take about {report.duration(seconds)}.")

    known = read_known_logs(scans, baskets, _tell, ColumnChoice(ignore or (), keep or ()))
    result = evaluation.evaluate(
        known, methods_for(described, learner), seed, _tell, announce if icp else None
    )
    print(report.as_json(result) if json else "\n".join(report.as_text(result)))


@sawlog.command()
def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    logs: Annotated[int, typer.Option(min=1, max=100_000, help="How many logs.")] = 300,
    points: Annotated[int, typer.Option(min=100, max=1_000_000, help="Points on an average log.")] = 18_000,
    seed: Seed = 0,
) -> None:
    """Write simulated log scans and their baskets."""
    from tools.sawmill.yard import write_yard

    scans, table = write_yard(folder, logs, points, seed)
    print(f"Wrote {logs} simulated logs to {printable(scans)} and their baskets to {printable(table)}.")
