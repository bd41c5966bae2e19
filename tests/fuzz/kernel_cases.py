"""For each group of kernels, one random use. `fuzz` is a `Spoiler` and `core` the module under test."""

import numpy as np

import sketchdet_native as sd
from sketchdet_native.backends import structs, tuning
from sketchdet_native.detect.exact import pose_grid
from sketchdet_native.detect.exact.search import Matches
from sketchdet_native.detect.exact.settings import CUES, SETTINGS, method
from sketchdet_native.detect.stages.weights import DATA, boundary_network
from tests.kernels.exact_jobs import JOBS, as_tuples, tables
from tests.kernels.exact_shapes import PLATE, pose, taught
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
    level = fuzz.call("find_level", core.find_level, *maps, 2.0, tuning.CONTOURS, fuzz.threads())
    if fuzz.pick([False, False, True]):
        lines = np.c_[fuzz.reals(9, 4, spread=60), fuzz.rng.random(9)]
        level = fuzz.call("level_from_lines", core.level_from_lines, lines, height, width, 2.0)
    assert level.starts[-1] == len(level.edgels)
    assert np.isfinite(level.edgels).all()
    assert np.isfinite(level.lines).all()
    return level


def _layers(fuzz, core, count):
    """Layers, and one of them for each of `count` candidates."""
    level, cells_px = _level(fuzz, core), [1.0, 2.0, 2.83, 4.0, 11.3, 500.0]
    picture = fuzz.picture(fuzz.side(), fuzz.side(), 4)[: fuzz.pick([0, None, None])]
    recipes = [
        structs.LayerRecipe(level, fuzz.pick(cells_px), level, fuzz.pick(cells_px), picture, 2.0)
        for _ in range(fuzz.pick([1, 2]))
    ]
    layers = tuple(fuzz.call("make_layers", core.make_layers, recipes, tuning.EDGELETS, fuzz.threads()))
    return layers, fuzz.rng.integers(len(recipes), size=count)


def _starts(fuzz, core, count):
    layers, layer = _layers(fuzz, core, count)
    bends = fuzz.pick([np.tile(np.eye(2, 3), (count, 16, 1, 1)), fuzz.reals(count, 16, 2, 3)])
    return layers, structs.Starts(np.zeros(count, int), layer, _poses(fuzz, count), fuzz.reals(count), bends)


def cut(fuzz, core):
    shape, count = (fuzz.side(), fuzz.side()), fuzz.pick([1, 2, 30])
    bodies = fuzz.reals(fuzz.pick([1, 3]), fuzz.pick([1, 5, 40]), 2, spread=fuzz.pick([20, 99]))
    points, flags = fuzz.reals(2, count, 2, spread=30), fuzz.rng.random((2, count)) < 0.6
    fit = structs.PatchFit(bodies, *points, fuzz.rng.integers(count, size=count), *flags)
    fuzz.call("segment_object", core.segment_object, fuzz.picture(*shape, 3), fit, tuning.SEGMENTATION)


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
        wide, narrow, side = fuzz.pick([5, 13, 16]), fuzz.pick([1, 3, 5]), fuzz.pick([1, 3])
        shapes = [(wide, 2, 2, 6), (narrow, 3, 3, wide), (fuzz.pick([1, 3, 17]), side, side, narrow)]
        layout = np.array([[1, -1, fuzz.pick([0, 3, 99])], fuzz.pick([[1, -1, 0], [2, 0, 1]]), [1, -1, 0]])
    weights = [fuzz.rng.integers(-1, 2, shape, np.int8) for shape in shapes]
    affines = [fuzz.rng.integers(1, fuzz.pick([30, 512]), (2, shape[0])) for shape in shapes]
    built = fuzz.call("Network", core.Network, weights, affines, layout)
    fuzz.call("Network.run", built.run, fuzz.picture(fuzz.side(), fuzz.side(), 4), fuzz.threads())


