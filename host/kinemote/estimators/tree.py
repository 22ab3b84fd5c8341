"""Entropy trees grown by scikit-learn, pruned as C4.5 prunes, and kept as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

CONFIDENCE = 0.25  # C4.5's default


@dataclass(frozen=True)
class Tree:
    """Arrays indexed by node. Node 0 is the root, and children come after their parent.

    A row goes `left` if its `feature` is at most `threshold`, or is NaN where `missing_left`.
    At a leaf, `feature`, `left` and `right` are -1 and `leaf_class` is the prediction.
    """

    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    leaf_class: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Each row's class index."""
        nodes = np.zeros(len(X), dtype=np.intp)
        rows = np.arange(len(X))
        while len(rows := rows[self.left[nodes[rows]] >= 0]):
            at = nodes[rows]
            values = X[rows, self.feature[at]]
            go_left = (values <= self.threshold[at]) | (np.isnan(values) & self.missing_left[at])
            nodes[rows] = np.where(go_left, self.left[at], self.right[at])
        return self.leaf_class[nodes]


def pessimistic_errors(weight: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """`weight` rows times the upper confidence limit of a binomial rate of `errors / weight`."""
    return weight * betaincinv(errors + 1, weight - errors, 1 - CONFIDENCE)


def prune(grown: Any, offset: np.ndarray, scale: np.ndarray) -> Tree:
    """Replace by a leaf each subtree that is not expected to make fewer errors than one.

    `grown` is the `tree_` of a classifier fitted to `(X - offset) / scale`, with weights that sum
    to the number of rows. The result takes X itself.
    """
    shares, weight = grown.value[:, 0], grown.weighted_n_node_samples
    expected = pessimistic_errors(weight, weight * (1 - shares.max(axis=1))).tolist()
    left, right = grown.children_left, grown.children_right
    splits = left >= 0
    for node in np.flatnonzero(splits)[::-1]:
        below = expected[left[node]] + expected[right[node]]
        if expected[node] <= below + 0.1:  # C4.5's margin in favour of the leaf
            splits[node] = False
        else:
            expected[node] = below

    kept = np.arange(len(left)) == 0
    for node in np.flatnonzero(splits):
        kept[left[node]] = kept[right[node]] = kept[node]
    number = np.cumsum(kept) - 1
    feature = np.where(splits, grown.feature, -1)
    return Tree(
        feature=feature[kept],
        threshold=np.where(splits, grown.threshold * scale[feature] + offset[feature], 0)[kept],
        missing_left=(splits & grown.missing_go_to_left.astype(bool))[kept],
        left=np.where(splits, number[left], -1)[kept],
        right=np.where(splits, number[right], -1)[kept],
        leaf_class=shares.argmax(axis=1)[kept],
    )
