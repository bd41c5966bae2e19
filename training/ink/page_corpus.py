"""An endless supply of labelled pages for the page network, as strokes or as traced scans.

The kinds of page are: "diagram", "bare" (a diagram without text), "scan" (a scanned diagram), "board"
(doodles beside writing), "heap", "scene" and "single" (one doodle).
"""

from itertools import pairwise

import numpy as np
from borrowing import RealStrokes
from corpus import GENERATORS, model_labelled, spg, spg_categories
from diagrams import SHAPES, Diagram, Thing, notes
from icons import icons
from pen import Pen, simplified
from scenery import SCENERY
from writing import Writer

from sketchdet_native.ink.page.network import OTHER, STRAY
from sketchdet_native.ink.pictorial.corners import corners
from sketchdet_native.ink.strokes import Strokes
from sketchdet_native.ink.training.pages import CATEGORY, OBJECT, UNKNOWN, Page, fitted

NO_UPRIGHT = ("airplane", "ant", "butterfly", "crab")  # These look the same when they are turned.
# The four categories of Sadovnik and Chen's paper, and how often each is drawn.
PAPER_SHARES = {"body": 0.38, "face": 0.08, "flower": 0.26, "house": 0.28}
MAX_POOL_SIZE = 4000  # The pages or doodles of one kind that are kept for reuse.


