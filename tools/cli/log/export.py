"""`coregate log export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firmware_bridge.errors import UserError
from tools.cli.log.filters import Bundle, Core, Plc, Reason, Recipe, Since, Until, Verdict
from tools.cli.log.folders import check_outside_station
from tools.cli.options import SYSTEM_CONFIG, Config

if TYPE_CHECKING:
    from edge.history.selection import Selection
    from edge.labels.dataset_folder import Copied

app = typer.Typer()

_LEAST_ENDS = 10


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="The CSV file. Default: standard output.")] = None,
    by_core: Annotated[bool, typer.Option("--cores", help="A row for each core, not for each scan.")] = False,
    dataset: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the labelled scans here instead, for train.")
    ] = None,
    unlabelled: Annotated[
        bool,
        typer.Option("--unlabelled", help="With --dataset: every sound scan, for train --limit and gauge."),
    ] = False,
    decimal_comma: Annotated[
        bool, typer.Option("--decimal-comma", help="For a spreadsheet that writes 1,5 and not 1.5.")
    ] = False,
    since: Since = "",
    until: Until = "",
    verdict: Verdict = "",
    reason: Reason = "",
    core: Core = "",
    recipe: Recipe = "",
    bundle: Bundle = "",
    plc: Plc = "",
    config: Config = SYSTEM_CONFIG,
) -> None:
    """Write the journal as CSV, or the archived scans as a data set."""
    from edge.history.selection import Selection
    from edge.labels.store import LabelStore, readable_labels
    from edge.reports.export import cores_csv, journal_csv, save_csv
    from edge.station.settings import load_settings
    from models.forks import forked_map
    from tools.cli.log import text
    from tools.cli.outputs import check_output, head_has

    settings = load_settings(config)
    data_dir, name = settings.station.data_dir, settings.station.name
    selection = Selection.parse(since, until, verdict, reason, core, recipe, bundle, plc)
    if dataset:
        if file or by_core or verdict or reason or core or bundle or plc:
            raise UserError(
                "--dataset writes scans, not a table. "
                "It goes only with --unlabelled, --recipe, --since and --until."
            )
        check_outside_station(dataset, settings)
        (_write_gathered if unlabelled else _write_labelled)(data_dir, dataset, selection)
        return
    if unlabelled:
        raise UserError("--unlabelled writes a data set. Name its folder with --dataset.")
    if file:
        check_output(file, "an earlier export", head_has(b'"plc_did"'))
    if by_core:
        pieces = cores_csv(data_dir, name, selection, decimal_comma, forked_map)
    else:
        labels, damage = readable_labels(LabelStore(data_dir))
        text.note(*damage)
        pieces = journal_csv(data_dir, name, selection, labels, decimal_comma, forked_map)
    if file:
        print(f"Wrote {save_csv(file, pieces):,} rows to {file}.")
    else:
        text.print_bytes(piece.data for piece in pieces)


def _write_labelled(data_dir: Path, folder: Path, selection: Selection) -> None:
    from edge.labels.export import export_dataset

    done = export_dataset(data_dir, folder, selection)
    scans, cores = len(done.copied.written), done.cores
    print(f"Wrote {scans} scans of {cores.good} good and {cores.bad} bad cores to {folder}.")
    _print_removed_and_left_out(done.copied)
    if done.mixed_cores:
        print(
            f"Cores with both labels count as bad, without their good scans: {', '.join(done.mixed_cores)}."
        )
    if done.other_recipes:
        others = ", ".join(map(str, done.other_recipes))
        print(f"These are of recipe {done.recipe}. Use --recipe for the labels of recipe {others}.")


def _write_gathered(data_dir: Path, folder: Path, selection: Selection) -> None:
    from edge.labels.gathered import export_gathered

    done = export_gathered(data_dir, folder, selection)
    ends = done.scans_by_end
    repeated = sum(scans >= 3 for scans in ends.values())
    print(
        f"Wrote {ends.total()} scans of {len(ends)} core ends of recipe {done.recipe} to {folder}. "
        f"Ends with three scans or more: {repeated}."
    )
    _print_removed_and_left_out(done.copied)
    if done.renumbered:
        print(
            f"Ends whose scans came under several core numbers but show one surface: {len(done.renumbered)}, "
            f"such as {done.renumbered[0]}. They are taken for repeat scans. If they were different cores, "
            "the PLC's proof of step cannot be trusted on this board."
        )
    if repeated < _LEAST_ENDS:
        print(
            f"A written limit takes {_LEAST_ENDS} such ends. Scan each end three times in a row, "
            "or have the PLC send the same number and end at each repeat."
        )


def _print_removed_and_left_out(copied: Copied) -> None:
    if copied.removed:
        print(f"Removed {copied.removed} scans that an earlier export had put there.")
    if copied.pruned:
        print(f"{copied.pruned} scans are missing from the archive, and were left out.")
    for damage in copied.damaged:
        print(f"Left out: {damage}")
