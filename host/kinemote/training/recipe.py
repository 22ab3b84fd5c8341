"""One point of the search: which methods make a model, how large, and with which settings."""

from dataclasses import dataclass

SELECTORS = ("forward", "relieff", "nca", "cfs", "none")
CLASSIFIERS = ("rkelm", "scn", "adaboost", "elm")
KERNELS = ("rbf", "linear", "polynomial", "sigmoid", "wavelet")
PROJECTIONS = ("lda", "none", "nca")
CENTRES = ("kmeans", "random", "all")

_UNITS = {"rkelm": "centres", "scn": "nodes", "elm": "nodes", "adaboost": "trees"}


@dataclass(frozen=True)
class Recipe:
    """`size` counts centres, nodes or trees.

    `sharpness` scales a kernel's gamma, a node's weights or a tree's leaves. `penalty` is the
    ridge penalty of the output weights, and `shrinkage` that of the projection's covariance.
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

    @property
    def methods(self) -> str:
        details = [self.kernel] if self.classifier == "rkelm" else []
        details += [self.projection] if self.projection != "none" else []
        return f"{self.selector} + {self.classifier}" + f" ({', '.join(details)})" * bool(details)

    def __str__(self) -> str:
        sized = self.kernel != "linear" and self.centres != "all"
        size = f", {self.size} {_UNITS[self.classifier]}" * sized
        return f"{self.methods}, {self.features} features{size}"
