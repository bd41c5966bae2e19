"""Trains a model: its layouts, its namer on clean drawings, and its verifier on cluttered scenes."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...boxes import box_overlap
from ...io.pen_drawing import Drawing
from ..groups import Groups, Rows, describe, describe_with_surroundings
from ..loops.nearby import Nearby
from ..loops.shape import Measures
from ..pictorial.detection import PASSES, VERDICTS, group_count, passes
from ..pictorial.layouts import Layouts, Matcher
from ..pictorial.set_network import Network, Schedule, Targets, Trainer, layer_shapes
from ..settings import Effort, InkSettings
from ..strokes import Floats, Indices
from .background import generated_things
from .clutter import DISTORTION, MIN_STROKES_FOR_CLUTTER, Scenes, compose, random_shapes, scrambled
from .examples import Examples, TrainingSet, distorted, gather, prepare, with_redrawn
from .layout_learning import learn_layouts
from .progress import counted

# Training time grows with the number of drawings, but only within these limits.
MIN_COUNTED_DRAWINGS = 60
MAX_COUNTED_DRAWINGS = 1000
MIN_COUNTED_DRAWINGS_FOR_VERIFIER = 200  # It must learn the background, however few the drawings are.
MAX_COUNTED_STROKES = 40  # Drawings with more strokes on average get proportionally fewer copies.
BACKGROUND_THINGS = 2000  # Drawn from the built-in background.
NAMER_WIDTH = 64
VERIFIER_WIDTH = 96
PRETRAINED = Path(__file__).parents[1] / "builtin" / "verifier.npz"
NAMING = Schedule(epochs=4, batch=128, rate=6e-3, decay=0.3, noise=0.5)
NAMING_DISTORTION = 0.06
LABEL_SMOOTHING = 0.05  # The share of each label that is spread over all parts, since some labels are wrong.
# For each scene, the verifier also sees this many whole drawings with nothing around them.
CLEAN_OBJECTS_PER_SCENE = 2
CLEAN_BACKGROUND_PER_SCENE = 8
# A group lies on an object if more than these shares of the group's length, and of the object's, are in both.
MIN_PURITY_ON_OBJECT = 0.3
MIN_COVERAGE_ON_OBJECT = 0.2


def train(
    drawings: Sequence[Drawing],
    parts: Sequence[str],
    background: Sequence[Drawing],
    lookalikes: set[str],
    settings: InkSettings,
    effort: Effort,
    start: Network | None,
    seed: int,
    progress: bool | None,
) -> dict[str, NDArray[Any]]:
    """Train a model, and return its arrays.

    The verifier begins from the network `start`. The categories in `lookalikes` are kept out of its
    background.
    """
    rng = np.random.default_rng(seed)
    examples = gather(drawings, parts)
    training_set = prepare(examples, rng)
    others = _background(training_set, background, lookalikes, rng)
    if settings.flexible:
        examples = training_set.copies(
            max(training_set.originals, 4 * min(_counted_drawings(training_set), MIN_COUNTED_DRAWINGS)),
            DISTORTION,
            rng,
        )
    layouts = learn_layouts(examples, examples.strokes.measure(), others.strokes.measure(), settings, rng)
    sections = {"layouts": layouts._asdict()}
    if settings.rescore:
        sections["namer"] = train_namer(training_set, effort, rng).to_arrays()
        sections["judge"] = train_verifier(
            training_set, others, layouts, settings, effort, start, rng, progress
        ).to_arrays()
    return {f"{name}.{key}": array for name, arrays in sections.items() for key, array in arrays.items()}


def _background(
    training_set: TrainingSet, given: Sequence[Drawing], lookalikes: set[str], rng: np.random.Generator
) -> Examples:
    """The negative examples: built-in things, random shapes, scrambled drawings, and the `given` drawings."""
    things, categories = generated_things()
    unlike = np.flatnonzero([lookalikes.isdisjoint(names) for names in categories])
    others = distorted(things, rng.choice(unlike, BACKGROUND_THINGS), True, DISTORTION, rng)
    others = Examples.join(others, random_shapes(BACKGROUND_THINGS // 8, rng))
    if np.median(training_set.examples.drawings.counts) >= MIN_STROKES_FOR_CLUTTER:
        others = Examples.join(others, scrambled(training_set.examples, BACKGROUND_THINGS // 2, rng))
    if inked := [drawing for drawing in given if drawing.strokes]:
        # Redraw these as the category's drawings are, or a joined or cut stroke would become a sign of it.
        real = with_redrawn(gather(inked, ()), np.arange(0, len(inked), 3), rng)
        chosen = np.resize(
            np.arange(len(real.drawings.counts)), max(len(inked), min(BACKGROUND_THINGS, 20 * len(inked)))
        )
        others = Examples.join(others, distorted(real, chosen, True, DISTORTION, rng))
    return others


@cache
def pretrained_verifier() -> Network:
    """The verifier that training starts from. It knows how strokes hang together, and no part names."""
    with np.load(PRETRAINED) as arrays:
        return Network.from_arrays(arrays, 1, VERDICTS)


def _counted_drawings(training_set: TrainingSet, least: int = MIN_COUNTED_DRAWINGS) -> int:
    """The number of drawings that sets the length of training."""
    count = min(max(training_set.originals, least), MAX_COUNTED_DRAWINGS)
    return max(int(count * min(1, MAX_COUNTED_STROKES / training_set.examples.drawings.counts.mean())), 2)


def train_namer(training_set: TrainingSet, effort: Effort, rng: np.random.Generator) -> Network:
    part_count = training_set.examples.parts.shape[1]
    trainer = Trainer(layer_shapes(NAMER_WIDTH, part_count, 0), NAMING, effort.naming_rounds, rng)
    for _ in range(effort.naming_rounds):
        copies = training_set.copies(effort.copies * _counted_drawings(training_set), NAMING_DISTORTION, rng)
        strokes, drawings = copies.strokes.measure(), copies.drawings
        rows = describe(strokes, drawings)
        # Each drawing counts the same: half of it by its strokes, and half by their length.
        weights = 3 * (rows.shares + _length_shares(strokes, drawings))
        names = (copies.parts * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / part_count) * weights[:, None]
        trainer.fit(rows, Targets(names.astype(np.float32), np.zeros((len(drawings.counts), 0), np.float32)))
    return trainer.network()


def train_verifier(
    training_set: TrainingSet,
    background: Examples,
    layouts: Layouts,
    settings: InkSettings,
    effort: Effort,
    start: Network | None,
    rng: np.random.Generator,
    progress: bool | None,
) -> Network:
    """Train the verifier. Each round searches fresh scenes with it, and learns from the groups that arise."""
    part_count, count = (
        training_set.examples.parts.shape[1],
        round(effort.scenes * _counted_drawings(training_set, MIN_COUNTED_DRAWINGS_FOR_VERIFIER)),
    )
    shapes = layer_shapes(VERIFIER_WIDTH, part_count + 1, VERDICTS)
    trainer = Trainer(shapes, effort.verifier_schedule, effort.verifier_rounds, rng, start)
    for done in counted(effort.verifier_rounds, "training", progress):
        scenes = compose(training_set, background, count, rng)
        batches = list(_search_examples(scenes, layouts, settings, trainer.network() if done else None))
        objects = training_set.copies(CLEAN_OBJECTS_PER_SCENE * count, DISTORTION, rng)
        batches.append(_whole(objects, np.pad(objects.parts, [(0, 0), (0, 1)]), 1))
        chosen = rng.integers(len(background.drawings.counts), size=CLEAN_BACKGROUND_PER_SCENE * count)
        others = distorted(background, chosen, True, DISTORTION, rng)
        batches.append(_whole(others, np.zeros((len(others.parts), part_count + 1)), 0))
        trainer.fit(*_joined(batches))
    return trainer.network()


def _search_examples(
    scenes: Scenes, layouts: Layouts, settings: InkSettings, verifier: Network | None
) -> Iterator[tuple[Rows, Targets]]:
    """Training examples from a search. The first round has no verifier, so it adds the true objects."""
    strokes = scenes.strokes.measure()
    nearby = Nearby(strokes)
    matches = Matcher(layouts, settings, strokes, nearby).best(group_count(len(strokes.x))).groups
    if verifier:
        for groups, rows, _ in passes(verifier, strokes, nearby, matches):
            yield rows, _targets(scenes, strokes, groups, rows)
        return
    best, most = matches.take(np.arange(len(matches.counts) // 3 + 1)), PASSES[1].surroundings
    for groups, surroundings in ((matches, 0), (best, most), (scenes.objects, most)):
        rows = describe_with_surroundings(strokes, groups, nearby, surroundings)
        yield rows, _targets(scenes, strokes, groups, rows)


def _whole(examples: Examples, names: NDArray[Any], verdict: float) -> tuple[Rows, Targets]:
    verdicts = np.full((len(examples.drawings.counts), VERDICTS), verdict, np.float32)
    return describe(examples.strokes.measure(), examples.drawings), Targets(names, verdicts)


def _length_shares(strokes: Measures, groups: Groups) -> Floats:
    length = np.asarray(strokes.length)[groups.members] + 1e-9
    shares: Floats = length / np.add.reduceat(length, groups.starts[:-1])[groups.owners]
    return shares


def _joined(batches: list[tuple[Rows, Targets]]) -> tuple[Rows, Targets]:
    columns = zip(*((rows.features, rows.shares, *targets) for rows, targets in batches), strict=True)
    features, shares, names, verdicts = (np.concatenate(column, dtype=np.float32) for column in columns)
    groups = Groups.consecutive(np.concatenate([rows.groups.counts for rows, _ in batches]))
    return Rows(groups, features, shares), Targets(names, verdicts)


def _targets(scenes: Scenes, strokes: Measures, groups: Groups, rows: Rows) -> Targets:
    """What the verifier should say of each group, by comparing it with the true object that it fits best."""
    nobody = len(scenes.objects.counts)
    owner, of_object = np.full(len(strokes.x), nobody), np.zeros(len(strokes.x))
    owner[scenes.objects.members] = scenes.objects.owners
    of_object[scenes.objects.members] = _length_shares(strokes, scenes.objects)
    # For each pair of a group and an object: the share of the group's length that is in the object (purity),
    # and the share of the object's length that is in the group (coverage).
    pairs, pair = np.unique(groups.owners * (nobody + 1) + owner[groups.members], return_inverse=True)
    group, held = np.divmod(pairs, nobody + 1)
    purity = np.bincount(pair, _length_shares(strokes, groups))
    coverage = np.bincount(pair, of_object[groups.members])
    best: Indices = np.lexsort((purity * coverage, group))[np.cumsum(np.bincount(group)) - 1]
    held, purity, coverage = held[best], purity[best], coverage[best]

    is_on_object = (purity > MIN_PURITY_ON_OBJECT) & (coverage > MIN_COVERAGE_ON_OBJECT)
    overlap = box_overlap(groups.boxes(strokes), scenes.objects.boxes(strokes)[held % nobody])
    agreement = np.minimum(purity, coverage)
    is_object = np.interp(overlap, [0.4, 0.65], [0, 1]) * np.interp(agreement, [0.3, 0.6], [0, 1])
    # Only a group that lies on an object teaches which strokes belong to it.
    members, owners = rows.groups.members, rows.groups.owners
    belongs = (owner[members] == held[owners]) & is_on_object[owners]
    names = np.zeros((len(members), scenes.parts.shape[1] + 1), np.float32)
    names[belongs, :-1], names[:, -1] = scenes.parts[members[belongs]], is_on_object[owners] & ~belongs
    return Targets(names, np.column_stack([is_on_object, is_object]))
