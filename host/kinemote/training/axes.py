"""Whether the gyroscope is worth its current, which is most of what a sleeping board draws."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from kinemote.training.options import TrainOptions
from kinemote.training.search.fitting import Design
from kinemote.training.training_set import RecordingSet, TrainingSet
from kinemote.training.validation import FEW_WEARERS, Fold, Source, Validation

TOLERANCE = 0.002
"""The accelerometer alone is as good if it loses no more accuracy than this."""

LEADING_FEATURES = 10
"""Where a tie may be luck, selection too must pass the gyroscope over for this many features."""


class AxesComparison(NamedTuple):
    """The chosen recipe's cross-validated accuracy with the gyroscope and without."""

    six_axes: float
    three_axes: float
    gyro_dropped: bool


def compare_axes(
    validation: Validation, settled: Design, options: TrainOptions
) -> AxesComparison | None:
    """None if there is no gyroscope to do without."""
    data = validation.searched.data
    if not isinstance(data, RecordingSet) or data.spec.channels == 3:
        return None
    alone = validation.searched.examples.for_bank(_accelerometer_set(data).bank)
    if (options.features or 0) > len(alone.bank.features):
        return None
    six, three = settled.compare(alone)
    # Accuracy per window says little of false alarms or of counts.
    judged = options.count is None and not data.expectations().get("events")
    dropped = judged and not options.keep_gyro and three >= six - TOLERANCE
    # Among few wearers a tie is often luck, and within one sitting even a perfect score is.
    is_sure = three >= 1 - TOLERANCE and validation.split.kind == "wearers"
    if dropped and len(set(data.data.wearers)) < FEW_WEARERS and not is_sure:
        leading = settled.leading(validation.searched.examples, LEADING_FEATURES)
        dropped = all(feature.name in alone.bank.columns for feature in leading)
    return AxesComparison(six, three, dropped)


def without_gyro(validation: Validation) -> Validation:
    """The same folds, with only the accelerometer's features."""
    bank = _accelerometer_set(validation.final.data).bank
    pool = cache(lambda examples: examples.for_bank(bank))

    @cache
    def converted(source: Source) -> Source:
        narrowed = pool(source.pool)
        return Source(_accelerometer_set(source.data), lambda: narrowed, source.rows)

    folds = [
        Fold(converted(training), _accelerometer_set(test)) for training, test in validation.folds
    ]
    searched, final = converted(validation.searched), converted(validation.final)
    return replace(validation, searched=searched, folds=folds, final=final)


def _accelerometer_set(data: TrainingSet[Any]) -> RecordingSet:
    assert isinstance(data, RecordingSet)
    return replace(data, spec=replace(data.spec, channels=3))