class Corpus:
    """Makes the pages. Making one costs more than learning from it, so each is reused, newly distorted."""

    def __init__(self, data, drawn=None):
        """The real doodles are of the SPG categories `drawn`, by default all."""
        names = spg_categories(data)
        self.real = {name: [drawing.strokes for drawing in spg(data, name)] for name in drawn or names}
        self.model_labelled_strokes = {
            name: [drawing.strokes for drawing in model_labelled(data, name)] for name in GENERATORS
        }
        self.categories = [OTHER, *SHAPES, "arrow", "text", *dict.fromkeys([*GENERATORS, *names]), STRAY]
        self.rng, self.pools = np.random.default_rng(0), {}
        strokes = [
            stroke for drawings in self.real.values() for drawing in drawings[::2] for stroke in drawing
        ]
        self.icons, self.real_strokes = icons(), RealStrokes(strokes, self.rng)

    def page(self, shares):
        """`shares` gives the probability of each kind of page."""
        return self.page_of(_pick(self.rng, shares))

    def allowed(self):
        """A matrix that says, for each label, which of the network's categories count as right."""
        return np.eye(len(self.categories), dtype=bool)

    def page_of(self, kind):
        rng = self.rng
        if kind == "diagram":
            return self._pooled("diagram", 0.25, self.diagram).distorted(rng.uniform(0, 0.06), rng)
        if kind == "bare":
            return self.bare().distorted(rng.uniform(0, 0.05), rng)
        if kind == "board":
            return self.board()
        if kind == "scan":
            return self._pooled("scan", 0.18, self.scanned_diagram).distorted(rng.uniform(0, 0.05), rng)
        return self.heap() if kind == "heap" else self.scene(1 if kind == "single" else rng.integers(2, 9))

    def _pooled(self, kind, fresh_share, make):
        """A new item from `make`, with the probability `fresh_share`, and otherwise an earlier one."""
        pool = self.pools.setdefault(kind, [])
        if len(pool) < 10 or self.rng.random() < max(fresh_share, 5 / len(pool)):
            pool.append(make())
            del pool[:-MAX_POOL_SIZE]
            return pool[-1]
        return pool[self.rng.integers(len(pool))]

    def _page(self, things):
        labels = [
            (
                self.categories.index(thing.category),
                number,
                *(thing.ends if thing.category == "arrow" else [UNKNOWN] * 2),
            )
            for number, thing in enumerate(things)
            for _ in thing.strokes
        ]
        strokes = [np.column_stack([z.real, z.imag]) for thing in things for z in thing.strokes]
        return Page(Strokes.pack(strokes), np.array(labels))

    def diagram(self, neatness=0.0):
        rng = self.rng
        if rng.random() < 0.12:
            page = self._page(notes(rng, neatness))
        else:
            page = self._page(
                Diagram(rng, self._node_doodle if rng.random() < 0.15 else None, neatness).things
            )
        strokes = _listed(page)
        return Page(
            Strokes.pack(simplified(strokes, rng, (500, 2500)) if rng.random() < 0.4 else strokes),
            page.labels,
        )

    def bare(self):
        def make():
            return self._page(Diagram(self.rng, None, self.rng.choice([0, 0, 0.5, 0.9]), is_bare=True).things)

        return self._pooled("bare", 0.7, make)

    def board(self):
        """Doodles beside writing and shapes."""
        rng = self.rng

        def phrase():
            writer = Writer(rng, rng.choice([0, 0, 0.5, 0.9]))
            lines = [writer.phrase(rng.integers(3, 13)) for _ in range(rng.choice([1, 1, 2]))]
            return self._page([Thing("text", writer.block(lines)[0])])

        makers = {"text": lambda: self._pooled("phrase", 0.8, phrase), "bare": self.bare}
        kinds = ["text", *rng.choice(["text", "bare", "real", "paper", "other"], rng.integers(5))]
        pages = [
            (makers[kind]() if kind in makers else self.doodle(kind)).distorted(0.02, rng) for kind in kinds
        ]
        cells = np.column_stack(np.divmod(rng.permutation(6)[: len(pages)], 2))[:, :: rng.choice([1, -1])]
        centres = rng.uniform(0.7, 1.6) * cells + rng.normal(0, 0.08, cells.shape)
        page = self._placed(pages, rng.uniform(0.4, 1, len(pages)), centres)
        return page.scanned(int(rng.integers(500, 1000)), 2) if rng.random() < 0.08 else page

    def scanned_diagram(self):
        return self.scanned(self.diagram(float(self.rng.random() < 0.2)))

    def scanned(self, page):
        side = np.clip(self.rng.uniform(50, 120) * len(page.labels) ** 0.5, 200, 1200)
        return page.scanned(int(side), int(self.rng.integers(1, 4)))

    def _node_doodle(self):
        page = self.doodle(self.rng.choice(["real", "paper", "other"]))
        return Thing(
            self.categories[page.labels[0, CATEGORY]], [stroke @ (1, 1j) for stroke in _listed(page)]
        )

    def doodle(self, kind, is_scanned=False):
        """One object, centred on the origin and 1 across.

        `kind` is "real" for an SPG drawing, "paper" for one of PAPER_SHARES, or "other" for an unknown thing.
        """

        def make():
            page = (
                self.doodle(kind).scanned(int(self.rng.integers(100, 400)), int(self.rng.integers(1, 5)))
                if is_scanned
                else self.new_doodle(kind)
            )
            return Page(page.strokes._replace(points=fitted(page.strokes.points)), page.labels)

        return self._pooled((kind, is_scanned), 0.7 if kind == "real" else 0.3, make)

    def new_doodle(self, kind):
        rng = self.rng
        if kind == "real" or (kind == "other" and rng.random() < 0.3):
            category, strokes = self._real()
            if kind == "other" and rng.random() < 0.5:
                category, strokes = OTHER, self._chimera()
            elif kind == "other" and category not in NO_UPRIGHT:
                category, strokes = OTHER, _turned(strokes, rng.uniform(0.25, 0.75) * 2 * np.pi)
            strokes = self.real_strokes.redrawn(strokes, rng) if rng.random() < 0.35 else strokes
            strokes = simplified(strokes, rng) if rng.random() < 0.3 else strokes
        else:
            category = _pick(rng, PAPER_SHARES) if kind == "paper" else OTHER
            if self.model_labelled_strokes.get(category) and rng.random() < 0.15:
                strokes = simplified(_any(rng, self.model_labelled_strokes[category]), rng)
            else:
                strokes = self._generated(category)
            if rng.random() < 0.55:
                strokes = self.real_strokes.redrawn(strokes, rng)
                strokes = simplified(strokes, rng) if rng.random() < 0.3 else strokes
        mirror = rng.choice([1, -1]), 1
        strokes = _redrawn([stroke * mirror for stroke in strokes], rng)
        return self._page([Thing(category, [stroke @ (1, 1j) for stroke in strokes])])

    def _real(self):
        category = _any(self.rng, list(self.real))
        return category, _any(self.rng, self.real[category])

    def _generated(self, category):
        pen = Pen(self.rng)
        if category == OTHER and pen.chance(0.25):
            for stroke in _any(self.rng, _any(self.rng, self.icons)):
                pen.draw(OTHER, stroke @ (1, 1j))
        else:
            GENERATORS.get(category, _any(self.rng, SCENERY))(pen)
        return pen.drawing(category).strokes

    def _chimera(self):
        """A thing of no category, in real strokes: pieces of several drawings, attached to each other."""
        rng, strokes = self.rng, []
        for _ in range(rng.integers(2, 5)):
            source = self._real()[1]
            first = rng.integers(len(source))
            piece = _turned(source[first : first + rng.integers(1, 5)], rng.integers(1, 4) * np.pi / 2)
            size, joint = rng.uniform(0.4, 1), _any(rng, _any(rng, strokes)) if strokes else 0
            strokes += [(stroke - piece[0][0]) * size + joint for stroke in piece]
        return strokes

    def _placed(self, pages, sizes, centres):
        """The pages as one, each turned and stretched a little, then scaled and moved."""
        rng, page = self.rng, Page.join(pages)
        turns = rng.normal(0, 0.07, len(pages)) * rng.choice([1, 3], len(pages), p=[0.85, 0.15])
        linear = (
            np.eye(2)
            + turns[:, None, None] * [[0, -1], [1, 0]]
            + rng.normal(0, [[0.1, 0.05], [0.05, 0.1]], (len(pages), 2, 2))
        )
        matrices = np.concatenate([linear * sizes[:, None, None], centres[:, :, None]], axis=2)
        owners = np.arange(len(pages)).repeat([len(source.labels) for source in pages])
        return Page(page.strokes.moved(np.arange(len(owners)), matrices[owners]), page.labels)

    def _strays(self, count, sizes):
        """Single strokes of many drawings, each at its drawing's scale, over a page of side 1."""
        rng = self.rng

        def bag():
            return Page.join(
                [
                    self.doodle(kind)
                    for kind in rng.choice(["real", "paper", "other"], 60, p=[0.85, 0.05, 0.1])
                ]
            ).strokes

        strokes = self._pooled("strays", 0.004, bag)
        strokes = strokes.moved(
            rng.integers(len(strokes.starts), size=count), np.eye(2, 3) * rng.uniform(*sizes, (count, 1, 1))
        )
        low, high = (extreme.reduceat(strokes.points, strokes.starts) for extreme in (np.minimum, np.maximum))
        shifts = rng.random((count, 2)) * (1 - (high - low)) - low - 0.5
        strokes.points[:] += shifts.repeat(strokes.ends - strokes.starts, axis=0)
        labels = np.full((count, 4), UNKNOWN)
        labels[:, CATEGORY], labels[:, OBJECT] = self.categories.index(STRAY), np.arange(count)
        return Page(strokes, labels)

    def heap(self):
        """Doodles on top of each other among stray strokes, as in the paper's experiment."""
        rng, count = self.rng, self.rng.integers(1, 5)
        limits = (0.3, 1.0) if rng.random() < 0.75 else (0.15, 0.6)
        sizes, kinds = (
            rng.uniform(*limits, count),
            rng.choice(["real", "paper", "other"], count, p=[0.74, 0.08, 0.18]),
        )
        page = self._placed(
            [self.doodle(kind) for kind in kinds],
            sizes,
            rng.uniform(-0.5, 0.5, (count, 2)) * (1.1 - sizes[:, None]),
        )
        strays = self._strays(max(rng.integers(20, 105) - len(page.labels), 1), limits)
        return Page.join([page, strays]).distorted(rng.uniform(0, 0.07), rng)

    def scene(self, count):
        """Doodles of all sizes, mostly side by side; some in a row, or on or over the one before."""
        rng, is_scanned = self.rng, self.rng.random() < (0.5 if count == 1 else 0.05)
        shares = [0.65, 0.17, 0.18] if count == 1 else [0.14, 0.32, 0.54]
        pages, sizes, centres = (
            [],
            np.exp(rng.uniform(np.log(0.08), np.log(0.7), count)),
            np.zeros((count, 2)),
        )
        for number, kind in enumerate(rng.choice(["real", "paper", "other"], count, p=shares)):
            way = _pick(rng, {"apart": 0.55, "row": 0.22, "on": 0.11, "over": 0.12}) if number else "apart"
            pages.append(pages[-1] if way == "row" else self.doodle(kind, is_scanned))
            if way == "row" or (way != "apart" and not is_scanned):
                sizes[number] = sizes[number - 1] * rng.uniform(*(0.8, 1.2) if way == "row" else (0.25, 1.2))
                previous, current = (pages[n].strokes.points.max(0) * sizes[n] for n in (number - 1, number))
                steps = {
                    "row": (previous + current) * [rng.uniform(0.8, 2.2), rng.normal(0, 0.25)],
                    "on": previous * [rng.uniform(-0.8, 0.8), rng.uniform(-1.05, -0.5)] - [0, current[1]],
                    "over": (previous + current / 2) * rng.uniform(-1, 1, 2),
                }
                centres[number] = centres[number - 1] + steps[way]
                continue
            places = rng.uniform(-0.5, 0.5, (rng.integers(1, 5) + 5 * is_scanned, 1, 2))
            clearance = (np.abs(places - centres[:number]).max(2) / (sizes[:number] + sizes[number])).min(
                1, initial=9
            )
            centres[number] = places[clearance.argmax(), 0]
        page = self._placed(pages, sizes, centres)
        if count > 1 and not is_scanned and rng.random() < 0.4:
            page = Page.join([page, self._strays(rng.integers(1, 10), (0.1, 1.2))])
        if count > 1 and rng.random() < 0.35:  # The ground under one of them.
            pen, number = Pen(rng), rng.integers(count)
            foot = centres[number] @ (1, 1j) + 1j * sizes[number] * pages[number].strokes.points[:, 1].max()
            pen.draw(STRAY, foot + np.array([-1, 1]) * rng.uniform(0.2, 0.8, 2))
            page = Page.join([page, self._page([Thing(STRAY, pen.strokes)])])
        return page.distorted(rng.uniform(0, 0.08), rng)


