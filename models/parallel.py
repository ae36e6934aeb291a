"""Long work, spread over the processor's cores, with its progress on standard error."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Literal

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

# Threads queue for the interpreter while they measure. Past this many files, processes repay their start.
MANY_FILES = 300

# A reader may stop early, as `head` does. joblib's advice on the work left over is not for users.
warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")


def parallel_map[Item, Result](
    work: Callable[[Item], Result],
    items: Sequence[Item],
    description: str,
    prefer: Literal["threads", "processes"] = "threads",
) -> Iterator[Result]:
    """Results in order. Threads start at once, and suit work that is mostly inside NumPy or zlib."""
    from joblib import Parallel, delayed  # slow to load, and a progress bar does not need it

    run = Parallel(n_jobs=-1, prefer=prefer, return_as="generator")
    owns_signals = threading.current_thread() is threading.main_thread()
    with _deaf_to_ctrl_c() if prefer == "processes" and owns_signals else nullcontext():
        results = run(delayed(work)(item) for item in items)
    return with_progress(results, len(items), description)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers started in here stay deaf, and print no traceback. Their parent stops them."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def with_progress[Result](results: Iterable[Result], total: int, description: str) -> Iterator[Result]:
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        yield from progress.track(results, total=total, description=description)
