"""Operations that tell a stuck or saturated sensor from one that is only still, or clips."""

import numpy as np

from kinemote_codegen.op import Ints, Job, Op, Value, operation, require
from kinemote_codegen.ops.signals import Samples

_RAIL = 32000  # Converted to the model's units, some chips' full scale falls 2% short.
_RESTING_STEPS = 4  # A sensor with any noise does not repeat itself this often on every axis.
_FINE_STEPS = 16  # the steps at the window's start in which a fine change is looked for
_FINE_G = 1 / 256  # Sensors of 8 bits have steps of 1/64 g or more.
_PATIENCE_S = 10


@operation
class Symptom(Op):
    """What one window says of the sensor. The highest of these that applies:

    SATURATED  Some channel is at an end of its range throughout.
    DEAD       Every channel is constant, and the largest acceleration is not from `low` to `high`
               counts in size, as gravity's would be.
    RESTING    It starts with a run of equal steps, and then changes.
    FINE       Early on, acceleration along x changes by less than `fine` counts.
    COARSE     It changes otherwise.
    CONSTANT   Every channel is constant.
    """

    samples: Value
    fine: int
    low: int
    high: int

    CONSTANT, COARSE, FINE, RESTING, DEAD, SATURATED = range(6)

    template = """
        {% set channels, steps = op.layout.channels, op.layout.length %}
        {% set step = 2 * channels %}
        {% set next_value, next_step = "p = ptr32(int(p) + 2)", "p = ptr32(int(p) + %d)" % step %}
        # Find the first value that differs from the one a step later.
        p = ptr32(samples)
        high = int(p) + {{ step * (steps - 1) }}
        while high - int(p) and not ptr16(p)[0] + 0 - ptr16(p)[{{ channels }}]:
            {{ next_value }}
        v = int(p)
        p = ptr32(samples)
        top = 0
        if not high - v:
            stop = int(p) + 6
            while stop - int(p):
                v = {{ signed16("ptr16(p)[0]") }}
                v = ((v >> 31) | 1) * v
                {{ at_least("top") | indent(8) }}
                top = v
                {{ next_value }}
            v = ((v - {{ field(1) }}) | ({{ field(2) }} - v)) >> 31 & {{ op.DEAD }}
        elif (v - int(p) - {{ step * (op.resting_steps - 1) }}) >> 31:
            stop = int(p) + {{ step * (op.fine_steps - 1) }}
            while stop - int(p):
                v = {{ signed16("ptr16(p)[0]") }}
                v = {{ signed16("ptr16(p)[%d]" % channels) }} - v
                v = ((v >> 31) | 1) * v
                # The sign is set by a change that is neither zero nor coarse.
                top = ((v - {{ field(0) }}) & (0 - v)) | top
                {{ next_step }}
            v = (top >> 31 & {{ op.FINE - op.COARSE }}) + {{ op.COARSE }}
        else:
            v = {{ op.RESTING }}
        out[0] = v
        # v goes through the channels, and p follows each while it is at an end of its range.
        v = int(samples)
        while int(samples) - v + {{ step }}:
            p = ptr32(v)
            while not (ptr16(p)[0] - {{ op.rail }} | {{ 65536 - op.rail }} - ptr16(p)[0]) >> 31:
                if not (int(p) - high) >> 31:
                    out[0] = {{ op.SATURATED }}
                    break
                {{ next_step }}
            v += 2
        """

    rail = _RAIL
    resting_steps = _RESTING_STEPS

    @property
    def layout(self) -> Samples:
        return Samples.behind(self.samples)

    @property
    def fine_steps(self) -> int:
        return min(_FINE_STEPS, self.layout.length)

    def run(self, samples: Ints) -> Ints:
        steps = samples.reshape(self.layout.length, self.layout.channels, -1)
        changes = np.abs(np.diff(steps[: self.fine_steps, 0], axis=0))
        fine = ((changes > 0) & (changes < self.fine)).any(0)
        symptoms = np.where(fine, self.FINE, self.COARSE).astype(samples.dtype)

        # Few windows are left after each first test, so the rest of the work is small.
        resting = np.flatnonzero((steps[:_RESTING_STEPS] == steps[0]).all((0, 1)))
        symptoms[resting] = self.RESTING
        constant = resting[(steps[..., resting] == steps[0][:, resting]).all((0, 1))]
        largest = np.abs(steps[0, :3][:, constant]).max(0)
        like_gravity = (self.low <= largest) & (largest <= self.high)
        symptoms[constant] = np.where(like_gravity, self.CONSTANT, self.DEAD)
        clipped = np.flatnonzero((np.abs(steps[0]) >= _RAIL).any(0))
        saturated = (np.abs(steps[..., clipped]) >= _RAIL).all(0).any(0)
        symptoms[clipped[saturated]] = self.SATURATED
        return symptoms[None]

    def peaks(self) -> list[int]:
        require(self.layout.channels >= 3, "the first three channels must be acceleration")
        require(self.layout.length >= _RESTING_STEPS, "the window is too short")
        require(
            all(0 <= n < 2**16 for n in (self.fine, self.low, self.high)), "a limit is too large"
        )
        return [self.SATURATED]

    def cycles(self) -> int:
        """For a sound sensor. A faulty one takes up to 45 more for each sample."""
        return 200 + 50 * self.layout.channels + 60 * self.fine_steps

    def jobs(self) -> list[Job]:
        return [[self.all, self.all, self.fine, self.low, self.high]]


