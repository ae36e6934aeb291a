"""A forest of extremely randomised trees, as plain arrays, so that storing one takes no pickle."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.sawlog.scans import Floats, Indices

K_CHOICES = (1, 10)  # the most logs that share a leaf: many where baskets are noisy
_TREES = 100
_LEAF = -1


@dataclass(frozen=True)
class Forest:
    """A row for each tree and a column for each node. A leaf stands for the known logs that fall in it."""

    splits_on: NDArray[np.int32]  # a column of the features, or _LEAF
    thresholds: Floats
    children: NDArray[np.int32]  # the node up to the threshold, and the one above it

    @classmethod
    def grow(cls, features: Floats, baskets: Floats, k: int) -> Self:
        from sklearn import config_context  # slow to load, and predicting does not need it
        from sklearn.tree import ExtraTreeRegressor

        narrow, random = features.astype(np.float32), np.random.RandomState(0)
        grower = ExtraTreeRegressor(min_samples_split=k + 1, max_features=0.5, random_state=random)
        with config_context(skip_parameter_validation=True):
            trees = [grower.fit(narrow, baskets, check_input=False).tree_ for _ in range(_TREES)]
        shape = _TREES, max(tree.node_count for tree in trees)
        forest = cls(np.full(shape, _LEAF, np.int32), np.zeros(shape), np.zeros((*shape, 2), np.int32))
        for row, tree in enumerate(trees):
            forks = np.flatnonzero(tree.children_left > 0)
            forest.splits_on[row, forks] = tree.feature[forks]
            forest.thresholds[row, forks] = tree.threshold[forks]
            forest.children[row, forks] = np.column_stack([tree.children_left, tree.children_right])[forks]
        return forest

    def predict(self, queries: Floats, known: Floats, baskets: Floats) -> Floats:
        """`known` and `baskets` are those that it was grown on."""
        from scipy.sparse import csr_array

        def membership(features: Floats) -> csr_array:
            leaves = self._leaves(features).ravel()
            starts = np.arange(0, len(leaves) + 1, len(self.splits_on))
            return csr_array((np.ones(len(leaves)), leaves, starts), (len(features), self.splits_on.size))

        members = membership(known).T.tocsr()
        shares = members.multiply(1 / np.maximum(members.sum(axis=1), 1)[:, None] / len(self.splits_on))
        predicted: Floats = membership(queries) @ shares @ baskets
        return predicted

    def is_sound(self, features: int) -> bool:
        """Every path leads on to a later node, and so ends in a leaf."""
        trees, nodes = self.splits_on.shape
        if not (
            trees and self.thresholds.shape == (trees, nodes) and self.children.shape == (trees, nodes, 2)
        ):
            return False
        onward = (self.children > np.arange(nodes)[:, None]) & (self.children < nodes)
        forks = (self.splits_on >= 0) & (self.splits_on < features) & onward.all(axis=2)
        return bool(nodes and (forks | (self.splits_on == _LEAF)).all())

    def _leaves(self, features: Floats) -> Indices:
        """Each log's leaf in each tree, numbered through the whole forest."""
        trees, width = self.splits_on.shape
        narrow = features.astype(np.float32)  # as they were when the trees were grown
        splits_on, thresholds = self.splits_on.ravel(), self.thresholds.ravel()
        children = (self.children + width * np.arange(trees)[:, None, None]).reshape(-1, 2)
        nodes = np.tile(width * np.arange(trees), len(features))
        moving = np.arange(len(nodes))
        while len(moving := moving[splits_on[nodes[moving]] != _LEAF]):
            at = nodes[moving]
            above = narrow[moving // trees, splits_on[at]] > thresholds[at]
            nodes[moving] = children[at, above.view(np.uint8)]
        return np.asarray(nodes.reshape(-1, trees))
