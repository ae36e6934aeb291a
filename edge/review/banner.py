"""The station's state in one word, to be read from across the floor."""

from dataclasses import dataclass
from typing import Literal

from edge.history.fates import WITHOUT_BUNDLE
from edge.station.settings import Settings
from edge.station.status import NOT_RESPONDING, STARTING, STOPPED, Fault, Status
from edge.station.times import duration

GATHERING = "GATHERING"


@dataclass(frozen=True)
class Banner:
    word: str
    tone: Literal["live", "shadow", "wait", "fault"]
    lines: list[tuple[str, str]]  # what is so, and what to do about it


def banner(status: Status, settings: Settings) -> Banner:
    """Of the states that hold, the most serious."""
    if status.state == STARTING:
        return Banner("STARTING", "wait", [("The station is loading its bundles", "It takes a few seconds.")])
    if status.state == STOPPED:
        return Banner(
            "STOPPED", "fault", [("No core is being judged", "Run `sudo systemctl start coregate`.")]
        )
    if status.state == NOT_RESPONDING:
        remedy = "If it does not restart by itself within a minute, check the PC's load and its disk."
        return Banner("NOT RESPONDING", "fault", [("No core is being judged", remedy)])
    if faults := [fault for fault in status.faults if fault.reason not in WITHOUT_BUNDLE]:
        return Banner("FAULT", "fault", [_line(fault) for fault in faults])
    if status.state == "settling":
        left_s = status.settling_left_s
        wait = "Waiting for the line to be quiet" if left_s is None else f"Ready again in {duration(left_s)}"
        return Banner("SETTLING", "wait", [(wait, ""), *map(_line, filter(None, [status.settling]))])
    if status.recipe_without_bundle is not None or not status.bundles:
        return _without_bundle(status.recipe_without_bundle, settings.station.shadow)
    if status.plc_silent and settings.capture.mode == "request":  # in folder mode it need not write
        remedy = "Its registers are all zero. If a core has come, check that its program runs, and plc.base."
        return Banner("WAITING", "wait", [("The PLC answers, but has asked for nothing", remedy)])
    watching = [bundle for bundle in status.bundles if not bundle.live]
    if not watching:
        return Banner(
            "LIVE", "live", [("The station decides", "Only a core that it approves is used again.")]
        )
    if watching == status.bundles:
        return Banner("SHADOW", "shadow", [("The station only watches", "The PLC decides as it did before.")])
    recipes = ", ".join(str(bundle.recipe) for bundle in watching)
    return Banner(
        "PARTLY LIVE", "shadow", [(f"In shadow: recipe {recipes}", "The station decides the rest.")]
    )


def _without_bundle(recipe: int | None, shadow: bool) -> Banner:
    if recipe is None:
        what = "No bundle is installed"
        remedy = "A written limit and 30 scans are enough for one: see Labels."
    else:
        what = f"The PLC sends recipe {recipe}, which has no bundle"
        remedy = f"Check the PLC's recipe, or run `coregate bundle install --recipe {recipe}`."
    if shadow:
        return Banner(
            GATHERING, "shadow", [(what, f"Scans are kept, and the PLC decides as before. {remedy}")]
        )
    spare = "To gather scans without discarding, set `station.shadow`."
    return Banner("NO BUNDLE", "fault", [(f"{what}: every core is discarded", f"{remedy} {spare}")])


def _line(fault: Fault) -> tuple[str, str]:
    return fault.detail, fault.remedy
