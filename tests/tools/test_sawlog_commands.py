import json
import re

import numpy as np
import pytest

from models.sawlog import evaluation
from models.sawlog.basket_columns import ColumnChoice
from models.sawlog.baskets import read_known_logs
from models.sawlog.cloud import read_cloud
from models.sawlog.methods import methods_for
from models.tables import read_table
from tests.command import coregate, json_lines
from tools.sawmill.yard import write_yard


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    coregate("sawlog", "simulate", folder, "--logs", 80, "--points", 1000)
    coregate("sawlog", "fit", "scans", "baskets.csv", "--out", "model", cwd=folder)
    coregate("sawlog", "fit", "scans", "baskets.csv", "--out", "esf", "--method", "ESF", cwd=folder)
    return folder


def test_predict_gives_baskets_neighbours_flags_and_a_total(yard, tmp_path):
    cloud = read_cloud(yard / "scans/log-0007.xyz").points
    for name, scale in {"=same": 1, "cm": 0.1, "inches": 1 / 25.4, "tenths": 10}.items():
        np.save(tmp_path / name, cloud * scale)
    done = coregate(
        "sawlog", "predict", "--model", yard / "esf", ".", "--json", "--csv", "out.csv", cwd=tmp_path
    )
    *logs, batch = json_lines(done.stdout)

    assert [log["unlike"] for log in logs] == [False, True, True, True]
    assert "3 logs of 4, first cm.npy" in done.stderr
    assert logs[0]["nearest"][0] == {"file": "log-0007.xyz", "dissimilarity": 0}
    table = read_table(yard / "baskets.csv")
    nearest = [log["file"] for log in logs[0]["nearest"][: int(np.load(yard / "esf")["k"])]]
    rows = [row for row in table.rows if row.cells[0] in nearest]
    for product, count in logs[0]["basket"].items():
        assert count == pytest.approx(np.mean([int(table.cell(row, product)) for row in rows]))
        assert batch["total"][product] == pytest.approx(sum(log["basket"][product] for log in logs))

    saved = read_table(tmp_path / "out.csv")
    assert [row.cells[0] for row in saved.rows] == [
        "'=same.npy",
        "cm.npy",
        "inches.npy",
        "tenths.npy",
        "Total",
    ]
    assert {product: float(saved.cell(saved.rows[-1], product)) for product in batch["total"]} == batch[
        "total"
    ]


def test_new_logs_of_the_same_kind_are_not_flagged(yard, tmp_path):
    write_yard(tmp_path, logs=10, points=1000, seed=1)
    text = coregate("sawlog", "predict", "--model", yard / "model", tmp_path).stdout
    assert text.count("nearest: log-") == 10
    assert text.count("log:     length ") == 10
    assert "\nTotal of 10 logs\n" in text


def test_the_default_model_minds_the_unit_but_not_the_pose_or_unseen_points(yard, tmp_path):
    cloud = read_cloud(yard / "scans/log-0007.xyz").points
    np.save(tmp_path / "a", cloud)
    np.save(tmp_path / "b", np.vstack([cloud[::-1, [2, 0, 1]] + 900, np.zeros((50, 3))]))
    np.save(tmp_path / "c", cloud / 10)
    done = coregate("sawlog", "predict", "--model", yard / "model", ".", "--json", cwd=tmp_path)
    same, turned, in_cm, _ = json_lines(done.stdout)
    assert turned["dimensions"] == pytest.approx(same["dimensions"], rel=1e-3)
    assert turned["basket"] == pytest.approx(same["basket"], abs=0.05)
    assert [log["unlike"] for log in (same, turned, in_cm)] == [False, False, True]
    assert turned["unseen_points"] == 50
    assert "Dropped 50 unseen points, saved as 0 0 0, NaN or the like, from b.npy (50)" in done.stderr


def test_no_output_overwrites_the_baskets(yard):
    before = (yard / "baskets.csv").read_bytes()
    coregate("sawlog", "fit", "scans", "baskets.csv", "--out", "baskets.csv", cwd=yard, expect=2)
    coregate("sawlog", "predict", "--model", "model", "scans", "--csv", "baskets.csv", cwd=yard, expect=2)
    assert (yard / "baskets.csv").read_bytes() == before


def test_fit_replaces_an_earlier_model_and_no_other_file(yard, tmp_path):
    (out := tmp_path / "out").write_text("a week's work")
    coregate("sawlog", "fit", "scans", "baskets.csv", "--out", out, cwd=yard, expect=2)
    assert out.read_text() == "a week's work"
    out.write_bytes((yard / "model").read_bytes())
    coregate("sawlog", "fit", "scans", "baskets.csv", "--out", out, "--method", "esf", cwd=yard)


def test_decimal_comma_without_a_table_is_not_passed_over(yard):
    done = coregate("sawlog", "predict", "--model", "model", "scans", "--decimal-comma", cwd=yard, expect=2)
    assert "--csv" in done.stderr


def test_evaluate_sets_the_methods_side_by_side(yard):
    text = coregate("sawlog", "evaluate", "scans", "baskets.csv", "--method", "dimensions", cwd=yard).stdout
    assert text.startswith("30 products: 25x75x2400, ")
    assert "30 splits into 54 training and 26 test logs" in text
    rmse = dict(re.findall(r"^(\w[\w, ]*?) +(\d\.\d+) \(", text, re.MULTILINE))
    assert list(rmse) == ["mean basket", "ESF", "dimensions", "dimensions, forest"]
    assert float(rmse["dimensions, forest"]) < float(rmse["ESF"]) < float(rmse["mean basket"])
    assert re.search(r"^dimensions, forest +better, p = ", text, re.MULTILINE)


def test_evaluate_scores_only_the_best_forest_unless_forests_are_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "SPLITS", 2)
    known = read_known_logs(*write_yard(tmp_path, logs=12, points=300, seed=0), print, ColumnChoice((), ()))
    for learner, forests in (None, 1), ("forest", 3):
        found = evaluation.evaluate(known, methods_for(None, learner), 0, print)
        assert sum("forest" in name for name in found.results) == forests
        assert {"ESF", found.chosen} <= set(found.results)


def test_both_dissimilarities_beat_the_mean_basket(tmp_path):
    scans, table = write_yard(tmp_path, logs=30, points=300, seed=0)
    done = coregate("sawlog", "evaluate", scans, table, "--icp", "--method", "esf", "--json")
    assert "ICP on 870 pairs of logs will take about" in done.stderr
    result = json.loads(done.stdout)
    baseline = result["methods"].pop("mean basket")
    assert set(result["methods"]) == {"ESF", "ICP", "symmetric ICP"}
    assert all(method["f1"]["mean"] > baseline["f1"]["mean"] for method in result["methods"].values())
    assert 0 < result["t_tests"]["symmetric ICP"]["rmse"]["p"] <= 1
