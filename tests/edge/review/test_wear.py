import time

from edge.history.cores import cores_between
from edge.history.reader import open_journal
from edge.history.selection import Selection
from edge.reports.steps import Step
from edge.review.charts import TimeAxis
from edge.review.control_chart import check_piece_charts
from edge.review.wear import wear_by_recipe
from edge.station.check_piece import CheckPiece, write_check_piece
from firmware_bridge.reasons import Reason
from models.bundle.criteria import WrittenLimit
from tests.desk import bundle_of
from tests.past import Past


def this_hour():
    return TimeAxis([time.time() - 3600, time.time() + 1], Step.HOUR)


def test_each_recipe_has_its_own_limits_and_only_sound_readings_of_today_s_version(tmp_path):
    past, manifest = Past(tmp_path), bundle_of(1).manifest
    for depth_mm in 0.5, 0.7, 0.9:
        past.verdict(measures={"depth_mm": depth_mm})
    past.verdict(measures={"depth_mm": 9}, measures_version=1)
    past.verdict(Reason.DIRTY_WINDOW, measures={"depth_mm": 9})
    past.verdict(Reason.CHECK_PIECE, measures={"depth_mm": 9}, check_piece=True)
    past.verdict(Reason.NO_BUNDLE, measures={"depth_mm": 2}, code=4, recipe=2)
    with open_journal(past.data_dir) as journal, cores_between(journal, 1, 7) as cores:
        first, second = wear_by_recipe(journal, cores, Selection(), this_hour(), {0: manifest})
    course, spread = first.charts
    assert [dot.text for dot in course.dots] == ["0.50 mm", "0.70 mm", "0.90 mm"]
    assert f"{manifest.wear_limits_mm()['depth_mm']:.2f} mm" in course.legend["limit"]
    assert "Half of the ends are within 0.70 mm" in spread.note
    assert (first.readings.has_earlier_version, second.readings.has_earlier_version) == (True, False)
    assert "limit" not in second.charts[0].legend


def test_a_share_is_drawn_in_percent_as_its_limit_is_worded(tmp_path):
    past, manifest = Past(tmp_path), bundle_of(1).manifest
    written = WrittenLimit(measure="damaged_share", limit=0.3, uncertainty=0.02)
    past.verdict(measures={"damaged_share": 0.2})
    manifests = {0: manifest.model_copy(update={"written_limits": (written,)})}
    with open_journal(past.data_dir) as journal, cores_between(journal, 1, 1) as cores:
        (recipe,) = wear_by_recipe(journal, cores, Selection(), this_hour(), manifests)
    course, _ = recipe.charts
    assert course.title.endswith(", %")
    assert [tick.text for tick in course.ticks_up] == ["0", "10", "20", "30", "40"]


def test_the_control_chart_sets_each_end_against_its_own_baseline(tmp_path):
    past = Past(tmp_path, "[check]\ncore_id = 9\n")
    piece = CheckPiece(past.settings.check)
    for position, depth_mm in (1, 0.5), (2, 0.9), (1, 0.55), (2, 0.7):
        measures = {"depth_mm": depth_mm, "length_mm": 30}
        row = past.verdict(
            Reason.CHECK_PIECE, measures=measures, core_id=9, position=position, check_piece=True
        )
        piece = piece.after(position, measures, row.at)
    write_check_piece(past.data_dir, piece)
    with open_journal(past.data_dir) as journal:
        (depth, _), _ = check_piece_charts(journal, past.settings, this_hour())
    assert [dot.kind.split()[1] for dot in depth.dots] == ["passed", "passed", "passed", "failed"]
