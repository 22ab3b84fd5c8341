"""Boosted trees as one integer table."""

import numpy as np

from kinemote.estimators import AdaBoostM1Classifier
from kinemote.estimators.tree import Tree
from kinemote.training.classifiers.base import SCORE_UNIT, Classifier, Layer
from kinemote.training.examples import Examples
from kinemote.training.recipe import Recipe
from kinemote_codegen.op import Value
from kinemote_codegen.ops import Forest
from kinemote_codegen.ops.layers import coarse

LEAVES_PER_CLASS = 3


def fit(recipe: Recipe, features: Layer, examples: Examples, seed: int) -> Value:
    """The class scores: each class's share of the votes."""
    classes = examples.outputs
    boosted = AdaBoostM1Classifier(
        recipe.size,
        max_leaf_nodes=max(round(LEAVES_PER_CLASS * classes * recipe.sharpness), classes + 1),
        splitter="random",  # six times as fast, and a search fits a hundred forests
        class_weight=examples.target_weights,
        random_state=seed,
    ).fit(coarse(features.outputs).T, examples.targets)
    tables = [_preorder(tree) for tree in boosted.trees_]
    roots = np.cumsum([0, *map(len, tables[:-1])])
    votes = np.rint(SCORE_UNIT * boosted.estimator_weights_ / boosted.estimator_weights_.sum())
    trees = np.column_stack([roots, votes]).astype(int)
    return Forest(features.op.all, trees, np.vstack(tables), classes).all


def _preorder(tree: Tree) -> np.ndarray:
    """The rows of `Forest.nodes`."""
    order, pending = [], [0]
    while pending:
        order.append(node := pending.pop())
        if tree.left[node] >= 0:
            pending += [tree.right[node], tree.left[node]]
    places = np.argsort(order)
    splits = np.column_stack([tree.feature, np.floor(tree.threshold), places[tree.right] - places])
    leaves = np.outer(tree.leaf_class, [1, 0, 0])
    return np.where(tree.left[:, None] >= 0, splits, leaves)[order].astype(int)


CLASSIFIER = Classifier(
    fit,
    "trees",
    search_share=0.1,
    sizes=lambda classes, scale: (10 * scale, 32 * scale),
    takes_projection=False,
    learns_decoys=False,
    cost_depends_on_data=True,
)
