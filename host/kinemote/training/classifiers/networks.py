"""The layers that networks share. Each is fitted to the integer outputs of the one before."""

from collections.abc import Callable

import numpy as np

from kinemote.estimators import ELMClassifier, NCASelector, SCNClassifier
from kinemote.estimators.network import sigmoid, solve_penalised
from kinemote.training.classifiers.base import SCORE_UNIT, Layer
from kinemote.training.classifiers.quantise import CURVE_PEAK, curve, dense
from kinemote.training.examples import Examples
from kinemote.training.recipe import Recipe
from kinemote_codegen.op import Value

MIN_DIMENSIONS, MAX_DIMENSIONS = 16, 32
"""A projection keeps a dimension for every two classes or each event, within these, if it can."""

_PROJECTED_BITS = 12
POSITION_BITS = 13
_SIGMOID_REACH = 7.0


def output_layer(recipe: Recipe, hidden: Layer, examples: Examples) -> Value:
    """The scores, by weighted ridge regression on the hidden layer.

    Decoys have no say in the classes' scores, so that those are as sharp as without them.
    """
    rows, targets = hidden.rows / CURVE_PEAK, np.eye(examples.outputs)[examples.targets]
    fit = _ridge(rows, targets, examples.weights * ~examples.is_decoy, recipe.penalty)
    if examples.decoyed:
        fit[-1] = _ridge(rows, targets[:, -1:], examples.weights, recipe.penalty)
    fit *= SCORE_UNIT
    return dense(hidden.op.all, hidden.outputs, fit[:, :-1] / CURVE_PEAK, fit[:, -1], 13).all


def _ridge(
    rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    """For each column of `targets`, a row of coefficients that ends with the bias."""
    weights = weights / weights.sum()
    mean = weights @ rows
    centred = rows - mean
    weighted = centred.T * weights
    coefficients = solve_penalised(weighted @ centred, penalty, weighted @ targets)
    return np.column_stack([coefficients.T, weights @ targets - mean @ coefficients])


def project(recipe: Recipe, features: Layer, examples: Examples, seed: int) -> Layer:
    """The features in the few directions that the recipe's projection finds."""
    if recipe.projection == "none":
        return features
    rows = features.outputs.T.astype(np.float32)
    if recipe.projection == "lda":
        moments = examples.moments(rows)
        directions = moments.projection(recipe.shrinkage, dimensions(examples)).T
    else:
        count = min(len(examples.sizes) + 1, MAX_DIMENSIONS, rows.shape[1])
        nca = NCASelector(count, mode="projection", penalty=1e-3, random_state=seed)
        directions = nca.fit(rows, examples.codes).components_ / nca.scale_
    return projection_layer(features, directions)[0]


def dimensions(examples: Examples) -> int:
    """The most dimensions that discriminant analysis keeps."""
    return min(max(len(examples.sizes) // 2, len(examples.events), MIN_DIMENSIONS), MAX_DIMENSIONS)


def projection_layer(features: Layer, directions: np.ndarray) -> tuple[Layer, np.ndarray, float]:
    """The layer that gives `(directions @ features - middle) * scale`, with those two."""
    directions = directions.astype(float)
    projected = directions @ features.outputs
    middle = (projected.max(axis=1) + projected.min(axis=1)) / 2
    scale = 2 ** (_PROJECTED_BITS - 1) / max(np.ptp(projected, axis=1).max() / 2, 1e-9)
    # Up to twice that scale is safe, and one such scale gives the weights all their 8 bits.
    scale *= 2 ** (np.log2(126.9 / max(np.abs(directions).max() * scale, 1e-9)) % 1)
    weights, biases = directions * scale, -middle * scale
    layer = dense(features.op.all, features.outputs, weights, biases, _PROJECTED_BITS)
    return features.then(layer), middle, float(scale)


def sigmoid_nodes(inputs: Layer, network: ELMClassifier | SCNClassifier) -> Layer:
    """The hidden layer of a network that was fitted to `inputs`."""
    weights = network.weights_.T / network.scale_
    biases = network.biases_ - weights @ network.offset_
    return nodes(inputs, weights, biases, sigmoid, _SIGMOID_REACH)


def nodes(
    inputs: Layer,
    weights: np.ndarray,
    biases: np.ndarray,
    activation: Callable[[np.ndarray], np.ndarray],
    reach: float,
) -> Layer:
    """`activation(weights @ inputs + biases)`, flat beyond `reach` and the training rows' sums."""
    sums = weights @ inputs.outputs + biases[:, None]
    reach = min(reach, 1.2 * max(np.abs(sums).max(), 1e-9))
    unit = min(2 ** (POSITION_BITS - 1) / reach, 127 / max(np.abs(weights).max(), 1e-9))
    layer = dense(inputs.op.all, inputs.outputs, weights * unit, (biases + reach) * unit, 20)
    top = int(2 * reach * unit)
    return inputs.then(curve(layer.all, (), top, lambda at: activation(at / unit - reach)))
