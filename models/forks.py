"""Work that the interpreter does itself, spread over the processor's cores by copies of this process.

A copy starts in a millisecond, with all that is loaded, where a pool's worker takes half a second. That is
safe only in a command that has no other thread at work and no database open.
"""

import fcntl
import gc
import os
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from typing import Any, BinaryIO

from firmware_bridge.errors import UserError

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # `map`, or `forked_map`

_MOST_WORKERS = 16
_PIPE_BYTES = 2**20  # how far a worker may run ahead of the reader: the most that Linux allows by default


def forked_map[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """As `map`. Only the results are pickled, and what `work` raises."""
    count = min(len(os.sched_getaffinity(0)), _MOST_WORKERS, len(items))
    if count < 2:
        yield from map(work, items)
        return
    gc.freeze()  # or each worker's collector would touch, and so copy, all that is loaded
    with ExitStack() as workers:
        pipes = [workers.enter_context(_worker(map(work, items[first::count]))) for first in range(count)]
        for pipe in islice(cycle(pipes), len(items)):
            try:
                result, error = pickle.load(pipe)
            except EOFError, pickle.UnpicklingError:
                raise UserError("A worker process was killed. Check that the PC has memory free.") from None
            if error:
                raise error
            yield result


@contextmanager
def _worker(results: Iterator[object]) -> Iterator[BinaryIO]:
    """The pipe into which a copy of this process pickles them. With no reader left, the copy ends."""
    reading, writing = os.pipe()
    with suppress(OSError):
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    try:
        pid = os.fork()
    except OSError as error:
        os.close(reading)
        os.close(writing)
        raise UserError(
            f"A worker process could not be started: {error.strerror}. "
            "Check that the PC has memory free, and that this user may start more processes (ulimit -u)."
        ) from error
    if not pid:
        try:
            os.close(reading)
            _send(results, os.fdopen(writing, "wb"))
        finally:
            os._exit(0)  # silently, also on Ctrl-C: the rest of the command is the parent's
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            yield pipe
    finally:
        with suppress(ProcessLookupError, ChildProcessError):  # where our caller ignores SIGCHLD
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _send(results: Iterator[object], pipe: BinaryIO) -> None:
    try:
        for result in results:
            pickle.dump((result, None), pipe)
            pipe.flush()
    except Exception as error:
        pickle.dump((None, error), pipe)
        pipe.flush()
