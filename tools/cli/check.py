"""`check`."""

import json
import sys
import time
from dataclasses import asdict
from typing import Annotated

import typer

from firmware_bridge.errors import UserError
from tools.cli.options import SYSTEM_CONFIG, Config, Json

app = typer.Typer()


@app.command()
def check(
    config: Config = SYSTEM_CONFIG,
    new_baseline: Annotated[
        bool, typer.Option("--new-baseline", help="Take each end's next reading as its baseline.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the check piece's last readings against its baselines. Exit 1 while it holds up production."""
    from edge.station.check_piece import read_check_piece, retire_baselines, tolerances_mm
    from edge.station.ownership import as_owner_of
    from edge.station.settings import load_settings
    from edge.station.times import local

    settings = load_settings(config)
    if settings.check is None:
        raise UserError(f"{config} names no check piece. Add a [check] table with its core_id.")
    if new_baseline:
        with as_owner_of(settings.station.data_dir):
            kept = retire_baselines(settings.station.data_dir, settings.check)
        print(
            f"The old baselines are kept as {kept}." if kept else "There were no baselines.", file=sys.stderr
        )
    piece = read_check_piece(settings.station.data_dir, settings.check)
    overdue = piece.overdue(time.time())
    if as_json:
        ends = {position: asdict(end) for position, end in piece.ends.items()}
        found = {"ends": ends, "failures": piece.failures, "overdue": overdue}
        print(json.dumps({"core_id": settings.check.core_id, **found}))
    else:
        for position, end in sorted(piece.ends.items()):
            state = "OUT OF TOLERANCE" if any(piece.out_of_tolerance(end)) else "within tolerance"
            readings = "; ".join(piece.deviation(end, name) for name in tolerances_mm(settings.check))
            print(f"End {position}, {local(end.last_at)}, {state}: {readings}")
        if piece.owed:
            print(f"{piece.fault}.")
        if overdue:
            print(overdue)
    raise typer.Exit(1 if piece.failures and not new_baseline else 0)
