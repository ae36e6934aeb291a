"""`coregate backup` and `coregate restore`."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import SYSTEM_CONFIG, Config

app = typer.Typer()


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to make the backup's own folder.")],
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Copy the settings and all that the station stores, while it runs. Exits with 1 if it meets damage."""
    from edge.backup.create import back_up

    made = back_up(config, folder, _progress)
    print(made.folder)
    print(f"{made}\nIt holds the station's passwords, so keep it safe.", file=sys.stderr)
    if made.contents.damage:
        raise typer.Exit(1)


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(metavar="BACKUP", help="A folder that `coregate backup` made.")],
    keep_settings: Annotated[
        bool, typer.Option("--keep-settings", help="Restore only the data, to where this PC's settings say.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Only check the backup, and change nothing.")
    ] = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Bring a stopped station back from a backup. Its present data is set aside, not deleted."""
    from edge.backup import restore as restoring

    if check:
        damaged = restoring.check(backup, _progress)
        print("\n".join(f"{name} is missing or damaged." for name in damaged) or f"{backup} is whole.")
        raise typer.Exit(bool(damaged))
    done = restoring.restore(backup, config, keep_settings, _progress)
    lines = [
        f"Restored {done.contents.station} as of {done.contents.made:%Y-%m-%d %H:%M}, into {done.data_dir}.",
        *(f"Set aside: {path}" for path in done.set_aside),
        *(f"Left out, as missing or damaged in the backup: {name}" for name in done.damaged),
        *(f"When the backup was made: {sentence}" for sentence in done.contents.damage),
        *done.to_do,
        "Install again any bundle that came after the backup: it may have had tighter limits.",
        "Make sure that no other PC runs this station. Then start it:",
        "sudo systemctl enable coregate && sudo systemctl restart coregate coregate-review"
        if config == SYSTEM_CONFIG
        else f"coregate run --config {config}",
    ]
    print("\n".join(lines))
    if done.damaged:
        raise typer.Exit(1)


def _progress(names: Sequence[str]) -> Iterable[str]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(names, "Files", console=console, transient=True, disable=not console.is_terminal)
