"""Operations that apply stored tables to a vector."""

import numpy as np

from kinemote_codegen.op import Ints, Job, Op, Value, fits, operation, require, shifted
from kinemote_codegen.ops.scalars import LIMIT, require_scalars, require_table


@operation
class Dense(Op):
    """`weights @ vector + biases`, shifted right and clipped to 2 ** `bits` either way."""

    vector: Value
    weights: Ints
    biases: Ints
    shift: int
    bits: int

    unroll = 8
    template = """
        shift = {{ field(1) }}
        high = 1 << {{ field(2) }}
        low = 0 - high
        q = ptr32({{ table() }})
        end = {{ field(0) }} * 4 + int(q)
        # The table has the biases, then the weights plus 128: viper's byte loads are unsigned.
        weights = ptr8(end)
        while end - int(q):
            v = {{ load("q[0]") }}
            p = first
            {% filter indent(first=true) %}
            {% call(k) sweep([("weights", "ptr8", 1)]) %}
        v = (weights[{{ k }}] - 128) * {{ load("p[%d]" % k) }} + v
            {% endcall %}
            {% endfilter %}
            v >>= shift
            {{ at_least("low") | indent }}
            {{ at_most("high") | indent }}
            p = out
            p[0] = v
            out = ptr32(int(p) + 4)
            q = ptr32(int(q) + 4)
        """

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def count(self) -> int:
        return self.vector.length

    def run(self, vector: Ints) -> Ints:
        # Doubles hold 32-bit sums exactly, and multiply much faster than integers.
        totals = self.weights.astype(float) @ vector.astype(float) + self.biases[:, None]
        return np.clip(totals.astype(vector.dtype) >> self.shift, -(2**self.bits), 2**self.bits)

    def peaks(self) -> list[int]:
        require_table(self.weights, (self.size, self.count), -128, 127)
        require_table(self.biases, (self.size,), -(2**30), 2**30)
        require(0 <= self.bits < 30, "the outputs have at most 29 bits")
        total = 128 * self.count * self.vector.peak + int(np.abs(self.biases).max())
        peak = shifted(total, self.shift)
        fits(peak + 2**self.bits)
        return [min(peak, 2**self.bits)] * self.size

    def cycles(self) -> int:
        return 155 + self.size * (93 + self.sweep_cycles(13, 21))

    def jobs(self) -> list[Job]:
        return [[self.all, self.vector, self.size, self.shift, self.bits]]

    def table(self) -> bytes:
        return self.biases.astype("<i4").tobytes() + (self.weights + 128).astype("u1").tobytes()


@operation
class Lookup(Op):
    """A curve through `points`, 2 ** `shift` apart, at each value of `vector + offset`.

    The first point is at zero, and the curve is flat beyond its ends. `offset` holds one value
    or none.
    """

    vector: Value
    offset: tuple[Value, ...]
    points: Ints
    shift: int

    in_place = True
    template = """
        shift = {{ field(0) }}
        offset = {{ field(2) }} * {{ scalar(field(1)) }}
        high = ({{ field(3) }} << shift) - 1
        start = {{ table() }}
        {% call(k) sweep([("out", "ptr32", 4)]) %}
        v = {{ load("p[0]") }} + offset
        v = ((v >> 31) + 1) * v
        {{ at_most("high") }}
        whole = v >> shift
        part = v - (whole << shift)
        v = (whole << 1) + start
        out[0] = (((ptr16(v)[1] - ptr16(v)[0]) * part) >> shift) + ptr16(v)[0] - 32768
        {% endcall %}
        """

    @property
    def size(self) -> int:
        return self.vector.length

    def run(self, vector: Ints, offset: Ints | int = 0) -> Ints:
        points = self.points.astype(vector.dtype)
        position = np.clip(vector + offset, 0, ((len(points) - 1) << self.shift) - 1)
        index = position >> self.shift
        rise = np.diff(points)[index] * (position - (index << self.shift))
        return (rise >> self.shift) + points[index]

    def peaks(self) -> list[int]:
        require(len(self.points) > 1 and 0 <= self.shift < 31, "a curve needs two points")
        require_table(self.points, (len(self.points),), -(2**15), 2**15 - 1)
        require_scalars(self.offset, min(len(self.offset), 1))
        fits(self.vector.peak + sum(value.peak for value in self.offset))
        fits(len(self.points) << self.shift)
        fits(int(np.abs(np.diff(self.points)).max()) << self.shift)
        return [int(np.abs(self.points).max())] * self.size

    def cycles(self) -> int:
        return 160 + 113 * self.size

    def jobs(self) -> list[Job]:
        offset = self.offset[0] if self.offset else self.vector
        return [[self.all, self.vector, self.shift, offset, len(self.offset), len(self.points) - 1]]

    def table(self) -> bytes:
        return (self.points + 2**15).astype("<u2").tobytes()


