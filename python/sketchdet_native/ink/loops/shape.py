"""Measures single strokes: the box, the paper's rectangularity and angle, and features of their shape.

The paper is Sadovnik and Chen (2011), section 4.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLES = 32  # Points per stroke, evenly spaced along it.
APPEARANCE = 36  # The features of a stroke's shape, which `_describe` writes.
# `remove_jitter` merges only points that lie within this share of their stroke's diagonal.
MAX_JITTER_SHARE = 0.04
MAX_SMOOTHED_LENGTH_RATIO = 0.94  # It goes on while a round shortens the stroke to less than this.


class Measures:
    """Measurements of the strokes `points[starts[i]:ends[i]]`, as arrays with one entry for each stroke.

    `x, y` is the centre of a stroke's box, and `size` is the box's diagonal. `samples[i]` has a column for
    each of SAMPLES points along the stroke, and five rows: x and y from that centre, the x and y of the step
    to the next point, and one over that step's squared length.
    """

    def __init__(self, points: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any]) -> None:
        count = starts.shape[0]
        self.x, self.y, self.width, self.height = np.zeros((4, count))
        self.size, self.length, self.rectangularity, self.angle = np.zeros((4, count))
        self.samples = np.zeros((count, 5, SAMPLES), np.float32)
        self.appearance = np.zeros((count, APPEARANCE), np.float32)
        self._measure(points, starts, ends)

    def _measure(self, points: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any]) -> None:
        for i in range(starts.shape[0]):
            self._enclose(i, points, starts[i], ends[i])
            if self.size[i] > 0:
                self._resample(i, points, starts[i], ends[i])
                self._describe(i)

    def _enclose(self, i: int, points: NDArray[Any], start: int, end: int) -> None:
        left = right = points[start, 0]
        top = bottom = points[start, 1]
        for k in range(start + 1, end):
            left, right = min(left, points[k, 0]), max(right, points[k, 0])
            top, bottom = min(top, points[k, 1]), max(bottom, points[k, 1])
        self.x[i], self.y[i] = (left + right) / 2, (top + bottom) / 2
        self.width[i], self.height[i] = right - left, bottom - top
        self.size[i], self.length[i] = norm(right - left, bottom - top), path_length(points, start, end)

    def _resample(self, i: int, points: NDArray[Any], start: int, end: int) -> None:
        samples = self.samples
        last = samples.shape[2] - 1
        k, passed, step = start, 0.0, 0.0
        for sample in range(last + 1):
            goal = self.length[i] * sample / last
            while k + 1 < end and (k == start or passed + step < goal):
                k += 1
                passed += step
                step = norm(points[k, 0] - points[k - 1, 0], points[k, 1] - points[k - 1, 1])
            back = 1 - min((goal - passed) / step, 1.0) if step > 0 else 0.0
            samples[i, 0, sample] = points[k, 0] + back * (points[k - 1, 0] - points[k, 0]) - self.x[i]
            samples[i, 1, sample] = points[k, 1] + back * (points[k - 1, 1] - points[k, 1]) - self.y[i]
        least = 1e-6 * self.size[i] * self.size[i] + 1e-30
        for sample in range(last):
            dx = samples[i, 0, sample + 1] - samples[i, 0, sample]
            dy = samples[i, 1, sample + 1] - samples[i, 1, sample]
            samples[i, 2, sample], samples[i, 3, sample] = dx, dy
            samples[i, 4, sample] = 1 / (dx * dx + dy * dy + least)

    def _describe(self, i: int) -> None:
        samples, out = self.samples, self.appearance
        last = samples.shape[2] - 1
        size, width, height = self.size[i], self.width[i], self.height[i]
        per_x, per_y = 2 / (width + 0.1 * size), 2 / (height + 0.1 * size)
        gap_x = (samples[i, 0, last] - samples[i, 0, 0]) / size
        gap_y = (samples[i, 1, last] - samples[i, 1, 0]) / size
        out[i, 0] = (width - height) / (width + height)
        out[i, 1] = math.log(self.length[i] / size)
        out[i, 2] = norm(gap_x, gap_y)
        out[i, 3] = norm(gap_x, gap_y) * size / self.length[i]
        out[i, 4], out[i, 5] = gap_x * gap_x - gap_y * gap_y, 2 * gap_x * gap_y
        out[i, 6] = (samples[i, 0, 0] + samples[i, 0, last]) * per_x / 2
        out[i, 7] = (samples[i, 1, 0] + samples[i, 1, last]) * per_y / 2
        out[i, 8], out[i, 9] = samples[i, 0, last // 2] * per_x, samples[i, 1, last // 2] * per_y
        self._add_moments(i, per_x, per_y)
        self._add_axes(i)
        self._add_turns(i)

    def _add_moments(self, i: int, per_x: float, per_y: float) -> None:
        """Moments of the stroke within its box. They tell a box from a ring, and a peak from a cup."""
        samples, out = self.samples, self.appearance
        count = samples.shape[2]
        for k in range(count):
            u, v = samples[i, 0, k] * per_x, samples[i, 1, k] * per_y
            uu, vv = u * u, v * v
            out[i, 10] += u
            out[i, 11] += v
            out[i, 12] += uu
            out[i, 13] += vv
            out[i, 14] += uu * v
            out[i, 15] += u * vv
            out[i, 16] += uu * vv
            out[i, 17] += max(0.0, 1 - 2 * (uu + vv))
            out[i, 18] += abs(uu + vv - 0.75)
        for k in range(10, 19):
            out[i, k] /= count

    def _add_axes(self, i: int) -> None:
        """The box along the principal axes, and the share of it that the stroke encloses."""
        samples, out = self.samples, self.appearance
        count = samples.shape[2]
        mean_x = mean_y = xx = yy = xy = area = 0.0
        for k in range(count):
            x, y = samples[i, 0, k], samples[i, 1, k]
            mean_x, mean_y = mean_x + x / count, mean_y + y / count
            xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
            area += (x - samples[i, 0, 0]) * samples[i, 3, k] - (y - samples[i, 1, 0]) * samples[i, 2, k]
        square = self.size[i] * self.size[i]
        xx, yy, xy = xx / count - mean_x * mean_x, yy / count - mean_y * mean_y, xy / count - mean_x * mean_y
        # The small term gives a circle or a square, which has no axis, the angle 0 instead of rounding noise.
        self.angle[i] = math.atan2(2 * xy, xx - yy + 1e-3 * square) / 2
        cos, sin = math.cos(self.angle[i]), math.sin(self.angle[i])
        least_u = least_v = self.size[i]
        most_u = most_v = -self.size[i]
        for k in range(count):
            u = cos * samples[i, 0, k] + sin * samples[i, 1, k]
            v = cos * samples[i, 1, k] - sin * samples[i, 0, k]
            least_u, most_u = min(least_u, u), max(most_u, u)
            least_v, most_v = min(least_v, v), max(most_v, v)
        box_area = (most_u - least_u) * (most_v - least_v)
        self.rectangularity[i] = min(abs(area) / 2 / (box_area + 0.02 * square), 1.0)
        out[i, 19] = self.rectangularity[i]
        out[i, 20] = math.sqrt(abs(area) / square)
        out[i, 21] = (most_v - least_v) / self.size[i]
        out[i, 22] = 2 * xy / (xx + yy + 1e-3 * square)

    def _add_turns(self, i: int) -> None:
        """Features of the stroke's directions, and of how much and how evenly it turns."""
        samples, out = self.samples, self.appearance
        steps = samples.shape[2] - 1
        net = total = before = 0.0
        for k in range(steps):
            dx, dy, weight = samples[i, 2, k], samples[i, 3, k], samples[i, 4, k]
            cos2, sin2 = (dx * dx - dy * dy) * weight, 2 * dx * dy * weight
            out[i, 23] += cos2 / steps
            out[i, 24] += sin2 / steps
            out[i, 25] += (cos2 * cos2 - sin2 * sin2) / steps
            out[i, 26] += (cos2 * cos2 - sin2 * sin2) * samples[i, 1, k] / self.size[i] / steps
            out[i, 27] += sin2 * samples[i, 0, k] / self.size[i] / steps * 2
            out[i, 28] += cos2 * samples[i, 1, k] / self.size[i] / steps * 2
            if k + 2 < steps:
                scale = math.sqrt(weight) * math.sqrt(samples[i, 4, k + 2])
                sine = (dx * samples[i, 3, k + 2] - dy * samples[i, 2, k + 2]) * scale
                bend = 1 - (dx * samples[i, 2, k + 2] + dy * samples[i, 3, k + 2]) * scale
                net, total = net + sine, total + abs(sine)
                out[i, 29] += bend / steps
                out[i, 30] += max(0.0, bend - 1) / 8
                out[i, 31] = max(out[i, 31], bend)
                out[i, 32] += abs(sine - before) / steps
                before = sine
        out[i, 33], out[i, 34] = abs(net) / 12, (total - abs(net)) / 12
        out[i, 35] = abs(net) / (total + 1)

    def gap(self, i: int, sample: int, j: int, most: float) -> float:
        """The distance from a sample of stroke i to stroke j, up to `most`."""
        x = self.samples[i, 0, sample] + (self.x[i] - self.x[j])
        y = self.samples[i, 1, sample] + (self.y[i] - self.y[j])
        if max(abs(x) - self.width[j] / 2, abs(y) - self.height[j] / 2) > most:
            return most
        zero, one, least = 0.0, 1.0, 1e30
        for k in range(self.samples.shape[2]):
            dx, dy = x - self.samples[j, 0, k], y - self.samples[j, 1, k]
            step_x, step_y = self.samples[j, 2, k], self.samples[j, 3, k]
            along = min(max((dx * step_x + dy * step_y) * self.samples[j, 4, k], zero), one)
            dx, dy = dx - along * step_x, dy - along * step_y
            least = min(least, dx * dx + dy * dy)
        return min(math.sqrt(least), most)


