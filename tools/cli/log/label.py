"""`coregate log label` and `queue`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firmware_bridge.errors import UserError
from tools.cli.log.filters import Recipe, Since, Until
from tools.cli.options import SYSTEM_CONFIG, Config, Json

if TYPE_CHECKING:
    from edge.history.selection import Selection
    from edge.labels.labelling import Opinion
    from edge.station.settings import StationTable

app = typer.Typer()


@app.command()
def label(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="INSPECTION... LABEL",
            help="Numbers, ranges such as 20-29, file names or last; then good, bad, or none to take back.",
        ),
    ] = None,
    core: Annotated[str, typer.Option(metavar="N", help="The core's number. Default: the PLC's.")] = "",
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="What you saw.")] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Label by a table: core, label, and perhaps end and note."),
    ] = None,
    since: Since = "",
    until: Until = "",
    recipe: Recipe = "",
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Say whether scanned core ends are good or bad. Their scans are then kept for good."""
    from edge.history.reader import open_journal
    from edge.history.selection import Selection
    from edge.labels.label import parse_good
    from edge.labels.labelling import Labeller, Opinion
    from edge.station.ownership import as_owner_of
    from edge.station.settings import load_settings

    station = load_settings(config).station
    if csv:
        if words or core or note is not None:
            raise UserError(
                "With --csv, the cores, labels and notes come from the table. "
                "It goes only with --since, --until and --recipe."
            )
        _give(station, _from_table(station, csv, Selection.parse(since, until, recipe=recipe)))
        return
    if len(words := words or []) < 2 or since or until or recipe:
        raise UserError("Give inspections and a label, as in `log label 20 21 good`, or a table with --csv.")
    *names, word = words
    with open_journal(station.data_dir) as journal:
        rows = journal.find_all(names)
    if word.lower() == "none":
        with as_owner_of(station.data_dir):
            Labeller(station.data_dir).remove(rows)
        print(*(f"Inspection {row.id} has no label now." for row in rows), sep="\n")
        _print_progress(station, {row.recipe for row in rows})
    else:
        _give(station, [Opinion(row, parse_good(word), core, note) for row in rows])


@app.command()
def queue(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=5000, metavar="N", help="How many.")] = 20,
    as_json: Json = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """List the scans whose labels would teach most."""
    from edge.archive.store import Archive
    from edge.history.reader import open_journal
    from edge.labels.queue import label_queue
    from edge.labels.store import LabelStore
    from edge.station.settings import load_settings
    from tools.cli.log import text

    station = load_settings(config).station
    with open_journal(station.data_dir) as journal:
        offered = label_queue(
            journal, Archive(station.data_dir), LabelStore(station.data_dir).by_scan(), limit
        )
        recipes = journal.recent_recipes()
    if as_json:
        text.print_json(each.row.as_json() | {"why": each.why} for each in offered)
    else:
        print(
            "\n".join(text.queue(offered)) if offered else "No recent scan is waiting for a label.",
            end="\n\n",
        )
        _print_progress(station, recipes, only_these=False)


def _from_table(station: StationTable, path: Path, selection: Selection) -> list[Opinion]:
    from edge.archive.store import Archive
    from edge.history.reader import open_journal
    from edge.labels.sheet import read_sheet
    from tools.cli.log import text

    with open_journal(station.data_dir) as journal:
        sheet = read_sheet(path, journal, Archive(station.data_dir), selection)
    if sheet.unscanned:
        text.note(f"Not labelled, since the archive has no scan of them: cores {', '.join(sheet.unscanned)}.")
    if sheet.both_ends_bad:
        text.note(
            f"Both ends are labelled bad of cores {', '.join(sheet.both_ends_bad)}. If only one is worn, "
            "add a column named end: a sound end that is labelled bad counts as a miss in training."
        )
    return sheet.opinions


def _give(station: StationTable, opinions: list[Opinion]) -> None:
    from edge.labels.cores import conflicts
    from edge.labels.labelling import Labeller
    from edge.station.ownership import as_owner_of
    from edge.station.times import local

    labeller = Labeller(station.data_dir)
    with as_owner_of(station.data_dir):
        earlier = labeller.store.by_scan()
        labels = labeller.give(opinions)
    for opinion, given in zip(opinions, labels, strict=True):
        was = earlier.get(given.pixels, given)
        changed = f" It was {was.word}." if was.good != given.good else ""
        name = f"Inspection {opinion.row.id} of {local(opinion.row.at)}"
        print(f"{name} is labelled {given.word}, as core {given.core}.{changed}")
    for conflict in conflicts(labeller.store.by_scan().values(), labels):
        print(conflict)
    _print_progress(station, {given.recipe for given in labels})


def _print_progress(station: StationTable, recipes: set[int], only_these: bool = True) -> None:
    from edge.labels.progress import station_progress

    for each in station_progress(station.data_dir, station.policy, recipes):
        if each.recipe in recipes or not only_these:
            count = f"{each}. " * (not each.written_limits)
            print(f"Recipe {each.recipe}: " * bool(each.recipe) + count + each.next_step)