def _any(rng, choices):
    return choices[rng.integers(len(choices))]


def _pick(rng, shares):
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def _listed(page):
    return [page.strokes.stroke(index) for index in range(len(page.labels))]


def _turned(strokes, angle):
    return [stroke @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] for stroke in strokes]


def _redrawn(strokes, rng):
    """The drawing with strokes left out, drawn twice, cut at corners, or joined, at random."""
    side = np.ptp(np.concatenate(strokes), axis=0).max()
    for _ in range(rng.poisson(1.2)):
        index, kind = rng.integers(len(strokes)), rng.integers(4)
        stroke = strokes[index]
        if kind == 0 and len(strokes) > 4 and np.ptp(stroke, axis=0).max() < 0.5 * side:
            del strokes[index]
        elif kind == 1 and rng.random() < 0.5:
            strokes.append(stroke[rng.integers(len(stroke)) // 2 :] + rng.normal(0, 0.015 * side, 2))
        elif kind == 2:
            cuts = [0, *(corner for corner in corners(stroke) if rng.random() < 0.5), len(stroke) - 1]
            strokes[index : index + 1] = [stroke[start : end + 1] for start, end in pairwise(cuts)]
        elif kind == 3 and len(strokes) > 1:
            stroke = strokes.pop(index)[:: rng.choice([1, -1])]
            gaps = [np.abs(other[end] - stroke[-1]).sum() for other in strokes for end in (0, -1)]
            nearest, is_reversed = divmod(np.argmin(gaps), 2)
            if min(gaps) < 0.12 * side:
                stroke = np.concatenate([stroke, strokes.pop(nearest)[:: -1 if is_reversed else 1]])
            strokes.append(stroke)
    return strokes
