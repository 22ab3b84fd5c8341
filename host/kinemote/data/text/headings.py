"""What a column's name says: its role, its axis and its unit."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

lazy from kinemote.data.text.cells import MISSING

STANDARD_GRAVITY = 9.80665
RADIAN = math.pi / 180
SENSOR_WORDS = re.compile(
    r"(?<![a-z])(?:(?:total|linear|lin|user|raw)[ _-]?)?"
    r"(?:acc?[eé]l[eé]r[oóô]m[eè]t(?:er|re|ro)|acc(?:el(?:eration)?)?|beschleunigung(?:ssensor)?"
    r"|gyro?|g[iy]ros[ck][oó]p(?:e|io)?|gravity|mag(?:netometer|netic|net)?"
    r"|orientation|compass|euler|quaternion)"
    r"(?:[ _-]?(?:uncalibrated|with(?:out)? g|rotation rate))?(?![a-z])",
    re.IGNORECASE,
)
"""The words for a sensor in the name of a file."""
WORN_DEVICE = re.compile("(?:Watch(?:Acc|Gyro|Grav|Total|Magn)[A-Za-z]*|WristMotion|Headphone)$")
"""How Sensor Logger ends the names of files from a watch or headphones."""
_LONGEST = 200


def _spellings(units: dict[str, float]) -> dict[str, float]:
    return {word: size for words, size in units.items() for word in words.split()}


ACCEL_UNITS = _spellings(
    {
        "g gs gforce": 1.0,
        "mg millig": 1000.0,
        "ms2 mss mps2 msec2 mpss": STANDARD_GRAVITY,
        "cms2": 100 * STANDARD_GRAVITY,
        "fts2": STANDARD_GRAVITY / 0.3048,
    }
)
"""A file's numbers per g."""
GYRO_UNITS = _spellings(
    {
        "dps degs degsec degps degreess degreessec degreessecond degreespersecond degpers": 1.0,
        "rads radsec radps radianss radianssec radianssecond radianspersecond rads1": RADIAN,
        "mdps": 1000.0,
        "rpm": 1 / 6,
    }
)
"""A file's numbers per degree per second."""
TIME_UNITS = _spellings(
    {
        "min minutes": 1 / 60,
        "s sec secs second seconds": 1.0,
        "ms msec millis millisecond milliseconds": 1e3,
        "us usec micros microsecond microseconds": 1e6,
        "ns nsec nanos nanosecond nanoseconds": 1e9,
    }
)
"""A file's numbers per second."""
_OTHER_UNITS = {"ut", "gauss", "deg", "rad", "m", "mm", "cm", "hpa", "degc", "px"}

_STATISTICS = "mean|avg|std|var|min|max|rms|median|energy|skew|kurt|peak|corr|fft|entropy|iqr|mad$"
_SENSORS = {
    "other": _STATISTICS
    + "|jerk|mag|compass|orient|euler|quat|angle|vector|bias|drift|offset|accurac|angularacc",
    "gyro": r"gyr|giro|angular|angvel|angrate|rot(ation)?rate|omega"
    r"|^(g|gy|w|rot|rotation)\d*(raw)?$",
    "linear": "(lin|linear|user|body|free|dynamic)acc|acc.*(linear|withoutg|nograv)|^(la|lin)$",
    "accel": r"acc|acel|beschl|gforce|^(raw)?(a|ac|gf)\d*(raw)?$",
    "gravity": "grav",
    "bare": "^(raw|values?|data|sensor)?$",
}
_SPAN = "(?:t|time|label|activity|action|gesture|event|segment|span|set|annotation)?"
_MOMENT = "(?:time|timestamp|sample|index|idx|row)?"
_ROLES = {
    "label": "(activity|class|gesture|label|exercise|action|target)(s|name|label|id|type|code)?"
    "|category|gt|groundtruth|annotation|act|motion|movement|posture"
    "|etiqueta|clase|actividad|classe|activit[eé]|klasse|aktivit[aä]t"
    "|[eé]tiquette|atividade|r[oó]tulo|attivit[aà]|etichetta|t[aä]tigkeit|activiteit",
    "subject": "(subject|subj|user|participant|person|wearer|volunteer)(id|name|no|number|index)?",
    "take": "(take|trial|session|recording|series|sequence|segment|experiment)(id|no|number)?"
    "|device(id|name)?|(sensor|imu|node|tag)id|(device|mac|ble)?address|mac",
    "count": "counts?|reps|repetitions|steps",
    "kind": "sensor(type|name)?|type",
    "file": "(file|filename|filepath|path|source)",
    "start": f"{_SPAN}(start|begin|from|onset){_MOMENT}",
    "stop": f"{_SPAN}(end|stop|to|until|finish|offset){_MOMENT}",
    "duration": "duration|length",
    "id": r"(unique|row|sample|window|record|instance)?(id|index|idx)|unnamed\d*|rn",
    "time": "(sensor|device|imu|host|rx|local|unix)?(t|ts|clock)|epoch?|date|ticks?"
    "|zeit|tiempo|temps|tempo|tijd|czas|время|时间|時間|.*(time|elapsed|stamp).*",
}