@operation
class Health(Op):
    """The sensor's fault (SOUND, STUCK or SATURATED), from each window's `Symptom`.

    A constant reading that gravity could give is judged by what came before it. After fine changes
    it is stuck at once, and with nothing before it, after `patience` windows. It is sound if the
    sensor has only ever changed coarsely, or has rested and moved on, or if `patience` is 0.
    The other two outputs are the highest such symptom so far, and the constant windows counted.
    """

    symptom: Value
    patience: int

    SOUND, STUCK, SATURATED = range(3)

    stateful = True
    template = """
        v = p[0]
        p = out
        if ({{ op.symptoms.RESTING }} - v) >> 31:
            p[0] = v - {{ op.symptoms.DEAD - op.STUCK }}
        else:
            p[0] = {{ op.SOUND }}
            if (p[1] - v) >> 31:
                p[1] = v
            if not v and {{ field(0) }}:
                if p[2] - {{ field(0) }}:
                    p[2] = p[2] + 1
                if not p[1] - {{ op.symptoms.FINE }} or not p[1] | p[2] - {{ field(0) }}:
                    p[0] = {{ op.STUCK }}
        """

    symptoms = Symptom

    @property
    def size(self) -> int:
        return 3

    def run(self, symptom: Ints) -> Ints:
        symptoms = symptom[0]
        history = np.maximum.accumulate(np.where(symptoms <= Symptom.RESTING, symptoms, 0))
        constant = (symptoms == Symptom.CONSTANT) & (self.patience > 0)
        counted = np.minimum(constant.cumsum(), self.patience)
        never_moved = (history == Symptom.CONSTANT) & (counted == self.patience)
        stuck = (symptoms == Symptom.DEAD) | constant & ((history == Symptom.FINE) | never_moved)
        faults = np.where(symptoms == Symptom.SATURATED, self.SATURATED, stuck * self.STUCK)
        return np.stack([faults, history, counted]).astype(symptom.dtype)

    def peaks(self) -> list[int]:
        require(isinstance(self.symptom.op, Symptom), "no symptom to read")
        require(0 <= self.patience < 2**16, "the patience is out of range")
        return [self.SATURATED, Symptom.RESTING, max(self.patience, 1)]

    def cycles(self) -> int:
        return 150

    def jobs(self) -> list[Job]:
        return [[self.all, self.symptom, self.patience]]


def fault(samples: Samples, counts_per_g: float, hop_s: float, *, ever_constant: bool) -> Value:
    """The output that is 0 for a sound sensor, 1 for a stuck one and 2 for a saturated one.

    `counts_per_g` is 0 for acceleration with gravity removed. `ever_constant` says that the
    training data, which are taken to be sound, have a window in which nothing changes.
    """
    # Of gravity's three parts the largest is from 0.58 to 1 g. Cheap sensors are 0.2 g off.
    low, high = (0.35 * counts_per_g, 1.3 * counts_per_g) if counts_per_g else (0, 2**15)
    fine = _FINE_G * counts_per_g or 2**4
    symptom = Symptom(samples.all, round(fine), round(low), round(high))
    return Health(symptom.all, 0 if ever_constant else max(1, round(_PATIENCE_S / hop_s)))[0]
