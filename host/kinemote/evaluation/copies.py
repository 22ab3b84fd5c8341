"""Counting once what is in the data twice, so that no copy can straddle a split."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from kinemote.data.dataset import Dataset, FeatureTable
from kinemote.data.problems import counted, some
from kinemote.data.recording import Recording, Span
from kinemote.evaluation.landmarks import LandmarkIndex, find_landmarks, resolution, tolerance
lazy from kinemote.evaluation.copied_rows import copied_rows

_STRIDE = 32
_MOST_ALIGNMENTS = 64  # Tried for one recording, the best attested first.
_TWIN_NEIGHBOURS, _TWIN_MEANS_G = 4, 0.05
_SHORTEST_COPY = 24
_GLITCH = 4  # This many samples in a row may differ, as where one file has a hole filled in.
_SHORTEST_REST_S = 1.0  # What is left of a recording beside its copied part must be this long.

Alignment = tuple[int, int]
"""The number of another recording, and the row of it at which this one would start."""


def without_copies[AnyData: Dataset | FeatureTable](
    data: AnyData, test: NDArray[np.bool_] | None = None
) -> AnyData:
    """Return the data with each copy left out, and a note if there were any.

    Copies are found by content, under any name, wearer or label, also if cropped or rounded. The
    one that is kept is test data if any is, so that none of it is trained on; then one with labels;
    then the longest. `test` marks the test data, by default what the layout sets aside. Of a
    recording that is partly a copy, the rest stays. Give recordings as read, not resampled.
    """
    test = data.set_aside if test is None else test
    if isinstance(data, Dataset):
        return cast(AnyData, _without_copied_motion(data, test))
    return cast(AnyData, _without_copied_rows(data, test))


def _without_copied_rows(table: FeatureTable, test: NDArray[np.bool_]) -> FeatureTable:
    originals = copied_rows(table.values, preferred=test)
    is_copy = originals != np.arange(len(originals))
    if not is_copy.any():
        return table
    note = f"Left out {counted(int(is_copy.sum()), 'row')} as copies of other rows."
    if table.labels is not None and (differ := np.sum(table.labels != table.labels[originals])):
        note += f" {differ:,} had another label than the row that was kept: check the labels."
    return replace(table.subset(~is_copy), notes=[*table.notes, note])


def _without_copied_motion(data: Dataset, test: NDArray[np.bool_]) -> Dataset:
    steps = [resolution(recording) for recording in data.recordings]

    def precedence(number: int) -> tuple[float, ...]:
        recording = data.recordings[number]
        size = -len(recording.signal), -recording.channels
        return not test[number], not recording.spans, *size, steps[number], len(recording.source)

    order = sorted(range(len(data.recordings)), key=precedence)
    ranked = [data.recordings[number] for number in order]
    rests = {number: [recording] for number, recording in enumerate(data.recordings)}
    pairs = []
    for rank, alignments in _alignments(ranked).items():
        recording = ranked[rank]
        copied = np.zeros(len(recording.signal), bool)
        originals = []
        for (other, start), _ in alignments.most_common(_MOST_ALIGNMENTS):
            allowed = tolerance(steps[order[rank]], steps[order[other]])
            shared = _shared_rows(recording, ranked[other], start, allowed)
            originals += [ranked[other]] if shared.any() else []
            copied |= shared
            if copied.all():
                break
        if originals:
            pairs.append((recording, originals[0]))
            rests[order[rank]] = list(_rest(recording, copied))
    if not pairs:
        return data
    return Dataset([r for rest in rests.values() for r in rest], [*data.notes, _note(pairs)])


def _alignments(ranked: list[Recording]) -> dict[int, Counter[Alignment]]:
    """Count, for each recording, the landmarks that line it up with those ranked before it."""
    if len(ranked) < 2:
        return {}
    rows, landmarks = zip(*(find_landmarks(r, _STRIDE) for r in ranked), strict=True)
    owners = np.repeat(np.arange(len(ranked)), [len(own) for own in rows])
    places, index = np.concatenate(rows), LandmarkIndex(np.concatenate(landmarks))
    found: dict[int, Counter[Alignment]] = defaultdict(Counter)
    for rank, recording in enumerate(ranked):
        at, numbers = index.search(recording)
        foreign = owners[numbers] != rank
        others, starts = owners[numbers][foreign], (places[numbers] - at)[foreign]
        for other, start in zip(others.tolist(), starts.tolist(), strict=True):
            if other < rank:
                found[rank][other, start] += 1
            else:
                found[other][rank, -start] += 1
    for earlier, later in _rounded_twins(ranked):
        found[later][earlier, 0] += 1
    return found


def _rounded_twins(ranked: list[Recording]) -> Iterator[list[int]]:
    """Yield pairs of which one is the other rounded: that can wipe out a still take's landmarks."""
    keys = {
        rank: (len(recording.signal), *recording.signal[:, :3].mean(axis=0, dtype=np.float64))
        for rank, recording in enumerate(ranked)
        if len(recording.signal) >= _SHORTEST_COPY
    }
    order = sorted(keys, key=keys.__getitem__)
    for apart in range(1, _TWIN_NEIGHBOURS + 1):
        for pair in zip(order, order[apart:], strict=False):
            if np.allclose(keys[pair[0]], keys[pair[1]], rtol=0, atol=_TWIN_MEANS_G):
                first, second = (ranked[rank] for rank in pair)
                allowed = tolerance(resolution(first), resolution(second), slack=0)
                if np.abs(first.signal[:, :3] - second.signal[:, :3]).max() <= allowed:
                    yield sorted(pair)


