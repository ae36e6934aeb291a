"""A batch's predicted baskets as text for people, JSON Lines for programs and CSV for spreadsheets."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from firmware_bridge.files import printable
from models.sawlog.dimensions import Dimensions
from models.sawlog.model import NEAREST_SHOWN, Model, Prediction
from models.sawlog.scans import Floats, counted
from models.sawlog.shapes import DIMENSIONS
from models.spreadsheet import Cell, csv_lines

_DECIMALS = 6
_BAR_WIDTH = 40
_LIKENESS_COLUMNS = ("unlike", "nearest", "dissimilarity")


def as_text(model: Model, predictions: Sequence[Prediction]) -> Iterator[str]:
    for prediction in predictions:
        yield printable(prediction.scan) + ("  UNLIKE ANY KNOWN LOG" if prediction.unlike else "")
        if prediction.dimensions:
            yield "  log:     " + _in_words(prediction.dimensions)
        basket = _by_product(model, prediction.basket).items()
        yield "  basket:  " + (
            ", ".join(f"{name}: {round(count, 2):g}" for name, count in basket if round(count, 2))
            or "nothing"
        )
        nearest = prediction.nearest[:NEAREST_SHOWN]
        yield "  nearest: " + ", ".join(f"{name} ({gap:.3f})" for name, gap in nearest)
    unlike = _count_unlike(predictions)
    yield f"\nTotal of {counted(len(predictions), 'log')}" + (
        f", {unlike} of them unlike any known" if unlike else ""
    )
    total = {name: count for name, count in _by_product(model, _total(predictions)).items() if count}
    width, most = max(map(len, total), default=0), max(total.values(), default=0)
    for name, count in total.items():
        yield f"  {name:<{width}} {count:>10.2f} {'#' * round(_BAR_WIDTH * count / most)}".rstrip()


def as_json_lines(model: Model, predictions: Sequence[Prediction]) -> Iterator[str]:
    """A line for each log, and a last one with the total."""
    for prediction in predictions:
        nearest = [{"file": name, "dissimilarity": round(gap, _DECIMALS)} for name, gap in prediction.nearest]
        basket = _by_product(model, prediction.basket)
        yield json.dumps(
            {
                "file": printable(prediction.scan),
                "basket": basket,
                "nearest": nearest,
                "unlike": prediction.unlike,
                "dimensions": prediction.dimensions and _by_name(prediction.dimensions),
                "unseen_points": prediction.unseen_points,
            }
        )
    total = _by_product(model, _total(predictions))
    yield json.dumps({"total": total, "logs": len(predictions), "unlike_logs": _count_unlike(predictions)})


def as_csv(model: Model, predictions: Sequence[Prediction], decimal_comma: bool) -> bytes:
    no_dimensions = [None] * len(DIMENSIONS)
    rows: list[list[Cell]] = [
        [
            printable(prediction.scan),
            *_by_product(model, prediction.basket).values(),
            int(prediction.unlike),
            prediction.nearest[0][0],
            round(prediction.nearest[0][1], _DECIMALS),
            *(_by_name(prediction.dimensions).values() if prediction.dimensions else no_dimensions),
        ]
        for prediction in predictions
    ]
    total = _by_product(model, _total(predictions)).values()
    rows.append(["Total", *total, _count_unlike(predictions), None, None, *no_dimensions])
    header = ["file", *model.products, *_LIKENESS_COLUMNS, *DIMENSIONS]
    return b"".join(csv_lines(header, rows, decimal_comma))


def is_prediction(table: Path) -> bool:
    """Another CSV may be a scan, or weeks of sawing runs."""
    with table.open("rb") as file:
        header = file.readline(2**20)
    return all(column.encode() in header for column in _LIKENESS_COLUMNS)


def warning(predictions: Sequence[Prediction]) -> str | None:
    if not (unlike := _count_unlike(predictions)):
        return None
    first = next(printable(prediction.scan) for prediction in predictions if prediction.unlike)
    return (
        f"Unlike any known log: {counted(unlike, 'log')} of {len(predictions)}, first {first}. "
        "Their baskets are guesses, and count in the total. "
        "Check that the scans have the model's unit, or fit on logs like them."
    )


def _in_words(log: Dimensions) -> str:
    """To about a millimetre, in whatever unit the scan has."""
    decimals = max(0, 3 - math.floor(math.log10(log.length)))
    sizes = {
        "length": log.length,
        "top": log.top_diameter,
        "butt": log.butt_diameter,
        "cylinder": log.cylinder_diameter,
        "sweep": log.sweep,
    }
    said = ", ".join(f"{name} {size:.{decimals}f}" for name, size in sizes.items())
    volume = f"{float(f'{log.volume:.3g}'):,.12g}"  # three digits, with no exponent
    return f"{said}, taper {log.taper_mm_per_m:.1f} mm/m, ovality {log.ovality_percent:.1f}%, volume {volume}"


def _by_name(log: Dimensions) -> dict[str, float]:
    return {name: float(f"{value:.{_DECIMALS}g}") for name, value in asdict(log).items()}


def _by_product(model: Model, basket: Floats) -> dict[str, float]:
    return dict(zip(model.products, basket.round(_DECIMALS).tolist(), strict=True))


def _total(predictions: Sequence[Prediction]) -> Floats:
    total: Floats = np.sum([prediction.basket for prediction in predictions], axis=0)
    return total


def _count_unlike(predictions: Sequence[Prediction]) -> int:
    return sum(prediction.unlike for prediction in predictions)
