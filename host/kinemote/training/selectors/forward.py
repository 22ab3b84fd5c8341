"""Forward selection by the gain in class separation per cycle."""

import numpy as np

from kinemote.estimators.forward import REACH, select_forward
from kinemote.training.examples import Examples
from kinemote.training.selectors.base import Request, Selector

SHRINKAGE = 0.03

REACH_GROWTH = 0.5
"""Classes that are far apart for these wearers would leave the closest pair to decide alone."""

EVENT_SHARE = 0.7
"""Events must be told apart far more surely than steady classes, which are smoothed."""

REACH_PER_CLASS = 1.4
"""Among many classes, the pair that is closest for these wearers is seldom so for the next."""


def select(request: Request) -> np.ndarray:
    rows = request.rows
    moments = rows.moments(rows.values.astype(np.float32))
    reach = max(REACH, REACH_PER_CLASS * rows.classes)
    groups = _pair_groups(rows)
    most, prices = request.most, request.prices
    return select_forward(moments, most, SHRINKAGE, prices, reach, groups, REACH_GROWTH)[0]


def _pair_groups(rows: Examples) -> list[tuple[np.ndarray, float]]:
    """With events, the pairs that have one, and the pairs of steady classes."""
    if not rows.events:
        return []
    codes = np.arange(len(rows.sizes))
    is_event = np.isin(codes, rows.events)
    is_steady = (codes < rows.classes) & ~is_event
    groups = [(is_event | is_event[:, None], EVENT_SHARE)]
    if is_steady.sum() > 1:
        groups.append((is_steady & is_steady[:, None], 1 - EVENT_SHARE))
    return groups


SELECTOR = Selector(select, search_share=0.82, compares_rows=False)