def _shared_rows(copy: Recording, original: Recording, start: int, allowed: float) -> np.ndarray:
    """Mark the rows of `copy` that repeat those of `original` from its row `start` on."""
    first, stop = max(0, -start), min(len(copy.signal), len(original.signal) - start)
    own, other = copy.signal[first:stop, :3], original.signal[first + start : stop + start, :3]
    same = np.abs(own - other).max(axis=1) <= allowed
    moves = np.abs(np.diff(own, axis=0, prepend=own[:1])).max(axis=1) > 0
    moves &= np.abs(np.diff(other, axis=0, prepend=other[:1])).max(axis=1) > 0
    shared = np.zeros(len(copy.signal), bool)
    for low, high in _runs(same):
        # Two sensors that lie still may well agree, so a run must change often to count.
        if high - low >= _SHORTEST_COPY and moves[low:high].sum() >= _SHORTEST_COPY // 2:
            shared[first + low : first + high] = True
    for low, high in _runs(~shared) if shared.any() else []:
        shared[low:high] = high - low <= _GLITCH
    return shared


def _runs(marked: np.ndarray) -> list[list[int]]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())


def _rest(recording: Recording, copied: np.ndarray) -> Iterator[Recording]:
    """Yield the stretches that are no copies, with their spans and the sets that lie in them."""
    for first, stop in _runs(~copied):
        start_s, end_s = (recording.start_s + row / recording.rate_hz for row in (first, stop))
        cut = [Span(n, max(a, first) - first, min(b, stop) - first) for n, a, b in recording.spans]
        sets = [c for c in recording.true_counts if start_s <= c.start_s and c.end_s <= end_s]
        if end_s - start_s >= _SHORTEST_REST_S:
            yield replace(
                recording,
                signal=recording.signal[first:stop],
                spans=tuple(span for span in cut if span.stop > span.start),
                start_s=start_s,
                true_counts=tuple(sets),
            )


def _note(pairs: list[tuple[Recording, Recording]]) -> str:
    def labels(recording: Recording) -> set[str]:
        return {span.label for span in recording.spans}

    examples = [f"{copy.source} repeats {original.source}" for copy, original in pairs]
    note = (
        f"The motion in {counted(len(pairs), 'recording')} is wholly or partly a copy, and counts "
        f"once ({some(list(dict.fromkeys(examples)), 2)})."
    )
    if wearers := sum(copy.subject != original.subject for copy, original in pairs):
        note += f" Under another wearer: {wearers:,}."
    if differ := sum(not labels(copy) <= labels(original) for copy, original in pairs):
        note += f" Under another label: {differ:,}; check which is right."
    return note
