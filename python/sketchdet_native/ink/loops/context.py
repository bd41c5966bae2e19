"""The input features of the verifier and the namer: a stroke's shape, and how it lies in its group."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .shape import APPEARANCE, Measures

MAX_PEERS = 16  # A stroke is compared with its peers: up to this many of its group's longest strokes.
# The features of one stroke: whether it is a member and its place (26), its trace on a grid (16), its
# contacts, ray crossings and likeness to its peers (23), and its relations to three of them (12 each).
CONTEXT = APPEARANCE + 26 + 16 + 23 + 3 * 12


def enclose(strokes: Measures, starts: NDArray[Any], members: NDArray[Any], out: NDArray[Any]) -> None:
    """Write the box (x0, y0, x1, y1) of each group `members[starts[g]:starts[g + 1]]`, which is not empty."""
    for group in range(out.shape[0]):
        left = top = 1e300
        right = bottom = -1e300
        for k in range(starts[group], starts[group + 1]):
            i = members[k]
            x, y, half_width, half_height = (
                strokes.x[i],
                strokes.y[i],
                strokes.width[i] / 2,
                strokes.height[i] / 2,
            )
            left, right = min(left, x - half_width), max(right, x + half_width)
            top, bottom = min(top, y - half_height), max(bottom, y + half_height)
        out[group, 0], out[group, 1], out[group, 2], out[group, 3] = left, top, right, bottom


class Context:
    """Writes one row of features to `out` for each stroke, in units of the diagonal of its group's box."""

    def __init__(self, strokes: Measures, out: NDArray[Any]) -> None:
        self.strokes, self.out = strokes, out
        self.peers = np.zeros(MAX_PEERS, np.intp)
        self.gaps = np.zeros((MAX_PEERS, 4))
        self.row = self.column = self.peer_count = 0
        self.x = self.y = self.width = self.height = self.size = self.per_size = self.total_length = 0.0

    def describe(
        self, starts: NDArray[Any], rows: NDArray[Any], member_counts: NDArray[Any], boxes: NDArray[Any]
    ) -> None:
        """Group g is `rows[starts[g]:starts[g + 1]]`: `member_counts[g]` members, then its surroundings."""
        for group in range(boxes.shape[0]):
            start = starts[group]
            self.width, self.height = boxes[group, 2] - boxes[group, 0], boxes[group, 3] - boxes[group, 1]
            self.x, self.y = boxes[group, 0] + self.width / 2, boxes[group, 1] + self.height / 2
            self.size = math.sqrt(self.width * self.width + self.height * self.height) + 1e-12
            self.per_size = 1 / self.size
            self.peer_count, self.total_length = 0, 1e-12
            for k in range(start, start + member_counts[group]):
                self._add_peer(rows[k])
            for k in range(start, starts[group + 1]):
                i = rows[k]
                self.row, self.column = k, 0
                self._put(1.0 if k < start + member_counts[group] else 0.0)
                self._put_appearance(i)
                self._put_place(i)
                self._put_contacts(i)
                self._put_crossings(i)
                self._put_likeness(i)
                self._put_partners(i)

    def _put(self, value: float) -> None:
        self.out[self.row, self.column] = value
        self.column += 1

    def _add_peer(self, i: int) -> None:
        """Count a member's length, and insert it into `peers`, which is sorted longest first."""
        self.total_length += self.strokes.length[i]
        k = self.peer_count
        self.peer_count = min(k + 1, self.peers.shape[0])
        while k > 0 and self.strokes.length[self.peers[k - 1]] < self.strokes.length[i]:
            if k < self.peer_count:
                self.peers[k] = self.peers[k - 1]
            k -= 1
        if k < self.peer_count:
            self.peers[k] = i

    def _put_appearance(self, i: int) -> None:
        # The shape of a tiny stroke is mostly noise, so its features fade with its size.
        trust = min(self.strokes.size[i] * self.per_size * 20, 1.0)
        count = self.strokes.appearance.shape[1]
        for k in range(count):
            self.out[self.row, self.column + k] = trust * self.strokes.appearance[i, k]
        self.column += count

    def _put_place(self, i: int) -> None:
        """Where the stroke lies in its group's box and how large it is, and the group's proportions."""
        strokes, per_size = self.strokes, self.per_size
        per_x, per_y = 2 / (self.width + 0.05 * self.size), 2 / (self.height + 0.05 * self.size)
        u, v = (strokes.x[i] - self.x) * per_x, (strokes.y[i] - self.y) * per_y
        half_u, half_v = strokes.width[i] * per_x / 2, strokes.height[i] * per_y / 2
        for side in range(-1, 2):
            self._put(clip(u + side * half_u, 2.5))
            self._put(clip(v + side * half_v, 2.5))
        for step in range(-2, 3):
            self._put(max(0.0, 1 - abs(2.5 * v - step)))
        for step in range(-1, 2):
            self._put(max(0.0, 1 - abs(1.5 * u - step)))
        self._put(min(abs(u), 2.5))
        self._put(min(abs(u) + half_u, 2.5))
        self._put(min(math.sqrt(u * u + v * v), 2.5))
        self._put(min(half_u, 2.0))
        self._put(min(half_v, 2.0))
        self._put(min(strokes.size[i] * per_size, 2.0))
        self._put(math.log(min(strokes.size[i] * per_size, 4.0) + 0.02))
        self._put(math.sqrt(min(strokes.length[i] / self.total_length, 2.0)))
        self._put((self.width - self.height) * per_size)
        self._put(math.sqrt(self.peer_count))
        self._put(math.sqrt(min(self.total_length * per_size, 20.0)))
        self._put_grid(i, u, v, per_x, per_y)

    def _put_grid(self, i: int, u: float, v: float, per_x: float, per_y: float) -> None:
        """The stroke drawn bilinearly on a 4x4 grid over the group's box. Its centre is at (u, v)."""
        sample_count = self.strokes.samples.shape[2]
        row, first = self.row, self.column
        for _ in range(16):
            self._put(0.0)
        weight = math.sqrt(min(self.strokes.length[i] * self.per_size, 4.0)) / 2
        for k in range(2, sample_count, 4):
            x = 1.5 + clip(1.7 * (u + self.strokes.samples[i, 0, k] * per_x), 1.499)
            y = 1.5 + clip(1.7 * (v + self.strokes.samples[i, 1, k] * per_y), 1.499)
            left, top = int(x), int(y)
            cell, right, lower = first + 4 * top + left, x - left, (y - top) * weight
            self.out[row, cell] += (1 - right) * (weight - lower)
            self.out[row, cell + 1] += right * (weight - lower)
            self.out[row, cell + 4] += (1 - right) * lower
            self.out[row, cell + 5] += right * lower

    def _gap(self, i: int, sample: int, j: int) -> float:
        """The distance from a sample of stroke i to stroke j, up to a tenth of the group's diagonal."""
        return min(self.strokes.gap(i, sample, j, 0.1 * self.size) * self.per_size, 0.1)

    def _put_contacts(self, i: int) -> None:
        """How closely the stroke touches its peers.

        It also fills `gaps[p]` with the distances to peer p from the stroke's start, end and middle, and with
        the distance to the stroke from the peer's nearer end.
        """
        strokes, gaps = self.strokes, self.gaps
        last = strokes.samples.shape[2] - 1
        first_gap = last_gap = middle_gap = first_joint = last_joint = 0.1
        touching = touched = 0.0
        for p in range(self.peer_count):
            j = self.peers[p]
            apart_x = abs(strokes.x[i] - strokes.x[j]) - (strokes.width[i] + strokes.width[j]) / 2
            apart_y = abs(strokes.y[i] - strokes.y[j]) - (strokes.height[i] + strokes.height[j]) / 2
            if j == i or max(apart_x, apart_y) * self.per_size > 0.1:
                gaps[p, 0] = gaps[p, 1] = gaps[p, 2] = gaps[p, 3] = 0.1
                continue
            gaps[p, 0], gaps[p, 1] = self._gap(i, 0, j), self._gap(i, last, j)
            gaps[p, 2] = self._gap(i, last // 2, j)
            gaps[p, 3] = min(self._gap(j, 0, i), self._gap(j, last, i))
            first_gap, last_gap = min(first_gap, gaps[p, 0]), min(last_gap, gaps[p, 1])
            middle_gap = min(middle_gap, gaps[p, 2])
            touching += closeness(min(gaps[p, 0], gaps[p, 1]))
            touched += closeness(gaps[p, 3])
            first_joint = min(first_joint, self._joint(i, 0, j))
            last_joint = min(last_joint, self._joint(i, last, j))
        self._put(closeness(min(first_gap, last_gap)))
        self._put(closeness(max(first_gap, last_gap)))
        self._put(closeness(middle_gap))
        self._put(closeness(min(first_joint, last_joint)))
        self._put(closeness(max(first_joint, last_joint)))
        self._put(closeness(min(4 * first_gap, 4 * last_gap, 0.1)))
        self._put(math.sqrt(touching))
        self._put(math.sqrt(touched))
        # The direction from the end that touches a peer to the free end.
        hold = closeness(first_gap) - closeness(last_gap)
        hold /= strokes.size[i] + 0.02 * self.size
        self._put(hold * (strokes.samples[i, 0, last] - strokes.samples[i, 0, 0]))
        self._put(hold * (strokes.samples[i, 1, last] - strokes.samples[i, 1, 0]))

    def _joint(self, i: int, sample: int, j: int) -> float:
        """The distance from a sample of stroke i to the nearer end of stroke j."""
        strokes = self.strokes
        last = strokes.samples.shape[2] - 1
        x = strokes.samples[i, 0, sample] + (strokes.x[i] - strokes.x[j])
        y = strokes.samples[i, 1, sample] + (strokes.y[i] - strokes.y[j])
        x0, y0 = x - strokes.samples[j, 0, 0], y - strokes.samples[j, 1, 0]
        x1, y1 = x - strokes.samples[j, 0, last], y - strokes.samples[j, 1, last]
        return math.sqrt(min(x0 * x0 + y0 * y0, x1 * x1 + y1 * y1)) * self.per_size

    def _put_crossings(self, i: int) -> None:
        """How often a ray from the stroke's centre crosses the others, in each of four directions."""
        strokes = self.strokes
        for axis in range(2):
            before = after = 0
            for p in range(self.peer_count):
                j = self.peers[p]
                dx, dy = strokes.x[i] - strokes.x[j], strokes.y[i] - strokes.y[j]
                along, across = (dx, dy) if axis == 0 else (dy, dx)
                if j == i or 2 * abs(across) > (strokes.height[j] if axis == 0 else strokes.width[j]):
                    continue
                for k in range(strokes.samples.shape[2] - 1):
                    crosses = (strokes.samples[j, 1 - axis, k] < across) != (
                        strokes.samples[j, 1 - axis, k + 1] < across
                    )
                    before += crosses & (strokes.samples[j, axis, k] < along)
                    after += crosses & (strokes.samples[j, axis, k] >= along)
            self._put(before / (before + 1.0))
            self._put(after / (after + 1.0))

    def _put_likeness(self, i: int) -> None:
        """How many peers are longer, around it, inside it, above it and like it; and where the likest is."""
        strokes = self.strokes
        longer = around = within = above = alike = best = twin_x = twin_y = 0.0
        for p in range(self.peer_count):
            j = self.peers[p]
            if j == i:
                continue
            longer += 1.0 if strokes.length[j] > strokes.length[i] else 0.0
            around += max(0.0, 2 * self._share_within(i, j) - 1)
            within += max(0.0, 2 * self._share_within(j, i) - 1)
            above += clip((strokes.y[i] - strokes.y[j]) * self.per_size * 10, 1.0)
            differ = abs(strokes.width[i] - strokes.width[j]) + abs(strokes.height[i] - strokes.height[j])
            differ /= strokes.size[i] + strokes.size[j] + 0.05 * self.size
            likeness = max(0.0, 1 - 2 * differ - abs(strokes.appearance[i, 3] - strokes.appearance[j, 3]) / 2)
            alike += likeness * likeness
            if likeness > best:
                best = likeness
                twin_x, twin_y = strokes.x[j] - strokes.x[i], strokes.y[j] - strokes.y[i]
        self._put(1 / (1 + longer))
        self._put(math.sqrt(around))
        self._put(math.sqrt(within))
        self._put(above / self.peer_count)
        self._put(math.sqrt(alike))
        self._put(best)
        self._put(best * clip(twin_x * self.per_size, 1.0))
        self._put(best * min(abs(twin_x) * self.per_size, 1.0))
        self._put(best * clip(twin_y * self.per_size, 1.0))

    def _share_within(self, i: int, j: int) -> float:
        """The share of stroke i's box that lies in stroke j's."""
        strokes = self.strokes
        pad = 0.01 * self.size
        width, height = strokes.width[i] + pad, strokes.height[i] + pad
        other_width, other_height = strokes.width[j] + pad, strokes.height[j] + pad
        across = min((width + other_width) / 2 - abs(strokes.x[i] - strokes.x[j]), width, other_width)
        down = min((height + other_height) / 2 - abs(strokes.y[i] - strokes.y[j]), height, other_height)
        return float(max(across, 0.0) * max(down, 0.0) / (width * height))

    def _put_partners(self, i: int) -> None:
        """The stroke's relations to three peers: the largest, the closest and the second closest."""
        largest = closest = second = -1
        least = next_least = 1e300
        for p in range(self.peer_count):
            j = self.peers[p]
            if j == i:
                continue
            if largest < 0 or self.strokes.size[j] > self.strokes.size[self.peers[largest]]:
                largest = p
            apart = abs(self.strokes.x[i] - self.strokes.x[j]) + abs(self.strokes.y[i] - self.strokes.y[j])
            gap = min(self.gaps[p, 0], self.gaps[p, 1], self.gaps[p, 2], self.gaps[p, 3])
            gap += 0.1 * apart * self.per_size
            if gap < least:
                second, next_least, closest, least = closest, least, p, gap
            elif gap < next_least:
                second, next_least = p, gap
        self._put_partner(i, largest)
        self._put_partner(i, closest)
        self._put_partner(i, second)

    def _put_partner(self, i: int, p: int) -> None:
        if p < 0:
            for _ in range(12):
                self._put(0.0)
            return
        strokes, j = self.strokes, self.peers[p]
        pad = 0.05 * self.size
        u = 2 * (strokes.x[i] - strokes.x[j]) / (strokes.width[j] + pad)
        v = 2 * (strokes.y[i] - strokes.y[j]) / (strokes.height[j] + pad)
        self._put(u / (1 + abs(u)))
        self._put(v / (1 + abs(v)))
        self._put(1 / (1 + u * u + v * v))
        self._put(clip((strokes.y[j] - self.y) * self.per_size, 1.0))
        self._put((strokes.size[i] - strokes.size[j]) / (strokes.size[i] + strokes.size[j] + pad))
        self._put(self._share_within(i, j))
        self._put(closeness(min(self.gaps[p, 0], self.gaps[p, 1])))
        self._put(closeness(max(self.gaps[p, 0], self.gaps[p, 1])))
        self._put(closeness(self.gaps[p, 3]))
        self._put(strokes.appearance[j, 0])
        self._put(strokes.appearance[j, 3])
        self._put(strokes.size[j] * self.per_size)


def clip(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


def closeness(gap: float) -> float:
    """1 where strokes touch, falling to 0 at a gap of a tenth of the group's diagonal."""
    return (0.1 - gap) / (0.1 + 2 * gap)
