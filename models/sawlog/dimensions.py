"""A log as a sawmill measures it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from models.sawlog.scans import Floats
from models.sawlog.stem import Complexes, NotALog, Sections, Stem

_SECTIONS = 17
_ENVELOPE_BEARINGS = np.exp(1j * np.radians([0, 30, 45, 60, 90]))
ENVELOPE_SHAPE = len(_ENVELOPE_BEARINGS), _SECTIONS
_BEARINGS = np.exp(2j * np.pi * np.arange(24) / 24)  # so few leave a cylinder at most 1% too thick


@dataclass(frozen=True)
class Dimensions:
    """Lengths and the volume are in the scan's own unit."""

    length: float
    top_diameter: float
    butt_diameter: float
    taper_mm_per_m: float  # of the diameter
    sweep: float  # how far the centre line strays from a straight line between its ends
    ovality_percent: float  # by how much the widest diameter exceeds the narrowest, of their mean
    volume: float
    cylinder_diameter: float  # of the largest straight cylinder that runs the whole length inside


def measure(stem: Stem) -> Dimensions:
    length = stem.ends[1] - stem.ends[0]
    cuts = _cuts(stem)
    top, butt = sorted(2 * float(radius) for radius in cuts.radii[[0, -1]])
    areas = np.pi * (cuts.radii**2 + np.abs(cuts.ovals) ** 2 / 2)
    return Dimensions(
        length=length,
        top_diameter=top,
        butt_diameter=butt,
        taper_mm_per_m=1000 * (butt - top) / length,
        sweep=float(np.abs(_bow(cuts)).max()),
        ovality_percent=100 * float(np.mean(2 * np.abs(cuts.ovals) / cuts.radii)),
        volume=float(np.trapezoid(areas, dx=length / (_SECTIONS - 1))),
        cylinder_diameter=_largest_cylinder(cuts),
    )


def envelope(stem: Stem) -> Floats:
    """How far from the saw's centre line a board's corner can lie, in wood all the way from the butt.

    The log lies as a sawyer lays it: its sweep upright, and centred. There is a row for each bearing, from
    sideways to upright, and a column for each of the evenly spaced distances from the butt to the top.
    """
    cuts = _cuts(stem)
    bow = _bow(cuts)
    upright = np.exp(1j * np.angle(np.sum(bow**2)) / 2)  # the line along which the bow is greatest
    upended = bow / upright
    middle = complex(*((part.min() + part.max()) / 2 for part in (upended.real, upended.imag)))
    sideways = 1j * np.array([_ENVELOPE_BEARINGS, _ENVELOPE_BEARINGS.conj()])
    bearings = np.vstack([sideways, -sideways])[..., None]  # mirrored into all four quadrants
    room = (cuts.reach(bearings * upright) + ((upended - middle) * bearings.conj()).real).min(axis=0)
    from_the_butt = room if cuts.radii[0] > cuts.radii[-1] else room[:, ::-1]
    return np.minimum.accumulate(from_the_butt, axis=1)


def _cuts(stem: Stem) -> Sections:
    return stem.at(np.linspace(*stem.ends, _SECTIONS))


def _bow(cuts: Sections) -> Complexes:
    """The centre line's offsets from a straight line between its ends."""
    bow: Complexes = cuts.centres - np.linspace(cuts.centres[0], cuts.centres[-1], _SECTIONS)
    return bow


def _largest_cylinder(cuts: Sections) -> float:
    """A linear programme: at every cut and bearing, the axis's offset plus the radius stays inside."""
    bearings, share = np.broadcast_arrays(_BEARINGS[:, None], np.linspace(0, 1, _SECTIONS))
    unit = float(cuts.radii.mean())  # the solver's tolerances suit numbers near 1
    room = (cuts.reach(bearings) + (cuts.centres * bearings.conj()).real) / unit
    # The unknowns are the radius, and the axis's two coordinates at each end.
    factors = [part * weight for weight in (1 - share, share) for part in (bearings.real, bearings.imag)]
    needs = np.reshape([np.ones_like(share), *factors], (5, -1)).T
    best = linprog([-1, 0, 0, 0, 0], needs, room.ravel(), bounds=(None, None), options={"presolve": False})
    if not best.success:
        raise NotALog
    return max(2 * unit * float(best.x[0]), 0)
