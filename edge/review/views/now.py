"""The first screen, and the parts of it that the page asks for again and again."""

from starlette.requests import Request
from starlette.responses import Response

from edge.history.rows import InspectionRow
from edge.review.banner import banner
from edge.review.rendering import render, station_of
from edge.review.station import Station
from edge.review.wear import main_wear
from firmware_bridge.errors import UserError


def now(request: Request) -> Response:
    return render(request, "now", **_present(station_of(request)))


def now_live(request: Request) -> Response:
    return render(request, "now_live", **_present(station_of(request)))


def state_live(request: Request) -> Response:
    station = station_of(request)
    return render(request, "state_live", banner=banner(station.status(), station.settings))


def _present(station: Station) -> dict[str, object]:
    """The banner shows even if the records cannot be read, since that is when it matters most."""
    status = station.status()
    warnings = [*status.warnings, *station.losses()]
    latest, scan, progress, gauges = None, None, [], []
    try:
        latest = station.latest()
        scan = latest.core.deciding_turn if latest.core else latest.scan
        gauges = _gauges(station, scan) if scan else []
        progress = [each for each in station.progress() if each.counts_bad_cores and each.manifest]
    except (UserError, OSError) as error:
        warnings.append(str(error))
    return {
        "banner": banner(status, station.settings),
        "warnings": dict.fromkeys(warnings),  # each once
        "latest": latest,
        "scan": scan,
        "gauges": gauges,
        "has_picture": bool(scan and scan.pixels and station.archive.find(scan.sha256 or "")),
        "progress": progress,
    }


def _gauges(station: Station, scan: InspectionRow) -> list[tuple[str, float, float | None]]:
    """Each measure of wear, with its limit if the bundle that judged the scan is still in use."""
    if not (wear := main_wear(scan)):
        return []
    manifest = station.manifests().get(scan.recipe)
    in_use = manifest is not None and scan.bundle == station.bundle_id(scan.recipe)
    limits = manifest.wear_limits_mm() if manifest and in_use else {}
    return [(name, value, limits.get(name)) for name, value in wear.items()]
