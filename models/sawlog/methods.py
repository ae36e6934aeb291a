"""The ways to predict a basket: what describes a log, and what learns from that."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from models.sawlog import esf
from models.sawlog.dimensions import ENVELOPE_SHAPE
from models.sawlog.knn import Neighbours
from models.sawlog.scans import Floats
from models.sawlog.shapes import Shapes

# The distances from the butt at which a forest sees the envelope, as shares of a long known log.
_BOARD_REACHES = np.arange(3, 9) / 8


class Description(StrEnum):
    ESF = "esf"
    DIMENSIONS = "dimensions"
    BOTH = "both"

    @property
    def has_esf(self) -> bool:
        return self is not Description.DIMENSIONS

    @property
    def has_dimensions(self) -> bool:
        return self is not Description.ESF

    def part_of(self, shapes: Shapes) -> Shapes:
        kept = shapes if self.has_esf else replace(shapes, histograms=None)
        return kept if self.has_dimensions else Shapes(kept.histograms)


class Learner(StrEnum):
    KNN = "knn"
    FOREST = "forest"


@dataclass(frozen=True)
class Method:
    description: Description
    learner: Learner

    @property
    def name(self) -> str:
        """kNN goes without saying, as in the paper."""
        described = "ESF" if self.description is Description.ESF else self.description.value
        return described + ", forest" * (self.learner is Learner.FOREST)


PAPERS = Method(Description.ESF, Learner.KNN)  # the method of Chabanet et al. (2022)


def methods_for(description: str | None, learner: str | None) -> list[Method]:
    """All that fit what the user named. ESF alone means the paper's method."""
    if description == Description.ESF and learner is None:
        return [PAPERS]
    return [
        Method(each, learning)
        for each in Description
        for learning in Learner
        if description in (None, each) and learner in (None, learning)
    ]


def features(shapes: Shapes, known: Shapes) -> Floats:
    """What a forest splits on."""
    parts = [] if shapes.histograms is None else [esf.quantiles(shapes.histograms)]
    if shapes.dimensions is not None and shapes.envelopes is not None and known.dimensions is not None:
        # Boards come in fixed lengths, so all logs are compared at the same distances from the butt.
        distances = _BOARD_REACHES * np.quantile(known.dimensions[:, 0], 0.99)
        at = np.minimum(distances / shapes.dimensions[:, :1], 1) * (ENVELOPE_SHAPE[1] - 1)
        # These interpolate linearly between the envelope's two nearest columns.
        weights = np.maximum(1 - np.abs(at[:, None] - np.arange(ENVELOPE_SHAPE[1])[:, None]), 0)
        parts += shapes.dimensions, (shapes.envelopes @ weights).reshape(len(at), -1)
    return np.hstack(parts)


def neighbours(queries: Shapes, known: Shapes) -> Neighbours:
    """Where both descriptions are there, the dissimilarity is the mean of theirs."""
    parts = []
    if queries.histograms is not None and known.histograms is not None:
        parts.append((queries.histograms, known.histograms))
    if queries.dimensions is not None and known.dimensions is not None:
        parts.append((_proportions(queries.dimensions), _proportions(known.dimensions)))

    def rows(logs: slice) -> Floats:
        gaps: Floats = np.mean([esf.dissimilarities(ours[logs], theirs) for ours, theirs in parts], axis=0)
        return gaps

    return Neighbours.find(rows, len(parts[0][0]), len(parts[0][1]))


def _proportions(dimensions: Floats) -> Floats:
    """Scaled so that a distance of 0.05 means dimensions that differ by some 5%, in any unit.

    They take the shape of a stack with one histogram for each log, whose distances ESF's own function finds.
    """
    length, top, butt, _, sweep, ovality_percent, _, cylinder = dimensions.T
    sizes = np.log([length, top, butt, np.maximum(cylinder, top / 10)])
    proportions = np.array([*sizes, sweep / top, ovality_percent / 200]).T
    return np.reshape(proportions / np.sqrt(proportions.shape[1]), (len(dimensions), 1, -1))