def normalise(points: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any], keys: NDArray[Any]) -> None:
    """Centre the points on the origin with a longer side of 1, and run each stroke from its left end.

    `keys[0, i]` is set to 1 if stroke i is reversed, and `keys[1, i]` to a number to sort it by.
    """
    left, top = points[0, 0], points[0, 1]
    right, bottom = left, top
    for k in range(points.shape[0]):
        left, right = min(left, points[k, 0]), max(right, points[k, 0])
        top, bottom = min(top, points[k, 1]), max(bottom, points[k, 1])
    side = max(right - left, bottom - top, 1e-290)
    # Round to 2**-32 of the side, so that a moved or scaled copy gives exactly the same points.
    grid = 4294967296.0
    for k in range(points.shape[0]):
        across = int((points[k, 0] - left - (right - left) / 2) / side * grid + (grid + 0.5))
        down = int((points[k, 1] - top - (bottom - top) / 2) / side * grid + (grid + 0.5))
        points[k, 0], points[k, 1] = across / grid - 1, down / grid - 1
    for i in range(starts.shape[0]):
        low, high = starts[i], ends[i] - 1
        while low < high and points[low, 0] == points[high, 0] and points[low, 1] == points[high, 1]:
            low, high = low + 1, high - 1
        axis = 0 if points[low, 0] != points[high, 0] else 1
        if low < high and points[low, axis] > points[high, axis]:
            keys[0, i] = 1
            while low < high:
                for axis in range(2):
                    points[low, axis], points[high, axis] = points[high, axis], points[low, axis]
                low, high = low + 1, high - 1
        # A hash of the points. The factor is irrational, so that different strokes hardly ever tie.
        for k in range(starts[i], ends[i]):
            keys[1, i] += (k - starts[i] + 1) * (points[k, 0] + 0.7548776662466927 * points[k, 1] + 1)


