"""Each command as a user runs it, start-up included. `log` and `sawlog` have benchmarks of their own."""

import sys
import tempfile
from pathlib import Path

import typer

from edge.station.settings_template import create_station
from firmware_bridge.geometry import CORE_RIG
from firmware_bridge.scan_file import encode
from tools import desk
from tools.bench import recipe
from tools.bench.common import TEN_TIMES, Cost, cost_of, fresh_scan, heading, row
from tools.soft_plc.plc import SoftPlc

_RECIPE = (sys.executable, recipe.__file__)
_SCANS_OF_A_CORE = 10


class Stopwatch:
    """Runs commands in a scratch folder, with a signing key of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def coregate(self, words: str, note: str = "", runs: int = 1) -> Cost:
        """In `words`, what begins with @ is a path in the scratch folder."""
        name = " ".join(
            word for word in words.split() if word[0] != "@" and word not in ("--config", "--out")
        )
        return self._time(f"`{name}`{note and ', '}{note}", desk.COREGATE, words, runs)

    def recipe(self, words: str, note: str) -> Cost:
        return self._time(f"The recipe's {words.split()[0]}, {note}", _RECIPE, words, runs=1)

    def _time(self, name: str, program: tuple[str, ...], words: str, runs: int) -> Cost:
        arguments = [self.folder / word[1:] if word[0] == "@" else word for word in words.split()]
        environment = {"XDG_CONFIG_HOME": str(self.folder / "config")}
        costs = [cost_of(*program, *arguments, environment=environment) for _ in range(runs)]
        cost = sorted(costs, key=lambda each: each.wall_s)[runs // 2]
        row(name, f"{cost.wall_s:.2f}", f"{cost.peak_mb:.0f}")
        return cost


def main(cores: int = 16) -> None:
    """The data sets that show how time and memory grow have so many cores, and ten times as many."""
    with tempfile.TemporaryDirectory() as scratch:
        watch = Stopwatch(Path(scratch))
        heading("Command", "Seconds", "Peak MB")
        _time_training(watch)
        _time_data_set(watch, "small", cores)
        ours = _time_data_set(watch, "large", 10 * cores)
        theirs = watch.recipe("classify @recipe.joblib @large", _scans(10 * cores))
        _time_decoding(watch)
        _time_station(watch)
        watch.coregate("demo")
    print(f"\n`classify` has {theirs.wall_s / ours.wall_s:.2f} times the recipe's throughput.")


def _time_training(watch: Stopwatch) -> None:
    watch.coregate("simulate @usual --seed 31 --mill either", "540 scans")
    watch.coregate("train @usual --out @model.zip", "540 scans")
    watch.recipe("train @usual @recipe.joblib", "540 scans, with no validation")


def _time_data_set(watch: Stopwatch, name: str, cores: int) -> Cost:
    """Returns the cost of `classify`."""
    size = f"--cores={cores}", f"--scans={_SCANS_OF_A_CORE}"
    cost_of(*desk.COREGATE, "simulate", watch.folder / name, f"--seed={1000 + cores}", "--mill=either", *size)
    watch.coregate(f"train @{name} --out @{name}.zip", _scans(cores))
    watch.coregate(f"gauge @{name} --limit depth_mm=1.1 --out @{name}-gauge.html", _scans(cores))
    watch.coregate(f"study @{name} --out @{name}-study", _scans(cores))
    return watch.coregate(f"classify @{name} --bundle @model.zip", _scans(cores))


def _scans(cores: int) -> str:
    return f"{cores * _SCANS_OF_A_CORE:,} scans"


def _time_decoding(watch: Stopwatch) -> None:
    for name, geometry, note in (
        ("scan", CORE_RIG, "a core scan"),
        ("large", TEN_TIMES, "ten times the heights"),
    ):
        (watch.folder / f"{name}.png").write_bytes(encode(fresh_scan(geometry, 1), 9))
        watch.coregate(f"decode @{name}.png --npy @heights.npy", note, runs=3)
        watch.coregate(f"decode @{name}.png --picture @picture.png", note, runs=3)
    watch.coregate("classify @scan.png --bundle @model.zip", "one scan", runs=3)


def _time_station(watch: Stopwatch) -> None:
    at = "--config @station/station.toml"
    watch.coregate("--help", runs=3)
    watch.coregate("init @spare")
    (watch.folder / "backups").mkdir()
    watch.coregate("limit @model.zip depth_mm=1.0 --out @tighter.zip")
    watch.coregate("bundle show @model.zip", runs=3)
    with SoftPlc() as plc:
        config = create_station(watch.folder / "station", {"plc.url": plc.url, "plc.base": 0, **desk.RELAXED})
        watch.coregate(f"bundle install @model.zip --trust {at}", runs=3)
        with desk.daemon(config):
            for words in ("status", "log list", "bundle list"):
                watch.coregate(f"{words} {at}", runs=3)
            watch.coregate(f"doctor {at}", runs=3)
            watch.coregate(f"backup @backups {at}")
            watch.coregate(f"doctor --support @support.zip {at}")
    watch.coregate("plc block", runs=3)
    (watch.folder / "stick").mkdir()
    watch.coregate("usb update @large.zip @stick")
    watch.coregate(f"usb apply @stick {at}")
    watch.coregate(f"bundle rollback --allow-shadow {at}")


if __name__ == "__main__":
    typer.run(main)
