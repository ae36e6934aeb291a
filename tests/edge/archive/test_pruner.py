import os
import shutil
from types import SimpleNamespace

import pytest

from edge.archive.pruner import GRACE_S, TRY_AGAIN_S, Limit, Pruner
from edge.archive.store import Archive, Shelf


@pytest.fixture
def archive(tmp_path):
    """Six scans of 100 bytes. The oldest are a discard and one that tests label."""
    archive = Archive(tmp_path)
    for age, name in enumerate(["d1", "kept", "a1", "d2", "a2", "a3"]):
        shelf = Shelf.DISCARDED if name.startswith("d") else Shelf.APPROVED
        archive.add(shelf, name, bytes(100))
        os.utime(archive.path(shelf, name), (age, age))
    return archive


@pytest.fixture
def disk(archive, monkeypatch):
    """Of 10,000 bytes, which the archive shares with `others`."""
    disk = SimpleNamespace(others=0)

    def usage(_):
        return SimpleNamespace(free=10_000 - disk.others - 100 * len(left(archive)))

    monkeypatch.setattr(shutil, "disk_usage", usage)
    return disk


def left(archive):
    return sorted(path.stem for path in archive.folder.glob("*/*"))


@pytest.mark.parametrize(
    ("quota", "expected"),
    [(500, "a1 a2 a3 d1 d2 kept"), (400, "a2 a3 d1 d2 kept"), (200, "a3 d2 kept"), (1, "kept")],
)
def test_the_oldest_of_the_larger_kind_goes_first_and_a_labelled_scan_never(archive, quota, expected):
    pruner = Pruner(archive, quota, min_free_bytes=0)
    assert archive.keep_for_good("kept")
    assert pruner.make_room(0)
    assert left(archive) == expected.split()


@pytest.mark.parametrize("rare", [Shelf.APPROVED, Shelf.DISCARDED])
def test_both_kinds_keep_half_of_a_full_archive_and_the_newest(tmp_path, rare):
    archive, common = Archive(tmp_path), ({Shelf.APPROVED, Shelf.DISCARDED} - {rare}).pop()
    pruner = Pruner(archive, quota_bytes=10, min_free_bytes=0)
    for number in range(1, 102):
        shelf = common if number % 10 else rare
        assert pruner.make_room(0, 1)
        archive.add(shelf, f"{number:03}", b".")
        pruner.added(shelf, 1)
    assert {"070", "080", "090", "100", "097", "098", "099", "101"} <= set(left(archive))
    assert len(left(archive)) == 10
    assert pruner.pruned == {Limit.QUOTA: 91}


def test_a_scan_stops_counting_against_the_quota_once_it_is_labelled(archive):
    pruner = Pruner(archive, 500, 0)
    archive.keep_for_good("a3")
    assert pruner.make_room(0)
    assert len(left(archive)) == 6


def test_scans_from_before_the_clock_was_set_back_go_first(archive):
    os.utime(archive.path(Shelf.APPROVED, "a3"), (2**33, 2**33))
    assert Pruner(archive, 500, 0).make_room(0)
    assert left(archive) == ["a1", "a2", "d1", "d2", "kept"]


def test_scans_that_someone_else_deleted_cost_no_other(archive):
    pruner = Pruner(archive, 500, 0)
    assert pruner.make_room(0)
    for name in "a1", "a2":
        archive.path(Shelf.APPROVED, name).unlink()
    assert pruner.make_room(0, size=200)
    assert left(archive) == ["a3", "d1", "d2"]


def test_a_scan_larger_than_the_quota_costs_no_other(archive):
    assert not Pruner(archive, 600, 0).make_room(0, size=601)
    assert len(left(archive)) == 6


def test_a_passing_shortage_costs_no_scan_and_a_lasting_one_only_what_it_must(archive, disk):
    pruner = Pruner(archive, 1e12, min_free_bytes=1000)
    for now, disk.others in (0, 8950), (2, 8950), (3, 0), (100, 8550):
        pruner.make_room(now)
    assert len(left(archive)) == 6
    assert pruner.make_room(100 + GRACE_S)
    assert left(archive) == ["a2", "a3", "d1", "d2"]
    assert pruner.pruned == {Limit.FLOOR: 2}


def test_nothing_is_pruned_for_a_floor_that_pruning_cannot_reach(archive, disk):
    pruner = Pruner(archive, 1e12, min_free_bytes=1000)
    archive.keep_for_good("kept")
    disk.others = 8950
    assert not pruner.make_room(0)
    assert not pruner.has_given_up(0)
    assert not pruner.make_room(GRACE_S)
    assert pruner.has_given_up(0)
    assert len(left(archive)) == 6


def test_pruning_stops_where_it_frees_nothing(archive, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=600))
    pruner = Pruner(archive, 1e12, min_free_bytes=1000)
    for now in 0, GRACE_S, 2 * GRACE_S, TRY_AGAIN_S:
        pruner.make_room(now)
    assert len(left(archive)) == 5
    assert not pruner.make_room(GRACE_S + TRY_AGAIN_S)
    assert len(left(archive)) == 4


def test_the_floor_is_that_of_the_archives_own_disk(archive, monkeypatch):
    def usage(path):
        return SimpleNamespace(free=5000 if path == archive.folder else 600)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    pruner = Pruner(archive, 1e12, min_free_bytes=1000)
    assert pruner.make_room(0) and pruner.make_room(GRACE_S)
    assert len(left(archive)) == 6


def test_a_draft_left_by_a_power_cut_is_cleared_away(archive):
    (archive.folder / "approved" / ".0123.draft").touch()
    Pruner(archive, 1e12, 0)
    assert len(left(archive)) == 6
