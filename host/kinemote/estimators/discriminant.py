"""Classes as Gaussians that share one covariance: their moments, and Fisher's projection."""

from functools import cached_property

import numpy as np
from scipy import linalg


class ClassMoments:
    """The weighted class `means`, their `shares` of the weight, and the scatter around them.

    Shrinkage adds `shrinkage` times each column's total variance to the covariance's diagonal.
    Rows that are `diffuse` give their class its mean, and add nothing to the scatter.
    """

    def __init__(
        self,
        X: np.ndarray,
        codes: np.ndarray,
        weights: np.ndarray,
        diffuse: np.ndarray | bool = False,
    ) -> None:
        weights = (weights / weights.sum()).astype(X.dtype)
        self.shares = np.bincount(codes, weights)
        members = (codes == np.arange(len(self.shares))[:, None]) * weights
        means = (members @ X) / self.shares[:, None].astype(X.dtype)
        self.residuals = means[codes]
        np.subtract(X, self.residuals, out=self.residuals)
        scattered = np.where(diffuse, 0, weights)
        self.residuals *= np.sqrt(scattered / scattered.sum())[:, None]
        self.means = means.astype(float)
        self.centre = self.shares @ self.means
        self.within = np.einsum("ij,ij->j", self.residuals, self.residuals).astype(float)
        total = self.within + self.shares @ (self.means - self.centre) ** 2
        self.total = np.where(total > 1e-10 * self.centre**2, total, 1 + self.centre**2)

    @cached_property
    def covariance(self) -> np.ndarray:
        """Within classes."""
        return self.residuals.T @ self.residuals

    def projection(self, shrinkage: float, dimensions: int) -> np.ndarray:
        """The directions that best part the classes, as columns of unit within-class spread."""
        within = self.covariance + np.diag(shrinkage * self.total)
        offsets = (self.means - self.centre) * np.sqrt(self.shares)[:, None]
        factor = linalg.cholesky(within, lower=True)
        whitened = linalg.solve_triangular(factor, offsets.T, lower=True)
        directions = linalg.svd(whitened, full_matrices=False)[0]
        kept = min(dimensions, len(self.means) - 1)
        return linalg.solve_triangular(factor.T, directions[:, :kept])