class Heading(NamedTuple):
    """`role` is a key of `_SENSORS` or `_ROLES`. Columns of one sensor share their `stem`."""

    role: str | None
    stem: str
    unit: str = ""
    axis: int | None = None


def squash(text: str) -> str:
    """Keep letters and digits, in lower case: `m/s²` and `M/S^2` are both `ms2`."""
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).casefold()
    return re.sub(r"[\W_]", "", text.replace("°", "deg").replace("μ", "u"))


def is_unit(text: str) -> bool:
    unit = squash(text)
    return any(unit in units for units in (ACCEL_UNITS, GYRO_UNITS, TIME_UNITS, _OTHER_UNITS))


def name_statistics(headings: list[Heading]) -> bool:
    """Whether several columns are named as statistics of a window, such as `mean_x` or `rms`."""
    stems = [heading.stem for heading in headings if heading.role in (None, "other")]
    return sum(bool(re.search(_STATISTICS, stem)) for stem in stems) > 1


def spaced_stem(stem: str) -> str:
    """Part a sensor from the name before it, as in `walkGyro`."""
    if SENSOR_WORDS.fullmatch(stem):
        return stem
    return re.sub(r"(?<=[a-z]{3})(?=A(?i:cc)|G(?i:yr|rav))", " ", stem)


def sensor_named(text: str) -> str | None:
    """Return the sensor that a few words such as `Linear Acceleration` name."""
    stem = squash(text)
    return next((sensor for sensor, pattern in _SENSORS.items() if re.search(pattern, stem)), None)


@lru_cache(maxsize=4096)
def parse_heading(name: str) -> Heading:
    words, unit = _words_and_unit(name[:_LONGEST])
    stem = "".join(words)
    if not unit and stem in TIME_UNITS and stem not in ("s", "min"):
        return Heading("time", stem, stem)
    for role, pattern in _ROLES.items():
        if re.fullmatch(pattern, stem):
            spelt = re.search("(milli|micro|nano)(s|seconds?)|seconds|(?<=time|tamp)[mun]s$", stem)
            return Heading(role, stem, unit or (spelt[0] if spelt else ""))
    for axis, rest in _axis_readings([word for word in words if word != "axis"]):
        sensor = sensor_named(rest)
        if sensor in (None, "bare") and unit in _OTHER_UNITS:
            sensor = "other"
        elif sensor != "other" and unit in GYRO_UNITS:
            sensor = "gyro"
        elif unit in ACCEL_UNITS and sensor in (None, "gyro") and "gyr" not in rest:
            sensor = "accel"
        if sensor:
            return Heading(sensor, rest, unit, "xyz".index(axis))
    return Heading(None, stem, unit)


def _words_and_unit(name: str) -> tuple[list[str], str]:
    bracket = re.fullmatch(r"(.+?)[(\[]([^()\[\]]*)[)\]]\s*", name)
    if bracket and squash(bracket[2]) in ("x", "y", "z"):
        bracket = None
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bracket[1] if bracket else name)
    words = [word for part in re.split(r"[\s_./:()\[\]-]+", spaced) if (word := squash(part))]
    # A row of units may say that a column has none.
    stated = squash(bracket[2]) if bracket and not MISSING.fullmatch(bracket[2].strip()) else ""
    if words[1:] and words[-1] == stated:
        return words[:-1], stated
    # In `x_g (raw)` the last word is the sensor, and not a unit.
    if is_unit(stated) or (stated and words and sensor_named(words[-1])):
        return words, stated
    for count in (3, 2, 1):
        if len(words) > count and is_unit(unit := "".join(words[-count:])) and unit != "min":
            return words[:-count], stated or unit
    return words, stated


def _axis_readings(words: list[str]) -> list[tuple[str, str]]:
    """Return the ways to take a name as an axis and the rest, the likeliest first."""
    readings = []
    for pattern in (
        r"(?P<axis>[xyz])(axis|\d*)",
        r"(.+?)(?P<axis>[xyz])(axis|\d*)",
        r"(?P<axis>[xyz]).+",
    ):
        for index, word in enumerate(words):
            if match := re.fullmatch(pattern, word):
                rest = (word[: match.start("axis")] + word[match.end("axis") :]).replace("axis", "")
                readings.append(
                    (match["axis"], "".join([*words[:index], rest, *words[index + 1 :]]))
                )
    return readings