def coarse(vector: Ints) -> Ints:
    """An 11-bit signed value as a byte, which is how small tables refer to it."""
    return (vector + LIMIT) >> 3


@operation
class Forest(Op):
    """Each tree adds its vote to the output that its leaf names.

    `nodes` has a row (element, threshold, skip) per node, tree after tree, in preorder. A walk
    goes to the next row if the element's `coarse` value is at most the threshold, and else `skip`
    rows on. A leaf is (output, 0, 0). `trees` has a row (root, vote) per tree.
    """

    vector: Value
    trees: Ints
    nodes: Ints
    outputs: int

    template = """
        {% call(k) sweep() %}
        p[0] = 0
        {% endcall %}
        q = {{ at(field(0)) }}
        tree = ptr16({{ table() }})
        end = {{ field(1) }} * 4 + int(tree)
        while end - int(tree):
            p = ptr32(tree[0] * 4 + end)
            v = p[0]
            while v >> 18:
                # All ones where the element exceeds the threshold.
                step = ((v & 255) - 128 - ({{ load("q[(v >> 8) & 1023]") }} >> 3)) >> 31
                p = ptr32(((((v >> 18) - 1) & step) << 2) + 4 + int(p))
                v = p[0]
            p = ptr32((v >> 6) + int(out))
            v = tree[1]
            p[0] = p[0] + v
            tree = ptr16(int(tree) + 4)
        """

    @property
    def size(self) -> int:
        return self.outputs

    def run(self, vector: Ints) -> Ints:
        element, threshold, skip = self.nodes.T
        values, windows = coarse(vector), np.arange(vector.shape[1])
        votes = np.zeros((self.size, len(windows)), vector.dtype)
        for root, vote in self.trees.tolist():
            node = np.full(len(windows), root)
            walking = windows[skip[node] > 0]
            while len(walking):
                at = node[walking]
                node[walking] += np.where(values[element[at], walking] > threshold[at], skip[at], 1)
                walking = walking[skip[node[walking]] > 0]
            votes[element[node], windows] += vote
        return votes

    def peaks(self) -> list[int]:
        rows = len(self.nodes)
        require_table(self.nodes, (rows, 3), 0, 2**16 - 1)
        require_table(self.trees, (len(self.trees), 2), 0, 2**16 - 1)
        element, _, skip = self.nodes.T
        require((self.nodes < [2**10, 2**8, 2**13]).all(), "a node does not fit 31 bits")
        require((element < np.where(skip, self.vector.length, self.size)).all(), "no such element")
        require(max((np.arange(rows) + skip).max(), self.trees[:, 0].max()) < rows, "no such node")
        fits(self.vector.peak + LIMIT)
        return [fits(int(self.trees[:, 1].sum()))] * self.size

    def cycles(self) -> int:
        """The cost of the longest walk through every tree."""
        height = [0] * len(self.nodes)
        for row, skip in reversed(list(enumerate(self.nodes[:, 2].tolist()))):
            if skip:
                height[row] = 1 + max(height[row + 1], height[row + skip])
        steps = sum(height[root] for root in self.trees[:, 0])
        return 155 + 15 * self.size + 65 * len(self.trees) + 56 * steps

    def jobs(self) -> list[Job]:
        return [[self.all, self.all, self.vector, len(self.trees)]]

    def table(self) -> bytes:
        element, threshold, skip = self.nodes.T
        packed = np.where(skip, threshold, 0) + (element << 8) + (skip << 18)
        return self.trees.astype("<u2").tobytes() + packed.astype("<u4").tobytes()
