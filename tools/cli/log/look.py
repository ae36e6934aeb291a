"""`coregate log list`, `cores` and `show`."""

from pathlib import Path
from typing import Annotated

import typer

from tools.cli.log.filters import (
    Bundle,
    Core,
    Limit,
    Plc,
    Reason,
    Recipe,
    Since,
    Until,
    Verdict,
    most_rows,
)
from tools.cli.log.folders import check_outside_station, data_dir_of
from tools.cli.options import SYSTEM_CONFIG, Config, Json

app = typer.Typer()


@app.command("list")
def list_(
    since: Since = "",
    until: Until = "",
    verdict: Verdict = "",
    reason: Reason = "",
    core: Core = "",
    recipe: Recipe = "",
    bundle: Bundle = "",
    plc: Plc = "",
    limit: Limit = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing until Ctrl-C.")] = False,
    as_json: Json = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """List scans and events, oldest first. With --json: scans only, one to a line."""
    from edge.history.listing import listing
    from edge.history.selection import Selection
    from edge.history.stretches import map_timeline
    from models.forks import forked_map
    from tools.cli.log import text

    selection = Selection.parse(since, until, verdict, reason, core, recipe, bundle, plc)
    most = most_rows(limit, since, as_json)
    data_dir = data_dir_of(config)
    if as_json and not (most or follow):
        text.print_bytes(map_timeline(text.scans_as_json, data_dir, selection, forked_map, events=False))
        return
    rows = listing(data_dir, selection, most, events=not as_json, follow=follow)
    if as_json:
        text.print_bytes((text.scans_as_json([row]) for row in rows), flush=follow)
    else:
        shown = text.print_under(text.SCAN_HEADING, map(text.scan_line, rows), flush=follow)
        _note_length(shown, cut=shown == most and limit is None, data_dir=data_dir)


@app.command()
def cores(
    since: Since = "",
    until: Until = "",
    verdict: Verdict = "",
    reason: Reason = "",
    core: Core = "",
    recipe: Recipe = "",
    bundle: Bundle = "",
    plc: Plc = "",
    limit: Limit = None,
    as_json: Json = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """List cores, oldest first: each one's fate, and the verdicts on its ends."""
    from edge.history.cores import every_core, last_cores
    from edge.history.reader import open_journal
    from edge.history.selection import Selection
    from tools.cli.log import text

    selection = Selection.parse(since, until, verdict, reason, core, recipe, bundle, plc)
    most = most_rows(limit, since, as_json)
    data_dir = data_dir_of(config)
    with open_journal(data_dir) as journal:
        found = reversed(last_cores(journal, selection, most)) if most else every_core(journal, selection)
        if as_json:
            text.print_json(each.as_json() for each in found)
        else:
            shown = text.print_under(text.CORE_HEADING, map(text.core_line, found))
            _note_length(shown, cut=shown == most and limit is None, data_dir=data_dir)


@app.command()
def show(
    inspection: Annotated[
        str, typer.Argument(help="Its number, its file's name, a time near it, or last.")
    ] = "last",
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the core, as a PNG.")] = None,
    as_json: Json = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Show one inspection whole."""
    from edge.archive.store import Archive
    from edge.history.cores import core_of
    from edge.history.reader import open_journal
    from edge.labels.store import LabelStore, readable_labels
    from edge.station.settings import load_settings
    from tools.cli.log import text

    settings = load_settings(config)
    data_dir = settings.station.data_dir
    with open_journal(data_dir) as journal:
        row = journal.find(inspection)
        core = core_of(journal, row)
    labels, damage = readable_labels(LabelStore(data_dir), row)
    label = labels.get(row.pixels or "")
    scan = Archive(data_dir).find(row.sha256) if row.sha256 else None
    if as_json:
        more = {
            "scan": scan and str(scan),
            "label": label and label.as_json(),
            "core": core and core.as_json(),
        }
        text.print_json([row.as_json() | more])
    else:
        print(*text.inspection(row, core, label, scan), sep="\n")
    text.note(*damage)
    if picture:
        from edge.archive.pictures import picture_of
        from firmware_bridge.files import write_atomically
        from tools.cli.outputs import check_picture

        check_outside_station(picture, settings)
        check_picture(picture)
        write_atomically(picture, picture_of(Archive(data_dir), row.sha256, row.breach))
        text.note(f"Drew {picture}.")
    elif scan and row.pixels and not as_json:
        text.note("\nTo see the core, add --picture core.png.")


def _note_length(shown: int, cut: bool, data_dir: Path) -> None:
    from tools.cli.log import text

    if not shown:
        text.note(f"Nothing in the journal in {data_dir} matches.")
    elif cut:
        text.note(f"These are the last {shown}. For more, give --since or --limit.")