def remove_jitter(points: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any]) -> None:
    """Average out the tremor of densely sampled strokes, which would multiply their length.

    Blocks of 2, 4, 8... close points move to their mean, for as long as that shortens the stroke
    markedly. Every point keeps its index, and a smooth or sparse stroke stays as it is.
    """
    trial = np.empty((points.shape[0], 2))
    for i in range(starts.shape[0]):
        start, end, half = starts[i], ends[i], 1
        left = right = points[start, 0]
        top = bottom = points[start, 1]
        for k in range(start, end):
            left, right = min(left, points[k, 0]), max(right, points[k, 0])
            top, bottom = min(top, points[k, 1]), max(bottom, points[k, 1])
        reach = MAX_JITTER_SHARE * norm(right - left, bottom - top)
        while end - start > 24 * half:
            for k in range(start, end):
                trial[k, 0], trial[k, 1] = points[k, 0], points[k, 1]
            for block in range((end - start - 2) // (2 * half)):
                _merge_halves(trial, start + 1 + 2 * half * block, half, reach)
            if path_length(trial, start, end) >= MAX_SMOOTHED_LENGTH_RATIO * path_length(points, start, end):
                break
            for k in range(start, end):
                points[k, 0], points[k, 1] = trial[k, 0], trial[k, 1]
            half *= 2


def _merge_halves(points: NDArray[Any], first: int, half: int, reach: float) -> None:
    """Move `2 * half` points to their mean, if all are within reach of the first."""
    x = y = 0.0
    for k in range(first, first + 2 * half):
        if norm(points[k, 0] - points[first, 0], points[k, 1] - points[first, 1]) > reach:
            return
        x, y = x + points[k, 0], y + points[k, 1]
    for k in range(first, first + 2 * half):
        points[k, 0], points[k, 1] = x / (2 * half), y / (2 * half)


def path_length(points: NDArray[Any], start: int, end: int) -> float:
    length = 0.0
    for k in range(start + 1, end):
        length += norm(points[k, 0] - points[k - 1, 0], points[k, 1] - points[k - 1, 1])
    return length


def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)
