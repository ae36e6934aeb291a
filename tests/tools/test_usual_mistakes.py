"""Slips that anyone makes at a command line. None may cost a file or end in a traceback."""

import os
import signal
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

from firmware_bridge.errors import UserError
from firmware_bridge.scan_file import encode
from models.measuring.picture import draw_scan
from tests.command import COREGATE, coregate, wait_for
from tools.cli.outputs import check_output, check_picture, zip_has
from tools.new_folder import filling
from tools.simulator import MILLS, Rig, make_core, scan_core


def test_the_usual_options_give_help_and_the_release():
    assert coregate("--version").stdout == f"coregate {version('coregate')}\n"
    assert "--since" in coregate("log", "list", "-h").stdout


def test_a_picture_replaces_a_picture_but_never_a_scan(tmp_path):
    scan = scan_core(make_core(MILLS["depth"], True, 1), Rig(), 1)
    (path := tmp_path / "core.png").write_bytes(draw_scan(scan))
    check_picture(path)
    path.write_bytes(encode(scan))
    with pytest.raises(UserError, match="would overwrite"):
        check_picture(path)
    with pytest.raises(UserError, match=r"end in \.png"):
        check_picture(tmp_path / "core.jpg")


def test_an_output_replaces_only_its_own_kind(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "a.zip", "w") as file:
        file.writestr("ours", "")
    (notes := tmp_path / "notes").write_text("a week's work")
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in archive, tmp_path / "new":
        check_output(path, "ours", zip_has("ours"))
    for path in archive, notes, pipe, tmp_path, tmp_path / "missing" / "new":
        with pytest.raises(UserError):
            check_output(path, "theirs", zip_has("theirs"))


@pytest.mark.parametrize(
    "command", [("simulate", "out", "--cores", "500"), ("sawlog", "simulate", "out", "--logs", "9000")]
)
def test_ctrl_c_leaves_no_half_data_set(command, tmp_path):
    with subprocess.Popen(
        [*COREGATE, *command],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            wait_for(lambda: any(path.is_file() for path in tmp_path.rglob("*")))
        finally:
            os.killpg(process.pid, signal.SIGINT)
        _, said = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in said
    assert list((tmp_path / "out").iterdir()) == []


def test_ctrl_c_is_for_the_command_and_not_its_workers():
    code = """
import os, signal
from models.parallel import parallel_map
signal.signal(signal.SIGINT, signal.default_int_handler)
def hears(_): return os.getpid(), signal.getsignal(signal.SIGINT) != signal.SIG_IGN
heard = [hears(0), *parallel_map(hears, range(4), "", "processes"), hears(0)]
assert all(does == (pid == os.getpid()) for pid, does in heard), heard
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_filled_folder_holds_the_work_and_no_draft(tmp_path):
    with filling(tmp_path) as draft:
        (draft / "scan").touch()
    assert list(tmp_path.iterdir()) == [tmp_path / "scan"]


def test_a_reader_that_stops_early_hears_nothing_of_the_work_left_over():
    code = "from models.parallel import *; next(parallel_map(abs, range(999), ''))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "tasks" not in done.stderr


def test_a_folder_for_a_file_and_the_reverse_are_named_as_such(tmp_path):
    (file := tmp_path / "file").touch()
    assert "is a folder" in coregate("sawlog", "predict", "--model", tmp_path, file, expect=2).stderr
    assert "where a folder is needed" in coregate("init", file, expect=2).stderr


@pytest.mark.parametrize(
    ("there", "given"),
    [("st/station.toml", "st"), ("st/station.toml.txt", "st/station.toml"), ("station.toml", "elsewhere")],
)
def test_settings_that_were_narrowly_missed_are_pointed_out(there, given, tmp_path):
    (tmp_path / "st").mkdir()
    (tmp_path / there).touch()
    assert f"--config {there}?" in coregate("status", "--config", given, cwd=tmp_path, expect=2).stderr


def test_init_points_out_a_base_that_looks_like_a_register_number(tmp_path):
    assert "set plc.base = 100 " in coregate("init", tmp_path / "a", "--base", 40101).stdout
    assert "counts from 0" not in coregate("init", tmp_path / "b", "--base", 100).stdout


def test_training_loads_with_no_warning_from_a_library():
    loaded = subprocess.run([sys.executable, "-c", "import models.training.trainer"], capture_output=True)
    assert (loaded.returncode, loaded.stderr) == (0, b"")
