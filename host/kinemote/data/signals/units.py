"""Settling units and gravity, for all the files with the same columns together.

What physics leaves open becomes a stream's `doubt`, which names the option that settles it.
"""

from collections import Counter, defaultdict

import numpy as np

from kinemote.data.formats.layouts import KINEMOTE
from kinemote.data.options import ReadOptions
from kinemote.data.problems import Counted, some
from kinemote.data.signals.gravity import (
    COUNTS_PER_G,
    GravityStatistics,
    measure_gravity,
    nearest_scale,
    sample_blocks,
)
from kinemote.data.signals.logs import Log, Stream
from kinemote.data.text.headings import RADIAN, STANDARD_GRAVITY

_ODD_SHARE = 0.1  # Up to this share of the takes may look unlike the rest, and changes nothing.
_FAR = 4  # No wearer's motion makes gravity seem this many times larger or smaller.
_SHORTEST_EVIDENCE = 150  # In fewer samples, a throw or a swing can hide gravity.
_OWN_EVIDENCE, _WEIGHTLESS_G = 3000, 0.5  # So many samples, or so small a median size.
_OFFSET_BALANCE = 0.5  # An offset makes the three axes' means at least this alike.
_FASTEST_RAD_S = 36.0  # 2000 deg/s, the full scale of nearly every gyroscope, is 34.9 rad/s.
_FASTEST_DEG_S = 4200.0
_HARDEST_G = 40.0  # The widest range of a wearable's IMU is 32 g.
_MOST_IMPOSSIBLE = 0.25
_SHAKEN_G, _BARELY_TURNING = 0.15, 12.0  # A limb that moves this hard turns faster, in deg/s.
_PEAK_QUANTILE = 0.99
_WHOLE = 0.002  # How near a difference is to a whole number of counts, after float32.
_UNIT_NAMES = {
    "accel": {1.0: "g", STANDARD_GRAVITY: "m/s2", 1000.0: "mg"},
    "gyro": {1.0: "deg/s", RADIAN: "rad/s"},
}
_ACCEL_CHOICES = "(g, mg, m/s2 or the counts per g)"

Family = dict[Log, Stream]


def settle_units(logs: list[Log], options: ReadOptions) -> None:
    """Set the scale of every stream that allows it, and sort `accel` from `linear`."""
    families: dict[tuple[str, tuple[str, ...], float | None], Family] = defaultdict(dict)
    for log in logs:
        _apply_options(log, options)
        _use_gravity_stream(log)
        for sensor, stream in log.streams.items():
            families[sensor, stream.columns, stream.scale][log] = stream
    for (sensor, *_), family in families.items():
        if sensor in ("accel", "linear"):
            _settle_accel(sensor, family, options)
    for (sensor, *_), family in families.items():
        log, stream = next(iter(family.items()))
        is_believed = stream.basis in ("--gyro-unit", "the layout") or log.layout is KINEMOTE
        if sensor == "gyro" and not (is_believed and stream.scale):
            _settle_gyro(family, options)
    for log in logs:
        _drop_impossible_rows(log)


def describe_unit(sensor: str, stream: Stream) -> str | None:
    if stream.scale is None:
        return None
    kind, unit = ("gyro", "deg/s") if sensor == "gyro" else ("accel", "g")
    name = _UNIT_NAMES[kind].get(stream.scale, f"{stream.scale:g} per {unit}")
    return f"{name} (from {stream.basis})"


def _accel_option(level: float) -> str:
    scale = nearest_scale(level) or level
    return "--accel-unit " + _UNIT_NAMES["accel"].get(scale, f"{scale:.5g}")


def _apply_options(log: Log, options: ReadOptions) -> None:
    for sensor, stream in log.streams.items():
        given, name = options.accel_scale, "--accel-unit"
        if sensor == "gyro":
            given, name = options.gyro_scale, "--gyro-unit"
        elif sensor == "gravity":
            continue
        elif options.accel_offset:
            stream.values -= np.float32(options.accel_offset)
        if given is not None:
            if stream.scale and not np.isclose(given, stream.scale):
                log.notes.append(f"{name} replaces {describe_unit(sensor, stream)}")
            stream.scale, stream.basis = given, name


def _use_gravity_stream(log: Log) -> None:
    """A gravity vector gives its own unit, and as a rule that of the acceleration beside it."""
    if (gravity := log.streams.get("gravity")) is None:
        return
    if (scale := nearest_scale(measure_gravity(gravity).median)) is None:
        del log.streams["gravity"]
        return
    gravity.scale, gravity.basis = scale, "gravity"
    # Apple's headphones write acceleration in g beside gravity in m/s2.
    for sensor in ("accel", "linear") if scale == 1 or not log.layout.apple_signs else ():
        if (stream := log.streams.get(sensor)) and stream.scale is None:
            stream.scale, stream.basis = scale, "gravity"
    if (accel := log.streams.get("accel")) and accel.scale:
        along = np.einsum("ij,ij->i", accel.values, gravity.values, dtype=np.float64)
        along = along[np.isfinite(along)] / (accel.scale * scale)
        if len(along) and round(along.mean()) == 0:
            log.streams.setdefault("linear", log.streams.pop("accel"))


