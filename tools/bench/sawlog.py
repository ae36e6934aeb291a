"""The sawlog tools on simulated logs of some 18,000 points, beside plain NumPy and Open3D.

Open3D comes with the `bench` extra. Without it, ICP is timed alone. The commands are timed on a tenth of
the paper's 2,219 logs, since all take some five minutes: `--logs 2219`.
"""

import importlib.util
import resource
import subprocess
import tempfile
import time
from itertools import permutations
from pathlib import Path

import numpy as np
import typer

from models.sawlog import esf
from models.sawlog.cloud import read_cloud
from models.sawlog.icp import ITERATIONS
from models.sawlog.icp_pairs import all_pairs
from models.sawlog.methods import neighbours
from models.sawlog.scans import Floats
from models.sawlog.shapes import Shapes
from tools.bench.common import median_ms
from tools.desk import COREGATE
from tools.sawmill.log import Log
from tools.sawmill.yard import write_yard

POINTS = 18_000
ICP_LOGS = 24
SEED = 719


def main(logs: int = 222) -> None:
    rng = np.random.default_rng(SEED)
    clouds = [Log.random(rng).scan(rng, POINTS) for _ in range(50)]
    _time_esf(clouds)
    with tempfile.TemporaryDirectory() as scratch:
        _time_icp(clouds[:ICP_LOGS], Path(scratch))
        _time_commands(logs, Path(scratch, "yard"))


def _time_esf(clouds: list[Floats]) -> None:
    ranges = esf.reach(max(clouds, key=len))
    cloud = min(clouds, key=lambda cloud: abs(len(cloud) - POINTS))
    ours_ms = median_ms(lambda: esf.histograms(cloud, ranges), 50)
    start = time.perf_counter()
    plain = _plain_histograms(cloud, ranges)
    plain_s = time.perf_counter() - start
    gap = esf.dissimilarities(plain[None], esf.histograms(cloud, ranges)[None]).item()
    print(
        f"Histograms of {len(cloud)} points: {ours_ms:.1f} ms, plain loop {plain_s:.1f} s, "
        f"{1000 * plain_s / ours_ms:.0f} times as fast; dissimilarity between the two results {gap:.3f}"
    )
    known = np.array([esf.histograms(cloud, ranges, seed) for seed in range(30) for cloud in clouds])
    search_ms = median_ms(lambda: neighbours(Shapes(plain[None]), Shapes(known)), 50)
    print(f"One log against {len(known)}, ranking included: {search_ms:.2f} ms")


def _plain_histograms(cloud: Floats, ranges: esf.Ranges) -> Floats:
    rng = np.random.default_rng(SEED)
    values = []
    for a, b, c in cloud[rng.integers(len(cloud), size=(esf.SAMPLES, 3))]:
        cross = np.linalg.norm(np.cross(b - a, c - a))
        values.append((np.linalg.norm(b - a), np.arctan2(cross, np.dot(b - a, c - a)), cross / 2))
    columns = zip(np.transpose(values), (ranges.distance, np.pi, ranges.area), strict=True)
    counts = [np.histogram(np.minimum(column, top), esf.BINS, (0, top))[0] for column, top in columns]
    return np.array(counts, dtype=np.float64) / esf.SAMPLES


def _time_icp(clouds: list[Floats], folder: Path) -> None:
    scans = [folder / f"{number}.npy" for number in range(len(clouds))]
    for scan, cloud in zip(scans, clouds, strict=True):
        np.save(scan, cloud)
    others = ~np.eye(len(scans), dtype=bool)
    start = time.perf_counter()
    ours = all_pairs(scans, lambda pairs, seconds: None)[others]
    ours_ms = (time.perf_counter() - start) / len(ours) * 1000
    print(f"ICP on {len(ours)} pairs, on all cores: {ours_ms:.1f} ms a pair")
    if not importlib.util.find_spec("open3d"):
        print("Open3D is not installed, so there is no comparison. It comes with the `bench` extra.")
        return
    theirs, theirs_s = _open3d_pairs(scans)
    theirs_ms, errors = theirs_s / len(theirs) * 1000, np.abs(ours / theirs - 1)
    print(
        f"Open3D: {theirs_ms:.1f} ms a pair, {theirs_ms / ours_ms:.1f} times as long; "
        f"we differ by {np.median(errors):.3%} at the median and {errors.max():.3%} at most, "
        f"and by over 1% on {np.count_nonzero(errors > 0.01)} pairs"
    )


def _open3d_pairs(scans: list[Path]) -> tuple[Floats, float]:
    """N x RMSE² of each ordered pair, with no distance cut-off, and the seconds that it took."""
    import open3d

    registration = open3d.pipelines.registration
    criteria = registration.ICPConvergenceCriteria(max_iteration=ITERATIONS)
    start = time.perf_counter()
    clouds = [
        open3d.geometry.PointCloud(open3d.utility.Vector3dVector(read_cloud(scan).points)) for scan in scans
    ]
    values = [
        len(source.points)
        * registration.registration_icp(source, target, 1e9, criteria=criteria).inlier_rmse ** 2
        for source, target in permutations(clouds, 2)
    ]
    return np.array(values), time.perf_counter() - start


def _time_commands(logs: int, folder: Path) -> None:
    scans, table = write_yard(folder, logs, POINTS, SEED)
    model = folder / "model"
    commands: dict[str, list[str | Path]] = {
        f"evaluate on {logs} logs": ["evaluate", scans, table],
        f"evaluate --method esf on {logs} logs": ["evaluate", scans, table, "--method", "esf"],
        f"fit on {logs} logs": ["fit", scans, table, "--out", model],
        f"predict {logs} logs": ["predict", "--model", model, scans],
        "predict 1 log": ["predict", "--model", model, min(scans.iterdir())],
    }
    for name, arguments in commands.items():
        seconds, peak_mb = _run([*COREGATE, "sawlog", *arguments])
        print(f"{name}: {seconds:.1f} s, {peak_mb:.0f} MB with its workers")


def _run(command: list[str | Path]) -> tuple[float, float]:
    """The seconds that a command takes, and the most memory that it and its workers hold at once."""
    start, peak_mb = time.perf_counter(), 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak_mb = max(peak_mb, _resident_mb(str(process.pid)))
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak_mb


def _resident_mb(pid: str) -> float:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = " ".join(task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:  # it has just ended
        return 0
    return pages * resource.getpagesize() / 10**6 + sum(map(_resident_mb, children.split()))


if __name__ == "__main__":
    typer.run(main)
