"""One point of the search: which methods make a model, how large, and with which settings."""

from dataclasses import dataclass, replace

KERNELS = ("rbf", "linear", "polynomial", "sigmoid", "wavelet")
PROJECTIONS = ("lda", "none", "nca")
CENTRES = ("kmeans", "random", "all")


@dataclass(frozen=True)
class Recipe:
    """`size` counts centres, nodes or trees.

    `sharpness` scales a kernel's gamma, a node's weights or a tree's leaves. `penalty` is the
    ridge penalty of the output weights, and `shrinkage` that of the projection's covariance.
    A `refined` fit takes longer and gains a little, so the search compares recipes without it.
    """

    selector: str
    classifier: str
    kernel: str
    projection: str
    centres: str
    features: int
    size: int
    sharpness: float
    penalty: float
    shrinkage: float
    refined: bool = False

    @property
    def shape(self) -> Recipe:
        """One recipe, quick to fit, for all the networks that cost about the same as this."""
        centres = "all" if self.centres == "all" else "random"
        return replace(self, centres=centres, sharpness=1, penalty=1, shrinkage=1, refined=False)