def _settle_accel(sensor: str, family: Family, options: ReadOptions) -> None:
    measured = {log: measure_gravity(stream) for log, stream in family.items()}
    first = next(iter(family.values()))
    has_gravity = options.gravity != "removed"
    if sensor == "linear" and options.gravity is None:
        # ROS and others say "linear" for an accelerometer that does feel gravity.
        scale = first.scale or STANDARD_GRAVITY
        felt = [m.shows(scale) and m.scale_in_motion() == scale for m in measured.values()]
        has_gravity = _most(felt) and not any(
            log.streams.keys() & {"accel", "gravity"} for log in family
        )
        for log in family if has_gravity else ():
            log.streams["accel"] = log.streams.pop("linear")
    if first.scale is None:
        _find_accel_unit(family, measured, has_gravity, options)
    elif has_gravity and options.accel_scale is None:
        _check_accel_unit(family, measured, first.scale)
    if sensor == "accel" and options.gravity is None:
        _find_removed_gravity(family, measured)


def _most(verdicts: list[bool]) -> bool:
    return 2 * sum(verdicts) > len(verdicts)


def _find_accel_unit(
    family: Family, measured: dict[Log, GravityStatistics], has_gravity: bool, options: ReadOptions
) -> None:
    """The size of gravity gives the unit. One take at rest settles it for those in motion."""
    level = float(np.median([m.at_rest or m.median for m in measured.values()]))
    rested = [m.scale_at_rest() for m in measured.values()]
    moving = [m.scale_in_motion() for m in measured.values()]
    sure = [s for s, m in zip(moving, measured.values(), strict=True) if m.is_steady]
    sure = moving if _most([scale is not None for scale in moving]) else sure
    votes = Counter(filter(None, rested)) or Counter(filter(None, sure))
    common = votes.most_common(1)[0][0] if votes else next(iter(family)).layout.usual_counts
    doubt = f"gravity does not settle it. If the sensor mostly rests, give {_accel_option(level)}"
    lacking = options.gravity is None and _most([m.lacks(None) for m in measured.values()])
    if lacking or not has_gravity:
        common, doubt = None, "gravity has been removed from it. Give it, as in --accel-unit m/s2"
    elif common not in (1.0, STANDARD_GRAVITY) and (offset := _offset_option(family, measured)):
        common, doubt = (None, offset) if options.accel_offset is None else (common, doubt)
    far = [bool(common and s and not 1 / _FAR < s / common < _FAR) for s in moving]
    is_mixed = sum(far) > _ODD_SHARE * len(far)
    for stream, at_rest, in_motion, is_far in zip(
        family.values(), rested, moving, far, strict=True
    ):
        if common is None:
            stream.doubt = f"the acceleration's unit is not stated, and {doubt} {_ACCEL_CHOICES}"
        else:
            stream.scale = at_rest or (in_motion if is_far and is_mixed else common)
            stream.basis = "gravity" if votes else "the layout"


def _offset_option(family: Family, measured: dict[Log, GravityStatistics]) -> str | None:
    """An analogue sensor reads mid-scale at 0 g, so all its readings are positive and alike."""
    means = np.array([m.axes for m in measured.values()])
    centre = means.mean(axis=0)
    if centre.min() <= _OFFSET_BALANCE * centre.max():
        return None
    if any(np.nanmin(stream.values) < 0 for stream in family.values()):
        return None
    offset = float(np.median(means))
    mid_scale = 2.0 ** round(np.log2(offset))
    offset = mid_scale if np.isclose(offset, mid_scale, rtol=_ODD_SHARE) else offset
    level = float(np.median(np.linalg.norm(means - offset, axis=1))) or 1.0
    return (
        "its readings are all positive, as if they had an offset. Take both from the sensor's "
        f"datasheet; the files suggest --accel-offset {offset:.5g} --accel-unit {level:.4g} or, "
        "if it only lay tilted, --accel-offset 0"
    )


def _check_accel_unit(family: Family, measured: dict[Log, GravityStatistics], scale: float) -> None:
    """A header is doubted if gravity is plainly there in most files, at another unit's size."""
    wrong = {
        log: m.median
        for log, m in measured.items()
        if m.mean > _FAR * scale
        or ((m.scale_at_rest() or m.is_steady) and _is_smaller_unit(m, scale))
    }
    for log in wrong:
        stream = family[log]
        fact = f"the unit is given as {describe_unit('accel', stream)}, but gravity is not 1 g"
        if len(wrong) > _ODD_SHARE * len(family):
            remedy = _accel_option(float(np.median(list(wrong.values()))))
            stream.scale, stream.doubt = None, f"{fact}. Give the true unit, as in {remedy}"
        else:
            log.notes.append(f"{fact}, unlike in the other files")


