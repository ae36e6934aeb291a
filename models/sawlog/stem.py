"""A smooth model of a log's surface, fitted to its points however it lies and however they are spread."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import NDArray

from models.sawlog.scans import Floats

Complexes = NDArray[np.complex128]

_FITTED_POINTS = 3000  # these place the surface to a tenth of the scanner's noise
_DEGREES = 2, 5  # of the polynomials, least and most: 5 follows a double crook and a flared butt
_POINTS_PER_DEGREE = 100
_ROUNDS = 6  # of Gauss-Newton
_TUKEY_SIGMAS = 4.685  # the usual cut-off of Tukey's weights
_SIGMAS_PER_MEDIAN = 1.4826  # for the absolute values of normal noise
_STRAY_SHARE = 0.002  # of the points: so many may lie beyond each end, and be no part of the log
_END_SHARE = 0.1  # of the points: so many at each end count for the length only if they lie on the surface
# What a log is: a tube, longer than it is thick, and seen from at least about half of its sides.
_FEWEST_POINTS = 40
_MOST_ROUGHNESS = 0.15  # of the radius
_DIAMETERS_LONG = 2, 200
_WIDEST_UNSEEN_RAD = np.radians(200)


class NotALog(Exception):
    def __init__(self, why: str = "its points do not form a long tube") -> None:
        """`why` completes "... cannot be measured, since"."""
        super().__init__(why)


@dataclass(frozen=True)
class Sections:
    """Cuts across the log. A place in such a cut is a complex number."""

    centres: Complexes
    radii: Floats
    ovals: Complexes  # how much longer than the radius the long half-axis is, at twice that axis's bearing

    def reach(self, bearings: Complexes) -> Floats:
        """From each centre to the surface. `bearings` have the length 1."""
        return self.radii + (self.ovals.conj() * bearings**2).real

    def misfit(self, across: Complexes) -> tuple[Floats, Complexes]:
        """For a point in each cut: how far outside the surface it lies, and its bearing."""
        distances = np.maximum(np.abs(spokes := across - self.centres), 1e-12)
        bearings = spokes / distances
        return distances - self.reach(bearings), bearings


@dataclass(frozen=True)
class Stem:
    """Each property of a section is a polynomial in the distance along the log's main axis."""

    ends: tuple[float, float]
    domain: tuple[float, float]
    coefficients: Floats  # a row each for the radius, the centre's two parts and the oval's two

    def at(self, along: Floats) -> Sections:
        return self.sections(self.basis(along))

    def basis(self, along: Floats) -> Floats:
        degree = self.coefficients.shape[1] - 1
        return np.asarray(chebvander(np.interp(along, self.domain, (-1, 1)), degree).T, np.float64)

    def sections(self, basis: Floats) -> Sections:
        radii, x, y, oval_x, oval_y = self.coefficients @ basis
        return Sections(x + 1j * y, radii, oval_x + 1j * oval_y)

    @classmethod
    def fit(cls, points: Floats) -> Self:
        if len(points) < _FEWEST_POINTS:
            raise NotALog(f"it has only {len(points)} points")
        sample = points
        if len(points) > _FITTED_POINTS:
            sample = points[np.random.default_rng(0).choice(len(points), _FITTED_POINTS, replace=False)]
        origin, axes, sample = _main_axes(sample)
        along, across = _in_frame(sample, origin, axes)
        degree = int(np.clip(len(sample) // _POINTS_PER_DEGREE, *_DEGREES))
        cylinder = np.zeros((5, degree + 1))
        cylinder[0, 0] = np.median(np.abs(across))
        span = float(np.quantile(along, _STRAY_SHARE)), float(np.quantile(along, 1 - _STRAY_SHARE))
        stem, tolerance = cls(span, span, cylinder)._fitted_to(along, across)
        stem = replace(stem, ends=stem._ends(*_in_frame(points, origin, axes), tolerance))
        radii = stem.at(np.linspace(*stem.ends)).radii
        shortest, longest = np.multiply(_DIAMETERS_LONG, 2 * radii.mean())
        if not (radii.min() > 0 and shortest < np.ptp(stem.ends) < longest):
            raise NotALog
        return stem

    def _fitted_to(self, along: Floats, across: Complexes) -> tuple[Self, float]:
        """By Gauss-Newton with robust weights. Also gives the distance within which a point is on it."""
        stem, basis = self, self.basis(along)
        # A slight pull towards a round, straight cone settles what few rings or few sides leave open.
        stiffness = np.where(np.arange(len(basis)) > 1, 0.1, 1e-9) + np.array([[0], [0], [0], [0.1], [0.1]])
        for _ in range(_ROUNDS):
            misfit, bearings = stem.sections(basis).misfit(across)
            radius = abs(stem.coefficients[0, 0])
            sigma = _SIGMAS_PER_MEDIAN * float(np.median(np.abs(misfit)))
            tolerance = max(_TUKEY_SIGMAS * sigma, radius / 50, 1e-12)  # even a flawless scan has knots
            root_weights = np.maximum(1 - (misfit / tolerance) ** 2, 0)
            twice = bearings**2
            harmonics = np.array([np.ones(len(along)), bearings.real, bearings.imag, twice.real, twice.imag])
            slopes = ((harmonics * root_weights)[:, None] * basis).reshape(-1, len(along))
            step = np.linalg.solve(
                slopes @ slopes.T + np.diag(stiffness.ravel()),
                slopes @ (misfit * root_weights) - (stiffness * stem.coefficients).ravel(),
            )
            stem = replace(stem, coefficients=stem.coefficients + step.reshape(5, -1))
        if not sigma < _MOST_ROUGHNESS * radius:
            raise NotALog
        seen = np.sort(np.angle(bearings[root_weights > 0]))
        if np.diff(seen, append=seen[0] + 2 * np.pi).max() > _WIDEST_UNSEEN_RAD:
            raise NotALog("less than half of its girth was scanned")
        return stem, tolerance

    def _ends(self, along: Floats, across: Complexes, tolerance: float) -> tuple[float, float]:
        """Of the points on the surface, the outermost that are not cut off from the rest."""
        low, high = np.quantile(along, [_END_SHARE, 1 - _END_SHARE])
        kept = (along > low) & (along < high)
        kept[~kept] = np.abs(self.at(along[~kept]).misfit(across[~kept])[0]) < tolerance
        on_surface = along[kept]
        low, high = np.quantile(on_surface, [_STRAY_SHARE, 1 - _STRAY_SHARE])
        margin = 2 * _STRAY_SHARE * (high - low)
        on_surface = on_surface[(on_surface >= low - margin) & (on_surface <= high + margin)]
        first, last = np.quantile(on_surface, [_STRAY_SHARE / 4, 1 - _STRAY_SHARE / 4])
        return float(first), float(last)


def _main_axes(points: Floats) -> tuple[Floats, Floats, Floats]:
    """The middle of the log, its axes with the longest last, and the points that are anywhere near it."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    # The ends lie at twice the median, but much further if the scanner stood at one end.
    near, points = (points[distances <= times * np.median(distances)] for times in (3, 10))
    for _ in range(3):
        origin, axes = near.mean(axis=0), np.linalg.eigh(np.cov(near.T))[1]
        distances = np.abs(_in_frame(points, origin, axes)[1])
        near = points[distances <= 2.5 * np.median(distances)]
    return origin, axes, near


def _in_frame(points: Floats, origin: Floats, axes: Floats) -> tuple[Floats, Complexes]:
    x, y, along = axes.T @ (points - origin).T
    return along, x + 1j * y
