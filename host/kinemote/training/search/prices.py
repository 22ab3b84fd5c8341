"""What features cost, given that they share operations."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse

from kinemote.model.features import Bank
from kinemote_codegen.op import Op
from kinemote_codegen.program import needed


class FeatureCycles:
    """Which operations each feature of a bank uses, and the cycles of each."""

    def __init__(self, bank: Bank) -> None:
        ops = needed(feature.value for feature in bank.features)
        behind: dict[Op, set[int]] = {}
        for number, op in enumerate(ops):
            behind[op] = {number}.union(*(behind[source] for source in op.sources))
        self._used = [np.array(sorted(behind[feature.value.op])) for feature in bank.features]
        self._cycles = np.array([op.cycles() for op in ops], float)
        columns, ends = np.concatenate(self._used), np.cumsum([0, *map(len, self._used)])
        self._uses = sparse.csr_array((np.ones(len(columns)), columns, ends))

    def added(self, chosen: Sequence[int]) -> np.ndarray:
        """The cycles that each feature would add to those `chosen`."""
        unpaid = self._cycles.copy()
        if chosen:
            unpaid[np.concatenate([self._used[column] for column in chosen])] = 0
        return self._uses @ unpaid

    def running_total(self, columns: Sequence[int]) -> np.ndarray:
        """The cycles of the first of these features, of the first two, and so on."""
        unpaid, added = self._cycles.copy(), []
        for column in columns:
            added.append(unpaid[self._used[column]].sum())
            unpaid[self._used[column]] = 0
        return np.cumsum(added)


feature_cycles = lru_cache(8)(FeatureCycles)