def _is_smaller_unit(measured: GravityStatistics, scale: float) -> bool:
    return _FAR * (measured.scale_in_motion() or scale) < scale


def _find_removed_gravity(family: Family, measured: dict[Log, GravityStatistics]) -> None:
    """Move to `linear` what plainly lacks gravity, unless that is only a few odd takes.

    Kinemote's own format promises gravity, so it takes more evidence than any swing or jump gives.
    """
    is_own = next(iter(family)).layout is KINEMOTE
    lacking = [log for log, stream in family.items() if measured[log].lacks(stream.scale)]
    plain = [log for log in lacking if family[log].scale and len(log.lines) >= _SHORTEST_EVIDENCE]
    if is_own:
        plain = [log for log in plain if measured[log].median < _WEIGHTLESS_G]
    is_enough = not is_own or sum(len(log.lines) for log in lacking) >= _OWN_EVIDENCE
    if is_enough and len(lacking) >= (1 - _ODD_SHARE) * len(family):
        plain = list(family)
    for log in plain if len(plain) > _ODD_SHARE * len(family) else []:
        log.streams.setdefault("linear", log.streams.pop("accel"))


def _settle_gyro(family: Family, options: ReadOptions) -> None:
    """Values that no gyroscope reaches in rad/s are deg/s, unless they step in whole counts."""
    samples = [sample_blocks(stream).reshape(-1, 3) for stream in family.values()]
    peaks = [
        float(np.quantile(abs(values).max(axis=1), _PEAK_QUANTILE, method="lower"))
        for values in samples
    ]
    slow = [
        float(abs(values).max()) < _BARELY_TURNING and _is_shaken(log)
        for values, log in zip(samples, family, strict=True)
    ]
    log, stream = next(iter(family.items()))
    fastest, is_slow = max(peaks), sum(slow) > _ODD_SHARE * len(slow)
    likely, cause = "rad/s", "is not stated, and its values do not settle it"
    scale: float | None
    if not fastest:
        scale = stream.scale or 1.0
    elif stream.scale:
        too_slow = stream.scale == 1 and _most(slow) and fastest < _BARELY_TURNING
        too_fast = stream.scale == RADIAN and _most([p * RADIAN > 1 for p in peaks])
        scale = None if too_slow or too_fast else stream.scale
        likely = "deg/s" if too_fast else likely
        cause = f"is given as {describe_unit('gyro', stream)}, which its values do not bear out"
    else:
        steps = (np.diff(values, axis=0) for values in samples)
        in_counts = all(np.allclose(step, step.round(), rtol=0, atol=_WHOLE) for step in steps)
        in_counts |= "accel" in log.streams and log.streams["accel"].scale in COUNTS_PER_G
        in_counts |= fastest > _FASTEST_DEG_S
        scale = None if in_counts or is_slow or fastest < _FASTEST_RAD_S else 1.0
        likely = "16.4" if in_counts else "deg/s" if fastest > _FASTEST_RAD_S else likely
    for stream in family.values():
        stream.scale, stream.basis = scale, stream.basis or "its size"
        if scale is None:
            stream.doubt = (
                f"the gyroscope's unit {cause}. Give it, as in --gyro-unit {likely} (deg/s, rad/s "
                f"or the counts per deg/s), or do without: {options.columns_with(gyro='none')}"
            )


def _is_shaken(log: Log) -> bool:
    stream = log.streams.get("accel") or log.streams.get("linear")
    if stream is None or stream.scale is None:
        return False
    return bool(np.linalg.norm(sample_blocks(stream).std(axis=(0, 1))) > _SHAKEN_G * stream.scale)


def _drop_impossible_rows(log: Log) -> None:
    """Blank the rows that no wearable sensor can give, as when a decimal point is lost."""
    rows = np.zeros(len(log.lines), bool)
    for sensor, stream in log.streams.items():
        limit, unit = (_FASTEST_DEG_S, "deg/s") if sensor == "gyro" else (_HARDEST_G, "g")
        sizes = np.abs(stream.values)
        if stream.scale and np.fmax.reduce(sizes, axis=None) > limit * stream.scale:
            beyond = (sizes > limit * stream.scale).any(axis=1)
            if beyond.sum() > _MOST_IMPOSSIBLE * stream.present().sum():
                stream.doubt = (
                    f"in {describe_unit(sensor, stream)} many samples pass {limit:g} {unit}, which "
                    "no wearable sensor does. Correct the unit"
                )
                stream.scale = None
            else:
                rows |= beyond
    if len(found := np.flatnonzero(rows)):
        for stream in log.streams.values():
            stream.values[found] = np.nan
        lines = some([log.lines[row] for row in found[:3]], total=len(found))
        text = f"left out {{}} as impossible, beyond {_HARDEST_G:g} g or {_FASTEST_DEG_S:g} deg/s"
        log.notes.append(Counted(text, len(found), example=f"line {lines}"))
