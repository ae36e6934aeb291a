"""Bundles hold limits on these measures, so the same scan must always measure the same.

If this fails on purpose, raise `VERSION` in the table, and pin again by running this file.
The scans are simulated: lugs with a seam, reflections and a slipping wheel; grooves across the view; and
dents in coarse board, on a turn that stalled.
"""

import ast
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from firmware_bridge.scan_file import read_scan
from models import measuring
from models.measuring.description import facts
from models.measuring.survey import survey
from models.measuring.table import VERSION

_SCANS = Path(__file__).with_name("scans")
_PINS = _SCANS / "pinned.json"
_NAMES = "lugs", "grooves", "dents"


def measured(name):
    """With the steps on the way, since a change may leave these scans' worst marks as they were."""
    scan = read_scan(_SCANS / f"{name}.png")
    surveyed = survey(scan)
    relief = surveyed.relief
    steps = {"seam_mm": relief.seam_mm, "heights_mm": relief.heights_mm, **asdict(relief.damage)}
    return {
        **surveyed.measures,
        **{f"{step} in all": round(float(np.abs(each).sum()), 1) for step, each in steps.items()},
        **{
            f"place of {name}": round(sum(asdict(place).values()), 2)
            for name, place in surveyed.places.items()
        },
        **{f"sizes of mark {n}": round(sum(mark.values()), 2) for n, mark in enumerate(facts(scan)["marks"])},
    }


def thresholds():
    """Each named constant and each fraction in the steps. No few scans lie close to all of them."""
    found = {}
    for file in sorted(Path(measuring.__file__).parent.glob("*.py")):
        if file.stem not in ("table", "checks", "picture", "description"):
            tree = ast.parse(file.read_text(encoding="utf-8"))
            named = [node.value for node in tree.body if isinstance(node, ast.Assign)]
            numbers = [*_numbers(named, int), *_numbers([tree], float)]
            found[file.stem] = " ".join(map(str, sorted(numbers)))
    return found


def _numbers(trees, kind):
    nodes = (node for tree in trees for node in ast.walk(tree))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is kind]


def test_no_threshold_has_changed():
    assert thresholds() == json.loads(_PINS.read_text())["thresholds"]


@pytest.mark.parametrize("name", _NAMES)
def test_a_stored_scan_measures_as_it_did(name):
    pins = json.loads(_PINS.read_text())
    assert pins["version"] == VERSION
    assert measured(name) == pytest.approx(pins[name], rel=2e-4, abs=3e-4)


if __name__ == "__main__":
    _PINS.write_text(
        json.dumps(
            {"version": VERSION, "thresholds": thresholds()} | {name: measured(name) for name in _NAMES},
            indent=1,
        )
        + "\n"
    )
