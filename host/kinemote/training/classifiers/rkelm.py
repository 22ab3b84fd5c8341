"""The reduced-kernel extreme learning machine as integer layers."""

from functools import partial

import numpy as np

from kinemote.estimators.refinement import refine
from kinemote.estimators.rkelm import kernel_values, place_centres
from kinemote.training.classifiers.base import Classifier, Layer
from kinemote.training.classifiers.networks import (
    POSITION_BITS,
    dimensions,
    nodes,
    output_layer,
    project,
    projection_layer,
)
from kinemote.training.classifiers.quantise import curve
from kinemote.training.examples import Examples
from kinemote.training.recipe import Recipe
from kinemote_codegen.op import Value
from kinemote_codegen.ops import Dense, Dot

RADIAL_KERNELS = ("rbf", "wavelet")

_REFINABLE = ("rbf", "lda", "kmeans")
"""The kernel, projection and centres that gradient descent can go on from."""

_GAMMA = 0.6
"""At a sharpness of 1, gamma is this over the kernel's squared reach."""

_MAX_SPREAD_RATIO = 400
"""However tight the classes, their variance is taken as at least the total over this."""

_KERNEL_REACH = 8.0  # exp(-8) is about the last bit of a curve


def fit(recipe: Recipe, features: Layer, examples: Examples, seed: int) -> Value:
    if recipe.refined and (recipe.kernel, recipe.projection, recipe.centres) == _REFINABLE:
        return output_layer(recipe, _refined_nodes(recipe, features, examples), examples)
    inputs = project(recipe, features, examples, seed)
    if recipe.kernel == "linear":
        # Products with centres are linear in the inputs, so they fold into the output layer.
        return output_layer(recipe, inputs, examples)
    rows = inputs.rows
    gamma = _gamma(recipe, rows, examples)
    centres = place_centres(recipe.centres, rows, examples.codes, recipe.size, seed)
    if recipe.kernel in RADIAL_KERNELS:
        hidden = _radial_nodes(inputs, recipe.kernel, centres, gamma)
    else:
        origin = np.average(rows, axis=0, weights=examples.weights)
        centres = centres - origin
        activation = partial(kernel_values, recipe.kernel, gamma)
        hidden = nodes(inputs, centres, -centres @ origin, activation, np.inf)
    return output_layer(recipe, hidden, examples)


def _refined_nodes(recipe: Recipe, features: Layer, examples: Examples) -> Layer:
    """The hidden layer, once gradient descent has moved the projection and the centres."""
    rows = features.outputs.T.astype(np.float32)
    mean, deviation = rows.mean(axis=0), np.maximum(rows.std(axis=0), 1)
    rows = (rows - mean) / deviation
    moments = examples.moments(rows)
    projection = moments.projection(recipe.shrinkage, dimensions(examples)).astype(np.float32)
    points = rows @ projection
    gamma = _gamma(recipe, points, examples)
    centres = place_centres(recipe.centres, points, examples.codes, recipe.size, 0)
    targets = np.eye(examples.outputs)[examples.targets]
    projection, centres = refine(
        rows, moments.covariance, targets, examples.weights, projection, centres, gamma
    )
    directions = projection.T / deviation
    inputs, middle, scale = projection_layer(features, directions)
    centres = (centres + directions @ mean - middle) * scale
    return _radial_nodes(inputs, recipe.kernel, centres, gamma / scale**2)


def _gamma(recipe: Recipe, rows: np.ndarray, examples: Examples) -> float:
    """A radial kernel reaches between the spread of one class and that of all."""
    total = max(float(rows[~examples.is_decoy].var(axis=0).sum()), 1e-3)
    if recipe.kernel not in RADIAL_KERNELS:
        return _GAMMA * recipe.sharpness / total
    within = float(examples.moments(rows).within.sum())
    sharpness = recipe.sharpness * examples.sharpness
    return _GAMMA * sharpness / (max(within, total / _MAX_SPREAD_RATIO) * total) ** 0.5


def _radial_nodes(inputs: Layer, kernel: str, centres: np.ndarray, gamma: float) -> Layer:
    # For a centre of 8 bits c times a step s: |x - s c|² / 2s = |x|² / 2s - x c + s c² / 2.
    vector = inputs.op.all
    step_bits = max(vector.peak.bit_length() - 8, 1)
    centres = np.rint(centres / 2**step_bits).clip(-127, 127).astype(int)
    widths = np.ptp(inputs.outputs, axis=1).astype(float)
    top = int(min(_KERNEL_REACH / gamma, 2 * (widths**2).sum() + 1)) >> (step_bits + 1)
    shift = max(top.bit_length() - POSITION_BITS, 0)
    products = Dense(vector, -centres, (centres**2).sum(axis=1) << (step_bits - 1), shift, 28)
    unit = step_bits + 1 + shift
    length = Dot(vector, vector, unit).all

    def kernel_at(position: np.ndarray) -> np.ndarray:
        return kernel_values(kernel, gamma, position * 2**unit)

    return inputs.then(curve(products.all, (length,), top >> shift, kernel_at))


CLASSIFIER = Classifier(fit, "centres", search_share=0.65, has_kernel=True)
