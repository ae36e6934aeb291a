"""`coregate log replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tools.cli.log.filters import Core, Recipe, Since, Until
from tools.cli.log.folders import data_dir_of
from tools.cli.options import SYSTEM_CONFIG, Config, Json

if TYPE_CHECKING:
    from edge.reports.replay import Replay

app = typer.Typer()


@app.command()
def replay(
    bundle: Annotated[Path, typer.Option(metavar="FILE", help="The bundle to try. It is not installed.")],
    since: Since = "",
    until: Until = "",
    core: Core = "",
    recipe: Recipe = "",
    every: Annotated[bool, typer.Option("--all", help="List unchanged verdicts too.")] = False,
    as_json: Json = False,
    config: Config = SYSTEM_CONFIG,
) -> None:
    """List the verdicts that another bundle would change.

    It judges the archived scans again, and installs nothing.
    """
    from edge.history.selection import Selection
    from edge.reports import replay as replaying
    from models.bundle.file import read_bundle
    from tools.cli.log import text

    selection = Selection.parse(since, until, core=core, recipe=recipe)
    result = replaying.replay(data_dir_of(config), read_bundle(bundle), selection)
    scans = result.scans if every else result.changes
    if as_json:
        text.print_json(scan.as_json() for scan in scans)
    elif scans:
        print(*text.replayed(scans), "", sep="\n")
    (text.note if as_json else print)(_conclusion(result))


def _conclusion(result: Replay) -> str:
    approvals = sum(scan.now.approved for scan in result.changes)
    limits = " and ".join(result.changed_limits)
    lines = [f"Against the bundle in use, the written limit changes: {limits}."] * bool(limits)
    lines += [
        f"Of {len(result.scans):,} scans of recipe {result.recipe}, {len(result.changes):,} would change: "
        f"{approvals:,} to approve and {len(result.changes) - approvals:,} to discard."
    ]
    for good, word in (False, "bad"), (True, "good"):
        before, after, scans = result.approvals_among(good)
        if scans:
            lines.append(
                f"Labelled {word}: {scans:,}. Approved then: {before:,}. Approved by this bundle: {after:,}."
            )
    same, own = result.reproduced()
    if own:
        lines.append(
            f"It gave {own:,} of the recorded scores itself, and reproduces {same:,} of them exactly."
        )
    if result.pruned:
        lines.append(f"No longer in the archive: {result.pruned:,}.")
    if result.damaged:
        numbers = ", ".join(map(str, result.damaged))
        lines.append(f"Left out, since their archived scans are damaged: inspections {numbers}.")
    return "\n".join(lines)
