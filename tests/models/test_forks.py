import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from firmware_bridge.errors import UserError
from models.forks import forked_map
from tests.command import wait_for


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_results_come_in_order_from_other_processes_however_large():
    found = list(forked_map(lambda size: (os.getpid(), bytes(size)), [3, 3_000_000, 0, 7, 5]))
    assert [len(data) for _, data in found] == [3, 3_000_000, 0, 7, 5]
    assert len({pid for pid, _ in found} - {os.getpid()}) == 3


def test_an_error_is_raised_at_its_place():
    results = forked_map(lambda number: 6 // number, [1, 2, 0, 3])
    assert [next(results), next(results)] == [6, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_worker_that_is_killed_is_an_error_and_no_short_list():
    with pytest.raises(UserError, match="killed"):
        list(forked_map(lambda number: number == 4 and os.kill(os.getpid(), signal.SIGKILL), range(6)))


def test_a_limit_on_processes_is_named():
    code = """
import os, resource
from models.forks import UserError, forked_map
os.sched_getaffinity = lambda _: {0, 1}
if os.getuid() == 0:
    os.setuid(65534)  # no limit holds root
resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
try:
    list(forked_map(abs, range(2)))
except UserError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "could not be started" in done.stdout and "ulimit -u" in done.stdout, done.stderr


def test_a_reader_that_stops_early_leaves_no_worker():
    results = forked_map(lambda _: os.getpid(), range(10**9))
    workers = [next(results) for _ in range(3)]
    results.close()
    assert not any(map(is_running, workers))


def test_workers_end_silently_with_a_command_that_is_killed():
    code = """
import os
from models.forks import forked_map
os.sched_getaffinity = lambda _: {0, 1}
results = forked_map(lambda _: os.getpid(), range(10**9))
print(next(results), next(results), flush=True)
os.kill(os.getpid(), 9)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    workers = done.stdout.split()
    assert (len(workers), done.stderr) == (2, "")
    wait_for(lambda: not any(map(is_running, workers)))