def propose(fuzz, core):
    shape = tuple(fuzz.pick(sizes) for sizes in ([1, 3], [1, 2], [1, 3, 32], [1, 2, 5]))
    edgelets = fuzz.reals(*shape, 4, 3, spread=fuzz.pick([3, 30.9])).astype(np.int8)
    edgelets[..., 0] %= 12
    weights = np.full(shape[3], 85 // shape[3], np.uint8)
    table = structs.TemplateTable(
        edgelets, weights, fuzz.reals(*shape[:3], 2, 3, spread=30), fuzz.reals(2, spread=fuzz.pick([1, 400]))
    )
    for _ in range(fuzz.pick([0, 1, 2])):
        shifts = fuzz.reals(*shape[:3], 2, spread=8.9).astype(np.int8)
        table = table._replace(limbs=(table._replace(shifts=shifts, parts=np.array([1, 15])),))
    templates, count = fuzz.call("Templates", core.Templates, table), fuzz.pick([0, 1, 3])
    layers, layer = _layers(fuzz, core, count)
    scans = structs.Scans(
        layer * 0, layer, *(fuzz.rng.integers(n, size=count) for n in shape[:2]), fuzz.reals(count)
    )
    allowed = fuzz.rng.integers(2, size=fuzz.pick([(0, 0), (1, 1), (5, 9)]), dtype=np.uint8)
    where = np.array([fuzz.pick([0, 1, 40])]), structs.Region(allowed, fuzz.pick([0.01, 8.0]))
    fuzz.call("propose", core.propose, (templates,), layers, scans, *where, tuning.SCAN, fuzz.threads())
    fuzz.call("scores_as_drawn", core.scores_as_drawn, (templates,), layers, scans, tuning.SCAN, 2)
    fuzz.call("edgelet_evidence", core.edgelet_evidence, layers[0])
    stored = [fuzz.picture(6, fuzz.pick([1, 2, 26]), fuzz.pick([2, 3, 6, 104]))] * 2
    areas = fuzz.rng.integers(1, 3, (2, fuzz.pick([0, 1, 3]), 4))
    fuzz.call("scan_stored", core.scan_stored, templates, stored, areas, tuning.SCAN)


def match(fuzz, core):
    parents, count = _parents(fuzz), fuzz.pick([0, 1, 2, 9])
    spread = fuzz.pick([0.001, 0.1, 0.35, 0.7])
    knots = [fuzz.rng.uniform(-spread, spread, (fuzz.pick([2, 3, 6]), 2)) for _ in range(count)]
    links = fuzz.rng.integers(len(parents), size=count), fuzz.rng.integers(count or 1, size=(count // 2, 2))
    table = structs.PartTable(parents, fuzz.reals(len(parents), 2) * 0.7, knots, *links)
    model = fuzz.call("PartModel", core.PartModel, table)
    fuzz.call(
        "match_parts", core.match_parts, (model,), *_starts(fuzz, core, 2), tuning.MATCH, fuzz.threads()
    )


def trace(fuzz, core):
    size, count = fuzz.pick([4, 5, 17, 100, 255, 256]), fuzz.pick([0, 1, 3])
    own = np.arange(size)
    ring = np.stack([np.cos(own * 2 * np.pi / size), np.sin(own * 2 * np.pi / size)], axis=1) * 0.35
    along = np.array([own - 1, own + 1, own - 3, own + 3, own + size // 2])
    along = fuzz.pick([along % size, along.clip(0, size - 1), fuzz.rng.integers(size, size=along.shape)])
    links = np.vstack([along, fuzz.rng.integers(fuzz.pick([1, 3, 16]), size=(2, size))])
    basis = fuzz.reals(size, 2, 32, spread=fuzz.pick([0.01, 0.1, 1, 1e3]))
    points, spacing = fuzz.pick([ring, fuzz.reals(size, 2) / 2]), fuzz.pick([0.0002, 0.02, 1.0])
    probes = structs.Probes(fuzz.rng.integers(size, size=9), fuzz.reals(9, 2))
    table = structs.OutlineTable(points, *links, *fuzz.reals(7, size), *[probes] * 4, basis, spacing)
    outline = fuzz.call("Outline", core.Outline, table)
    with np.load(DATA / "verifier_flexible.npz") as data:
        weights = structs.VerifierTable(**{name: fuzz.reals(*data[name].shape) for name in data})
    verifier = fuzz.call("Verifier", core.Verifier, weights)
    options = tuning.TRACE._replace(reaches=fuzz.pick([(0.1, 0.06, 0.03), (1.0,), (1e-9, 1.0)]))
    scoring = structs.Scoring(0, 1e6, fuzz.reals(1, 3), fuzz.reals(1))
    how = verifier, options, tuning.CUES, scoring, fuzz.pick([False, True]), fuzz.threads()
    layers, starts = _starts(fuzz, core, count)
    fits = fuzz.call("fit", core.fit, (outline,), layers, starts, *how)

    shapes = fuzz.pick([[(32, 32, 16, 8)], [(3, 3, 16, 16), (1, 1, 16, 8), (8, 8, 8, 8)]])
    arrays = [fuzz.reals(*shape) for shape in shapes], [fuzz.reals(shape[3]) for shape in shapes]
    figure = fuzz.call("FigureNetwork", core.FigureNetwork, *arrays, [32] if len(shapes) == 1 else [2, 2, 8])
    fits = fits._replace(boxes=fuzz.pick([fits.boxes, fits.boxes * 0, fuzz.reals(count, 4, spread=99)]))
    terms = structs.ReviewTerms(fuzz.reals(1, spread=99), fuzz.reals(1) > 0, 0)
    how = figure, terms, tuning.REVIEW, fuzz.pick([False, True]), fuzz.threads()
    fuzz.call("review", core.review, (outline,), layers, fits, starts.layer, fits, *how)


def suppress(fuzz, core):
    count, points = fuzz.pick([0, 1, 9]), fuzz.pick([0, 1, 9])
    boxes = fuzz.reals(count, 4) + np.float32([-0.5, -0.5, 0.5, 0.5])
    traced, seen = fuzz.reals(count, points, 2), fuzz.reals(count, points) > 0
    fits = structs.Fits(*[None] * len(structs.Fits._fields))._replace(
        log_odds=fuzz.reals(count), boxes=boxes, poses=_poses(fuzz, count), traced=traced, seen=seen
    )
    fuzz.call("suppress", core.suppress, fits, fuzz.rng.integers(2, size=count), tuning.SUPPRESS)


def programmes(fuzz, core):
    rows, parents = fuzz.pick([0, 1, 2, 30]), _parents(fuzz)
    fuzz.call("best_path", core.best_path, fuzz.reals(rows, fuzz.side()), fuzz.reals(rows))
    placements = [fuzz.reals(fuzz.pick([1, 2, 7]), 7) for _ in parents]
    fuzz.call("place_parts", core.place_parts, parents, fuzz.reals(len(parents), 2), placements, 0.7)
    matches = [fuzz.rng.uniform(-3, 3, (fuzz.pick([0, 1, 5, 40]), 5)) for _ in range(fuzz.pick([1, 2, 5]))]
    fuzz.call(
        "stitch_segment",
        core.stitch_segment,
        fuzz.rng.normal(size=(len(matches) + 1, 2)),
        matches,
        tuning.MATCH,
    )
    chains = [np.abs(fuzz.reals(fuzz.pick([0, 1, 8]), 7, spread=4)) for _ in range(2)]
    fuzz.call("match_pair", core.match_pair, *chains, tuning.MATCH)
    pairs = fuzz.reals(3, 3, 2, spread=9), np.abs(fuzz.reals(3, fuzz.pick([0, 1, 9]), 7, spread=9))
    fuzz.call("vote", core.vote, *pairs, fuzz.reals(2), tuning.MATCH)
    subsegment = fuzz.rng.uniform(0, 64, 4), fuzz.pick([1, 4, 99]), fuzz.pick([0, 3, 7])
    fuzz.call(
        "match_subsegment", core.match_subsegment, fuzz.reals(9, 5, spread=60), *subsegment, tuning.MATCH
    )


def points(fuzz, core):
    scattered = fuzz.reals(fuzz.side() - 1, 2, spread=fuzz.pick([1e-20, 10, 1e6]))
    fuzz.call("fit_lines", core.fit_lines, scattered, fuzz.pick([0.0, 1.0]))
    tree = fuzz.call("RangeTree", core.RangeTree, scattered)
    fuzz.call("RangeTree.query", tree.query, fuzz.reals(4, spread=10) + np.float32([-5, -5, 5, 5]))


def tensor(fuzz, core):
    costs = [fuzz.pick([1, 7, 300, 16000]) for _ in range(3)]
    options = structs.TensorOptions(fuzz.side(), fuzz.side(), fuzz.pick([1, 2, 3, 4, 12, 30]), *costs)
    lines = fuzz.reals(fuzz.side() - 1, 4, spread=fuzz.pick([2, 20, 130, 9e5])) + fuzz.pick([0, 2, 20])
    own_costs = fuzz.rng.integers(-5, 20000, len(lines)) // fuzz.pick([1, 1000])
    built = fuzz.call("DistanceTensor", core.DistanceTensor, lines, own_costs, options, fuzz.threads())
    assert fuzz.call("DistanceTensor.distances", built.distances).min() >= 0
    assert (fuzz.call("DistanceTensor.line_costs", built.line_costs, lines[::-1]) >= 0).all()


def _pyramid(fuzz, core):
    """A pyramid, and the number of a level that most have."""
    pyramid = fuzz.call(
        "make_pyramid", core.make_pyramid, _photo(fuzz), fuzz.pick([False, True]), fuzz.threads()
    )
    return pyramid, fuzz.pick([0, 0, 0, 1, 2])


def exact_scan(fuzz, core):
    cells = fuzz.pick([1, 2, 3]), fuzz.pick([False, True]), fuzz.pick([2, 3, 20, 70])
    how = as_tuples(SETTINGS.responses), fuzz.threads()
    responses = fuzz.call("make_responses", core.make_responses, *_pyramid(fuzz, core), *cells, *how)
    ends = np.cumsum([fuzz.pick([1, 2, 9, 256]) for _ in range(fuzz.pick([1, 3]))])
    features = fuzz.reals(64, 4, spread=fuzz.pick([1e-20, 1, 30, 1e6]))
    variants = fuzz.reals(ends[-1], 2, 3, spread=fuzz.pick([0.3, 2, 1e6]))
    how = fuzz.pick([0.0, 0.3, 1.0]), fuzz.pick([0, 5, 9999]), as_tuples(SETTINGS.scan), fuzz.threads()
    peaks = fuzz.call("scan_responses", core.scan_responses, responses, features, variants, ends, *how)
    assert ((peaks.scores > 0) & (peaks.scores <= 1)).all()


def _exact_poses(fuzz, count):
    poses = np.zeros((count, 3, 3), np.float32)
    for k, (x, y, turn) in enumerate(fuzz.reals(count, 3, spread=fuzz.pick([1, 70, 70, 1e6]))):
        scale = np.multiply(fuzz.pick([5e-4, 0.1, 0.5, 1, 1, 3, 9e5]), (fuzz.pick([1, 1, -1, 0.05]), 1))
        slant = fuzz.reals(2, spread=fuzz.pick([1e-9, 0.01, 1, 1e6]))
        poses[k] = pose(abs(x), abs(y), 9 * turn, scale, slant, fuzz.pick([0, 0, 1, -3, 1e6]))
    return poses


def exact_fit(fuzz, core):
    size, count = fuzz.pick([0.01, 0.3, 1, 1, 1e4]), fuzz.pick([0, 1, 3, 40])
    resolutions = [
        taught(PLATE * size, fuzz.pick([8, 64, 136]), fuzz.pick([0, 1]), size * 2.0**k)
        for k in range(fuzz.pick([1, 3]))
    ]
    model = fuzz.call("EdgeModel", core.EdgeModel, resolutions, 100.0 * size)
    (pyramid, level), poses = _pyramid(fuzz, core), _exact_poses(fuzz, count)
    where = model, fuzz.rng.integers(len(resolutions)), pyramid, level, poses
    scales = fuzz.pick([(1.0, 1.0), (0.5, 2.0), (1e-4, 1e6)])
    freedom = pose_grid.Freedom(*scales, fuzz.pick([1.0, 1.3, 20.0]), fuzz.pick([False, True]))
    options = as_tuples(SETTINGS.fit)._replace(least_support=fuzz.pick([0.45, 1e-4]))
    fuzz.call("fit_edges", core.fit_edges, model, pyramid, poses, as_tuples(freedom), options, fuzz.threads())
    fuzz.call("measure_edges", core.measure_edges, *where, fuzz.pick([0.01, 2.0]), fuzz.threads())
    clutter = fuzz.call(
        "find_clutter", core.find_clutter, *where, fuzz.reals(count, spread=9), fuzz.threads()
    )
    assert all((lengths >= 0).all() for lengths in clutter)


def _exact_method(fuzz, core):
    units = fuzz.pick([0, 1, 16])
    fitted = fuzz.reals(units, len(CUES), spread=9), *fuzz.reals(2, units, spread=fuzz.pick([1, 1e6]))
    if fuzz.pick([False, True]):  # Random weights make any fit sure, so that false ones compete and duel.
        return fuzz.call(
            "ExactMethod", core.ExactMethod, as_tuples(SETTINGS), structs.ScoreWeights(*fitted, 3.0)
        )
    return method(core)


def exact_search(fuzz, core):
    """Taught tables, in pieces of a photo that shows their object, or in noise."""
    job, plans = fuzz.pick(list(JOBS)), []
    for model, plan in tables(job):
        built = fuzz.call("ExactModel", core.ExactModel, model)
        plans.append(fuzz.call("ExactPlan", core.ExactPlan, built, plan))
    whole = JOBS[job].photo
    piece = whole[fuzz.side() :, fuzz.side() :][: fuzz.side(), : fuzz.side()]
    photo = fuzz.pick([whole, whole, whole[::2, ::2], piece, _photo(fuzz)])
    near = fuzz.pick([0, 0, 1, 9])
    request = structs.ExactRequest(
        orders=fuzz.rng.integers(3, size=len(plans)),
        min_visible=fuzz.pick([0.0, 0.5, 1.0]),
        effort=fuzz.pick([0.01, 1.0, 1.0, 8.0]),
        mask=fuzz.picture(*photo.shape[:2], 1)[: fuzz.pick([0, 0, None]), :, 0],
        near_plans=fuzz.rng.integers(len(plans), size=near),
        near_poses=_exact_poses(fuzz, near),
        keep_losers=fuzz.pick([False, True]),
    )
    how = request, _exact_method(fuzz, core), lambda: None, fuzz.threads()
    found = Matches(*fuzz.call("search_exact", core.search_exact, photo, tuple(plans), *how))
    assert all(np.isfinite(values).all() for values in found)
    assert ((found.scores >= 0) & (found.scores <= 1)).all()


def alike(fuzz, core):
    photo, scales = _photo(fuzz), fuzz.pick([[1.0], [2.5, 0.5], [0.013]])
    resolutions = [(scale, fuzz.side(), fuzz.side()) for scale in scales]
    fuzz.call("describe_picture", core.describe_picture, photo, *resolutions[0], fuzz.threads())
    maps = fuzz.call("AppearanceMaps", core.AppearanceMaps, photo, resolutions, fuzz.threads())
    places, shape = _poses(fuzz, fuzz.pick([0, 1, 9])), (fuzz.pick([1, 2, 7]), fuzz.pick([1, 5, 16]))
    assert np.isfinite(fuzz.call("read_appearance", core.read_appearance, maps, places, *shape)).all()
    filters = fuzz.reals(fuzz.pick([1, 3]), *shape, 11)
    probe = structs.Probe(filters, np.abs(fuzz.reals(*shape)), *fuzz.reals(3, 11), fuzz.pick([1e-9, 1.0]))
    fuzz.call("compare_appearance", core.compare_appearance, maps, probe, places, fuzz.threads())
    areas = np.sort(fuzz.reals(len(places), 2, 2, spread=fuzz.pick([0.1, 20])), axis=1).reshape(-1, 4)
    fuzz.call("scan_appearance", core.scan_appearance, maps, probe, places, areas, 0.1, fuzz.threads())
    kept = fuzz.call("keep_apart", core.keep_apart, _poses(fuzz, fuzz.side() - 1), fuzz.pick([1.0, np.inf]))
    assert (np.diff(kept) > 0).all()


def counting(fuzz, core):
    """Teaching from any box, a search and marks, on pictures of odd sizes."""
    example = fuzz.rng.integers(0, 256, (fuzz.side() + 8, fuzz.side() + 8, 3), np.uint8)
    sketch = sd.Sketch.from_example(example, box=(0, 0, fuzz.side() + 8, fuzz.side() + 8))
    detector = sd.Detector(sketch, mirror=fuzz.pick([False, True]), threads=fuzz.threads()).with_kernels(core)
    photo = fuzz.pick([example, _photo(fuzz)])
    found = detector.detect(photo, min_score=0)
    better = detector.refined(photo, right=found[1:3], wrong=found[:1])
    for result in (found, better.detect(photo, min_score=0)):
        assert np.isfinite(result.boxes).all()
        assert np.isfinite(result.scores).all()
        assert all(np.isfinite(detection.outline[0]).all() for detection in result[:2])


def inspection(fuzz, core):
    height, width, channels = fuzz.side(), fuzz.side(), fuzz.pick([1, 3])
    seen, low, high = (fuzz.picture(height, width, channels) for _ in range(3))
    gains = fuzz.reals(fuzz.pick([1, 2, 40]), fuzz.pick([1, 5]), channels, spread=fuzz.pick([1, 200]))
    fuzz.call("relight", core.relight, seen, gains, fuzz.pick([0.0, -1e5, 30.0]), low)
    counts, slack_px = fuzz.picture(height, width, 1)[..., 0] // 64, fuzz.pick([0.0, 0.5, 1.5, 4.0])
    excess, peaks = fuzz.call("compare_pixels", core.compare_pixels, seen, low, high, counts, slack_px, 0.2)
    assert excess.max() == peaks.max()
    shape = fuzz.pick([1, 11]), fuzz.pick([1, 3, 20]), fuzz.pick([1, 17])
    cells, examples = fuzz.reals(*shape), fuzz.reals(fuzz.pick([1, 3]), *shape, spread=fuzz.pick([1, 1e5]))
    residuals = fuzz.call("compare_regions", core.compare_regions, cells, examples, fuzz.pick([0, 2, 8]))
    assert np.isfinite(residuals).all()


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


CASES = [inspection, pixels, network, propose, match, trace, suppress, cut, programmes, points, tensor] * 4
CASES += [exact_scan, exact_fit, exact_search] * 4 + [detection]
CASES += [alike] * 4 + [counting]
