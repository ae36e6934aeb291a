"""`init`, `run`, `status` and `demo`."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tools.cli.options import SYSTEM_CONFIG, Config, Json

if TYPE_CHECKING:
    from edge.station.settings import Settings
    from edge.station.status import Status

app = typer.Typer()

_HOLDING_NUMBERS = range(40001, 50000)  # as PLC manuals write them; a large PLC also has such addresses


@app.command()
def demo(
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Leave a station here to try by hand.")
    ] = None,
) -> None:
    """Run the whole line on this PC, with simulated scans and a soft PLC."""
    from tools.demo import run_demo

    run_demo(keep)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    mode: Annotated[str | None, typer.Option(help="request (the default) or folder.")] = None,
    plc: Annotated[str | None, typer.Option(metavar="URL", help="Such as tcp://192.168.0.20:502.")] = None,
    base: Annotated[int | None, typer.Option(help="The first of the 24 registers; 0 is 40001.")] = None,
    ftp: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Take scans by FTP here.")] = None,
    inbox: Annotated[Path | None, typer.Option(help="Where scans land, if not DIR/inbox.")] = None,
    data_dir: Annotated[Path | None, typer.Option(help="Where records go, if not DIR/data.")] = None,
) -> None:
    """Write a commented station.toml."""
    from edge.station.settings_template import create_station, still_to_set

    options = {
        "capture.mode": mode,
        "capture.inbox": inbox and inbox.absolute(),
        "station.data_dir": data_dir and data_dir.absolute(),
        "plc.url": plc,
        "plc.base": base,
        "ftp.listen": ftp,
    }
    chosen = {key: value for key, value in options.items() if value is not None}
    path = create_station(folder, chosen)
    print(f"Wrote {path}.")
    if unset := still_to_set(chosen):
        print(f"Set {' and '.join(unset)} in it: a guess could overwrite a working PLC's registers.")
    if base is not None and base in _HOLDING_NUMBERS:
        meant = _HOLDING_NUMBERS.index(base)
        print(f"The base counts from 0. If you meant register {base}, set plc.base = {meant} in the file.")
    print(f"Check the station with: coregate doctor --config {shlex.quote(str(path))}")


@app.command()
def run(config: Config = SYSTEM_CONFIG) -> None:
    """Judge each scan and answer the PLC, until stopped."""
    from edge.station.settings import load_settings

    settings = load_settings(config)

    from edge.daemon.service import run_station

    run_station(settings)


@app.command()
def status(config: Config = SYSTEM_CONFIG, as_json: Json = False) -> None:
    """Show what the station is doing, and whether it is LIVE or in SHADOW. Exit 1 if it is not running."""
    from edge.station.settings import load_settings
    from edge.station.status import ask_status

    settings = load_settings(config)
    found = ask_status(settings.station.data_dir)
    if not found.running:
        from edge.bundles.in_use import with_installed_bundles

        found = with_installed_bundles(found, settings.station)
    if as_json:
        print(json.dumps({"name": settings.station.name, "mode": settings.capture.mode, **asdict(found)}))
    else:
        print("\n".join(_status_lines(found, settings)))
    raise typer.Exit(0 if found.running else 1)


def _status_lines(found: Status, settings: Settings) -> Iterator[str]:
    from edge.review.banner import GATHERING, banner

    gathering = banner(found, settings).word == GATHERING  # the registers and --json call that a fault
    yield f"Station   {settings.station.name}, in {settings.capture.mode} mode"
    if found.running:
        yield f"State     {'gathering scans, while the PLC decides as before' if gathering else found.state}"
        yield f"PLC       {settings.plc.url}, {'connected' if found.plc_connected else 'not connected'}"
    else:
        yield f"State     {found.state}, so nothing is approved. Start it with `coregate run` or systemctl."
    for fault in found.faults:
        yield f"{'Bundle' if gathering else 'Fault':10}{fault.detail.rstrip('.')}. {fault.remedy}"
    if found.settling:
        left = "" if found.settling_left_s is None else f" Back in step in {found.settling_left_s:.0f} s."
        yield f"Settling  {found.settling.detail}. {found.settling.remedy}{left}"
    for bundle in found.bundles:
        yield f"Bundle    {bundle.id} for recipe {bundle.recipe}. {bundle.standing}"
    for warning in found.warnings:
        yield f"Warning   {warning}"
