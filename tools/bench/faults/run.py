"""Runs lines side by side, since each spends most of its time waiting."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from models.parallel import with_progress
from tools.bench.faults.plan import Plan, full_run, long_run
from tools.bench.faults.report import failures, report
from tools.bench.faults.shift import Shift, work_shift
from tools.bench.faults.stock import Stock


def run(plans: Sequence[Plan], folder: Path) -> list[Shift]:
    stock = Stock()
    passed, stopping = threading.Semaphore(0), threading.Event()

    def on_core() -> None:
        passed.release()
        if stopping.is_set():
            raise CancelledError

    with ThreadPoolExecutor(len(plans)) as pool:
        lines = [
            pool.submit(work_shift, plan, stock, folder / f"seed-{plan.seed}", on_core) for plan in plans
        ]
        try:
            for _ in with_progress(_cores(passed, lines), sum(plan.cores for plan in plans), "Cores"):
                pass
        finally:
            stopping.set()
    return [line.result() for line in lines]


def _cores(passed: threading.Semaphore, lines: Sequence[Future[Shift]]) -> Iterator[None]:
    """Yields once for each core that passes, until all lines end. Raises as soon as one has raised."""
    while len([line.result() for line in lines if line.done()]) < len(lines):
        while passed.acquire(timeout=0.1):
            yield


def benchmark(
    cores: Annotated[int, typer.Option(min=20, help="How many pass in each mode.")] = 2500,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the cores, the mishaps and their moments.")] = 1,
    proof: Annotated[bool, typer.Option(help="Without the block's proof, the benchmark must fail.")] = True,
    one_daemon: Annotated[bool, typer.Option(help="Take all cores through one, to show any leak.")] = False,
    keep: Annotated[Path | None, typer.Option(help="Leave the stations, with their logs, here.")] = None,
) -> None:
    """Take simulated cores through real stations under seeded faults. Exit 1 if a target is missed."""
    if keep and keep.exists():
        raise typer.BadParameter(f"{keep} exists. Name a new folder.")
    plans = (long_run if one_daemon else full_run)(cores, seed, proof)
    with tempfile.TemporaryDirectory() as scratch:
        shifts = run(plans, keep.absolute() if keep else Path(scratch))
    print("\n".join(report(shifts)))
    raise typer.Exit(any(failures(shift) for shift in shifts))


def main() -> None:
    typer.run(benchmark)
