"""For each group of kernels, one random use. `fuzz` is a `Spoiler` and `core` the module under test."""

import numpy as np

import sketchdet_native as sd
from sketchdet_native.detect.stages.weights import DATA, boundary_network
from tests.rendering import BRACKET, polygon_sketch


def _photo(fuzz):
    photo = fuzz.picture(fuzz.side(), fuzz.side(), 3)
    return fuzz.pick([photo, photo[..., 0], np.broadcast_to(photo[:1], photo.shape)])


def _poses(fuzz, count):
    angle, size = fuzz.rng.uniform(0, 7, count), fuzz.pick([0.11, 1, 30, 100, 100, 1e4, 9e5])
    cos, sin, (x, y) = size * np.cos(angle), size * np.sin(angle), fuzz.reals(2, count, spread=80) + 60
    side = fuzz.pick([1, 1, -1, 0.05])
    return np.float32([[side * cos, -sin, x], [side * sin, cos, y]]).transpose(2, 0, 1)


def _parents(fuzz):
    return np.array([-1] + [fuzz.rng.integers(k) for k in range(1, fuzz.pick([1, 2, 5, 16]))])


def _level(fuzz, core):
    height, width = fuzz.side(), fuzz.side()
    maps = [fuzz.picture(height, width, 4), fuzz.picture((height + 1) // 2, (width + 1) // 2, 4)]
    if fuzz.pick([False, True]):
        maps[0] = boundary_network(core).run(fuzz.picture(2 * height, 2 * width, 4), 1)
    level = fuzz.call("Level", core.Level, *maps, 2.0, fuzz.threads())
    assert level.starts[-1] == len(level.edgels)
    assert np.isfinite(level.edgels).all()
    assert np.isfinite(level.strokes).all()
    return level


def _layers(fuzz, core, count):
    """Layers, and one of them for each of `count` candidates."""
    level, cells_px = _level(fuzz, core), [1.0, 2.0, 2.83, 4.0, 11.3, 500.0]
    recipes = [(level, fuzz.pick(cells_px), level, fuzz.pick(cells_px)) for _ in range(fuzz.pick([1, 2]))]
    layers = tuple(fuzz.call("make_layers", core.make_layers, recipes, fuzz.threads()))
    return layers, fuzz.rng.integers(len(recipes), size=count)


def pixels(fuzz, core):
    scale = fuzz.pick([1.0, 1.0, 0.5, 0.013, 0.77, 1.5, 3.0, 64.0, 2e-9])
    photo = _photo(fuzz)
    size = fuzz.pick([photo.shape[:2], (fuzz.side(), fuzz.side())])
    fuzz.call(
        "halve",
        core.halve,
        fuzz.call("prepare", core.prepare, photo, scale, *size, fuzz.threads()),
        fuzz.threads(),
    )


def network(fuzz, core):
    with np.load(DATA / "boundaries.npz") as data:
        layout = data["layout"]
        shapes = [data[f"weights{k}"].shape for k in range(len(layout))]
    if fuzz.pick([False, True]):
        middle, outputs, side = fuzz.pick([13, 16, 32, 64]), fuzz.pick([1, 3, 17]), fuzz.pick([1, 3, 4])
        shapes = [(middle, side, side, fuzz.pick([1, 3, 4])), (outputs, *fuzz.pick([(1, 1), (3, 3)]), middle)]
        layout = np.array([[2, -1], [1, -1]])
    weights = [fuzz.rng.integers(-63, 64, shape, np.int8) for shape in shapes]
    affines = [fuzz.reals(2, shape[0], spread=fuzz.pick([0.01, 1, 1e6])) for shape in shapes]
    built = fuzz.call("Network", core.Network, weights, affines, layout)
    fuzz.call("Network.run", built.run, fuzz.picture(fuzz.side(), fuzz.side(), 4), fuzz.threads())


def propose(fuzz, core):
    shape = tuple(fuzz.pick(sizes) for sizes in ([1, 3], [1, 2], [1, 3, 32], [1, 2, 5]))
    runs = fuzz.reals(*shape, 4, 3, spread=fuzz.pick([3, 30.9])).astype(np.int8)
    runs[..., 0] %= 12
    weights = np.full(shape[3], 255 // shape[3], np.uint8)
    templates = fuzz.call("Templates", core.Templates, runs, weights, fuzz.reals(*shape[:3], 2, 3, spread=30))
    count = fuzz.pick([0, 1, 3])
    scans = (*_layers(fuzz, core, count), fuzz.rng.integers(shape[0], size=count), fuzz.reals(count))
    allowed = fuzz.rng.integers(2, size=fuzz.pick([(0, 0), (1, 1), (5, 9)]), dtype=np.uint8)
    region = (allowed, fuzz.pick([0.01, 8.0]), fuzz.reals(2, spread=fuzz.pick([1, 400])))
    fuzz.call("Templates.propose", templates.propose, *scans, *region, fuzz.pick([0, 1, 40]), fuzz.threads())


def match(fuzz, core):
    parents, count = _parents(fuzz), fuzz.pick([0, 1, 2, 9])
    spread = fuzz.pick([0.001, 0.1, 0.35, 0.7])
    knots = [fuzz.rng.uniform(-spread, spread, (fuzz.pick([2, 3, 6]), 2)) for _ in range(count)]
    links = fuzz.rng.integers(len(parents), size=count), fuzz.rng.integers(count or 1, size=(count // 2, 2))
    model = fuzz.call("PartModel", core.PartModel, parents, fuzz.reals(len(parents), 2) * 0.7, knots, *links)
    fuzz.call("PartModel.match", model.match, *_layers(fuzz, core, 2), _poses(fuzz, 2), fuzz.threads())


def trace(fuzz, core):
    size, count = fuzz.pick([4, 5, 17, 100, 255, 256]), fuzz.pick([0, 1, 3])
    own = np.arange(size)
    ring = np.stack([np.cos(own * 2 * np.pi / size), np.sin(own * 2 * np.pi / size)], axis=1) * 0.35
    along = np.array([own - 1, own + 1, own - 3, own + 3, own + size // 2])
    along = fuzz.pick([along % size, along.clip(0, size - 1), fuzz.rng.integers(size, size=along.shape)])
    links = np.vstack([along, fuzz.rng.integers(fuzz.pick([1, 3, 16]), size=(2, size))])
    tables = (links, fuzz.reals(5, size), fuzz.reals(size, 2, 32, spread=fuzz.pick([0.01, 0.1, 1, 1e3])))
    points, spacing = fuzz.pick([ring, fuzz.reals(size, 2) / 2]), fuzz.pick([0.0002, 0.02, 1.0])
    outline = fuzz.call("Outline", core.Outline, points, *tables, spacing)
    verifier = fuzz.call("Verifier", core.Verifier, fuzz.reals(33, 32), fuzz.reals(39, 32), fuzz.reals(33))
    part_maps = fuzz.pick([None, fuzz.reals(count, links[5].max() + 1, 2, 3)])
    reaches = fuzz.pick([(0.1, 0.06, 0.03), (1.0,), (1e-9, 1.0)])
    starts = (*_layers(fuzz, core, count), _poses(fuzz, count), fuzz.reals(count), part_maps)
    fuzz.call("Outline.trace", outline.trace, *starts, reaches, fuzz.pick([None, verifier]), fuzz.threads())


def refine(fuzz, core):
    samples = fuzz.reals(fuzz.pick([0, 1, 60]), 4, spread=0.5)
    fuzz.call("refine_poses", core.refine_poses, _photo(fuzz), samples, _poses(fuzz, 2), fuzz.threads())


def suppress(fuzz, core):
    shapes = [(fuzz.pick([0, 1, 6]), fuzz.pick([0, 1, 9])) for _ in range(fuzz.pick([0, 1, 3]))]
    traced, seen = [fuzz.reals(*shape, 2) for shape in shapes], [fuzz.reals(*shape) > 0 for shape in shapes]
    count = sum(shape[0] for shape in shapes)
    boxes = fuzz.reals(count, 4) + np.float32([-0.5, -0.5, 0.5, 0.5])
    fuzz.call("suppress", core.suppress, traced, seen, boxes, fuzz.reals(count), fuzz.rng.permutation(count))


def programmes(fuzz, core):
    rows, parents = fuzz.pick([0, 1, 2, 30]), _parents(fuzz)
    fuzz.call("best_path", core.best_path, fuzz.reals(rows, fuzz.side()), fuzz.reals(rows))
    placements = [fuzz.reals(fuzz.pick([1, 2, 7]), 7) for _ in parents]
    fuzz.call("place_parts", core.place_parts, parents, fuzz.reals(len(parents), 2), placements, 0.7)
    matches = [fuzz.rng.uniform(-3, 3, (fuzz.pick([0, 1, 5, 40]), 5)) for _ in range(fuzz.pick([1, 2, 5]))]
    fuzz.call("stitch_segment", core.stitch_segment, fuzz.rng.normal(size=(len(matches) + 1, 2)), matches)


def points(fuzz, core):
    scattered = fuzz.reals(fuzz.side() - 1, 2, spread=fuzz.pick([1e-20, 10, 1e6]))
    fuzz.call("fit_lines", core.fit_lines, scattered, fuzz.pick([0.0, 1.0]))
    tree = fuzz.call("RangeTree", core.RangeTree, scattered)
    fuzz.call("RangeTree.query", tree.query, fuzz.reals(4, spread=10) + np.float32([-5, -5, 5, 5]))


def tensor(fuzz, core):
    costs = [fuzz.pick([1, 7, 300, 16000]) for _ in range(3)]
    options = [fuzz.side(), fuzz.side(), fuzz.pick([1, 2, 3, 4, 12, 30]), *costs]
    lines = fuzz.reals(fuzz.side() - 1, 4, spread=fuzz.pick([2, 20, 130, 9e5])) + fuzz.pick([0, 2, 20])
    own_costs = fuzz.rng.integers(-5, 20000, len(lines)) // fuzz.pick([1, 1000])
    built = fuzz.call("DistanceTensor", core.DistanceTensor, lines, own_costs, options, fuzz.threads())
    assert fuzz.call("DistanceTensor.distances", built.distances).min() >= 0
    assert (fuzz.call("DistanceTensor.line_costs", built.line_costs, lines[::-1]) >= 0).all()


def detection(fuzz, core):
    """The whole chain, on a picture of an odd size. Nothing is spoilt, so nothing may be refused."""
    options = {"rigid": fuzz.pick([False, True]), "effort": fuzz.pick(["fast", "balanced"])}
    options |= {"mirror": fuzz.pick([False, True]), "threads": fuzz.threads()}
    detector = sd.Detector(polygon_sketch(BRACKET + fuzz.reals(*BRACKET.shape, spread=9)), **options)
    photo = fuzz.picture(fuzz.side() * fuzz.pick([1, 3]), fuzz.side() * fuzz.pick([1, 3]), 3)
    mask = fuzz.pick([None, None, fuzz.picture(*photo.shape[:2], 1)[..., 0] > 100])
    found = detector.with_kernels(core).detect(photo, min_score=0, mask=mask)
    assert np.isfinite(found.boxes).all()
    assert np.isfinite(found.scores).all()


CASES = [pixels, network, propose, match, trace, refine, suppress, programmes, points, tensor] * 4 + [
    detection
]
