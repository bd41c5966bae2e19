"""Generated jobs with parts that vary as real ones do, among other parts that must not be taken for them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import sketchdet_native as sd
from training.scenes import shapes
from training.scenes.kinds import warped
from training.scenes.textures import log_uniform, smooth_noise

from .jobs import Job, Pixels, Shot, Thing, photographed
from .marks import printed_page

Image = NDArray[np.float32]
BODIES = [shapes.machine] * 3 + [shapes.polygon, shapes.box] * 2
BODIES += [
    shapes.compound,
    shapes.disc,
    shapes.vessel,
    shapes.symmetric,
    shapes.blob,
    shapes.creature,
    shapes.swimmer,
    shapes.crowned,
]
FRAME = (420, 540)  # The height and width of a photo, in pixels.
SUPERSAMPLING = 2  # Parts are drawn so many times larger, and then shrunk.


@dataclass(frozen=True)
class Design:
    """A kind of part, with a diagonal of 1. A detail is a polygon and its colour, or None for a hole."""

    body: list[shapes.Points]
    details: list[tuple[shapes.Points, NDArray[np.float64] | None]]
    colour: NDArray[np.float64]
    grain: float  # The depth of its surface's texture, as a share of its brightness.
    shine: float  # The brightness of its glints, in grey levels.
    variety: float  # How far one part's edges lie from another's, in diagonals.
    # What it lies on, which is never quite in the same place: polygons and their colours.
    fixture: list[tuple[shapes.Points, NDArray[np.float64]]]


def _colour(rng: Generator, colourful: bool) -> NDArray[np.float64]:
    return (rng.uniform(15, 235) * np.exp(rng.normal(0, 0.55 if colourful else 0.04, 3))).clip(5, 250)


def _body(rng: Generator) -> list[shapes.Points]:
    pieces = BODIES[rng.integers(len(BODIES))](rng)
    low, high = np.concatenate(pieces).min(axis=0), np.concatenate(pieces).max(axis=0)
    if min(high - low) < 0.2 * max(high - low):  # Draw again, since any two thin bars are alike.
        return _body(rng)
    return [(piece - (low + high) / 2) / np.hypot(*(high - low)) for piece in pieces]


def _details(rng: Generator, body: list[shapes.Points], colourful: bool, only_holes: bool) -> list:
    half = np.concatenate(body).max(axis=0)
    if only_holes:
        return [
            (
                shapes.disc(rng)[0] * rng.uniform(0.1, 0.4) * half.min() + rng.uniform(-0.5, 0.5, 2) * half,
                None,
            )
            for _ in range(rng.integers(3))
        ]
    tones = [_colour(rng, colourful and rng.random() < 0.5), _colour(rng, False), None]
    polygons = [polygon for _ in range(rng.integers(3)) for polygon in shapes.fittings(rng)]
    return [
        (polygon * half * 0.85, tones[k * 3 // len(polygons) % (2 + len(polygons) % 2)])
        for k, polygon in enumerate(polygons)
    ]


def _nozzle(rng: Generator) -> list:
    radii, tones = (
        np.sort(rng.uniform(0.2, 0.55, rng.integers(2, 6)))[::-1],
        [_colour(rng, False) for _ in range(2)],
    )
    return [(shapes.CIRCLE * radius, tones[k % 2]) for k, radius in enumerate(radii)]


def _board(rng: Generator) -> list:
    pitch, tone = rng.uniform(0.15, 0.3), _colour(rng, False)
    steps = np.arange(-1.3, 1.3, pitch)
    tracks = [shapes.rounded_box(0.08 * pitch, 1.4, 0) + np.array([x + pitch / 2, 0]) for x in steps]
    holes = [shapes.CIRCLE * 0.2 * pitch + (x, y) for x in steps for y in steps]
    return [(polygon, tone) for polygon in (*tracks, *holes)]


def _pins(rng: Generator, body: list[shapes.Points]) -> list[shapes.Points]:
    """A row of leads along two sides."""
    half, count = np.concatenate(body).max(axis=0), rng.integers(2, 9)
    pin = shapes.rounded_box(rng.uniform(0.25, 0.5) * half[0] / count, rng.uniform(0.04, 0.1), 0.2)
    return [pin + half * (x, side) for x in np.linspace(-0.8, 0.8, count) for side in (-0.9, 0.9)]


def _design(rng: Generator, colourful: bool, is_drawn: bool) -> Design:
    body, is_real = _body(rng), rng.random() < 0.55 and not is_drawn
    pins, metal = _pins(rng, body) * (rng.random() < 0.25), _colour(rng, False)
    return Design(
        body + pins,
        _details(rng, body, colourful, is_drawn) + [(pin, metal) for pin in pins if not is_drawn],
        _colour(rng, colourful),
        log_uniform(rng, 0.03, 0.35) if is_real else log_uniform(rng, 0.01, 0.08),
        rng.uniform(40, 220) * (is_real and rng.random() < 0.6),
        log_uniform(rng, 0.003, 0.022) if is_real else log_uniform(rng, 0.0002, 0.003),
        _nozzle(rng) if is_real and rng.random() < 0.3 else [],
    )


def _flawed(rng: Generator, design: Design) -> Design:
    """The design with one more hole or notch, or one detail less. It still counts as that part."""
    if design.details and rng.random() < 0.4:
        areas = [cv2.contourArea(np.float32(polygon)) for polygon, _ in design.details]
        return replace(design, details=[d for k, d in enumerate(design.details) if k != np.argmin(areas)])
    piece = design.body[rng.integers(len(design.body))]
    place = piece[rng.integers(len(piece))] * rng.uniform(0.3, 1)
    return replace(
        design, details=[*design.details, (shapes.blob(rng)[0] * rng.uniform(0.03, 0.1) + place, None)]
    )


def _other_part(rng: Generator, design: Design, colourful: bool, is_drawn: bool) -> Design:
    """A different part that resembles the design: in other colours, other proportions or the same colour."""
    choice = rng.random()
    if choice < 0.3 and colourful and not is_drawn and np.ptp(design.colour) > 0.6 * design.colour.mean():
        turn = rng.integers(3)

        def recoloured(colour: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.roll(colour, turn) if turn else np.full(3, colour.mean())

        details = [
            (polygon, None if colour is None else recoloured(colour)) for polygon, colour in design.details
        ]
        return replace(design, colour=recoloured(design.colour), details=details)
    body = _body(rng)
    # Two plain bodies from one maker can be much the same, so change the proportions too.
    wider = np.exp(rng.choice([-1, 1]) * rng.uniform(0.18, 0.4) * np.array([1, -1]))
    if choice < 0.42:
        return replace(
            design, body=[p * wider for p in design.body], details=[(p * wider, c) for p, c in design.details]
        )
    body = [piece * wider for piece in body]
    return replace(design, body=body, details=_details(rng, body, colourful, is_drawn))


def _card(rng: Generator, design: Design) -> Design:
    """Something with a straight edge that hides one side of a part."""
    points, turn = np.concatenate(design.body), shapes.rotation(rng.uniform(0, 7))
    along = (points @ turn)[:, 0]
    edge = along.max() - np.ptp(along) * rng.uniform(0.1, 0.4)
    card = np.array([(edge, -0.6), (0.7, -0.6), (0.7, 0.6), (edge, 0.6)]) @ turn.T
    return Design([card], [], _colour(rng, True), log_uniform(rng, 0.005, 0.1), 0, 0, [])


def _paint(rng: Generator, image: Image, design: Design, matrix: NDArray[np.float64]) -> Image:
    """Paints a part, which the 2x3 `matrix` takes into the image. Gives how much of each pixel it covers."""
    size = np.sqrt(abs(np.linalg.det(matrix[:, :2])))
    polygons = warped(rng, [*design.body, *(polygon for polygon, _ in design.details)], design.variety)
    polygons[len(design.body) :] = [
        p + rng.normal(0, design.variety / 2, 2) for p in polygons[len(design.body) :]
    ]
    polygons = [polygon @ matrix[:, :2].T + matrix[:, 2] for polygon in polygons]
    cover = np.zeros(image.shape[:2], np.float32)
    x0, y0 = np.floor(np.concatenate(polygons).min(axis=0) - 2).clip(0).astype(int)
    x1, y1 = np.minimum(np.concatenate(polygons).max(axis=0) + 2, image.shape[1::-1]).astype(int)
    if min(x1 - x0, y1 - y0) < 2:
        return cover
    shape = (y1 - y0, x1 - x0)

    def share(pieces: list[shapes.Points]) -> Image:
        fine = shapes.fill(
            [(p - (x0, y0)) * SUPERSAMPLING for p in pieces], tuple(SUPERSAMPLING * side for side in shape)
        )
        return cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)

    alpha, paint = share(polygons[: len(design.body)]), np.full((*shape, 3), design.colour, np.float32)
    for polygon, (_, colour) in zip(polygons[len(design.body) :], design.details, strict=True):
        if colour is None:
            alpha *= 1 - share([polygon])
        else:
            paint += (np.float32(colour * np.exp(rng.normal(0, 15 * design.variety))) - paint) * share(
                [polygon]
            )
    texture = smooth_noise(rng, shape, max(size / 40, 2.5)) * design.grain
    paint *= np.exp(texture + smooth_noise(rng, shape, size / 2) * 12 * design.variety)[..., None]
    glints = (smooth_noise(rng, shape, max(size / 9, 2), log_uniform(rng, 0.5, 2)) - 1.1).clip(0, 1)
    paint += design.shine * glints[..., None]
    window = image[y0:y1, x0:x1]
    window += (paint - window) * alpha
    cover[y0:y1, x0:x1] = alpha[..., 0]
    return cover


def _paint_fixture(rng: Generator, image: Image, design: Design, matrix: NDArray[np.float64]) -> None:
    slip = rng.normal(0, 0.035, 2)
    turn = shapes.rotation(rng.normal(0, 0.04))
    for polygon, colour in design.fixture:
        points = (polygon @ turn + slip) @ matrix[:, :2].T + matrix[:, 2]
        cv2.fillPoly(image, [np.int32(points * 16)], colour.tolist(), shift=4)


def _ground(
    rng: Generator, shape: tuple[int, int], colour: NDArray[np.float64], busy: Pixels | None
) -> Image:
    if busy is not None:
        return cv2.resize(busy, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
    grain = smooth_noise(rng, shape, log_uniform(rng, 2, 60)) * log_uniform(rng, 0.005, 0.08)
    return np.float32(colour) * np.exp(grain)[..., None]


def _pose(degrees: float, size: float, place: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.c_[shapes.rotation(np.radians(degrees)) * size, place]


def _outline(design: Design, size: float) -> sd.Sketch:
    side = 1200
    mask = shapes.fill([piece * 1000 + side / 2 for piece in design.body], (side, side))
    for polygon, _ in design.details:
        mask &= ~shapes.fill([polygon * 1000 + side / 2], (side, side))
    borders = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    paths = [
        cv2.approxPolyDP(border, 1, True)[:, 0] + 0.5 - side / 2 for border in borders if len(border) > 40
    ]
    return sd.Sketch([sd.Contour(path * size / 1000, True) for path in paths if len(path) > 2], (0, 0))


def _example(
    rng: Generator, design: Design, size: float, ground: NDArray[np.float64], is_masked: bool
) -> sd.Sketch:
    half = (
        np.concatenate(design.body).max(axis=0) * size
        + rng.uniform(2, 3 + 0.1 * size)
        + is_masked * 0.15 * size
    )
    count = 1 if is_masked or rng.random() < 0.7 else rng.integers(2, 9)
    pictures, covers = zip(
        *(_picture(rng, design, size, ground, half, is_masked) for _ in range(count)), strict=True
    )
    return sd.Sketch.from_example(list(pictures), mask=covers[0] > 0.5 if is_masked else None).with_origin(
        *half
    )


def _picture(
    rng: Generator,
    design: Design,
    size: float,
    ground: NDArray[np.float64],
    half: shapes.Points,
    is_masked: bool,
) -> tuple[Pixels, Image]:
    """An example's pixels, and the share of each that the part covers."""
    image = _ground(rng, tuple(np.ceil(2 * half[::-1]).astype(int).tolist()), ground, None)
    _paint_fixture(rng, image, design, _pose(0, size, half))
    if not design.fixture and not is_masked and rng.random() < 0.25:  # It was cropped out of a crowd.
        for turn in rng.uniform(0, 7) + np.arange(rng.integers(2, 7)) * np.pi / 3:
            aside = np.array([np.cos(turn), np.sin(turn)])
            width = np.ptp(np.concatenate(design.body) @ aside) * size
            _paint(rng, image, design, _pose(0, size, half + aside * width))
    cover = _paint(rng, image, design, _pose(0, size, half))
    return photographed(rng, image, 0.2), cover


def _shot(rng: Generator, job: Job, design: Design, others: list[Design], size: float, image: Image) -> Shot:
    least, greatest = job.options["scale"] or (0.6, 1.6)
    frame, placed = np.array(FRAME[::-1]), []
    parts = rng.permutation([design] * rng.integers(4) + others)
    for part in rng.choice([design, design, *others[:1]], 1) if design.fixture else parts:
        scale = size * log_uniform(rng, least, greatest * 1.0001) * np.exp(rng.normal(0, design.variety))
        margin = np.minimum(scale * rng.choice([0.2, 0.5, 0.5]), frame / 2)
        places = rng.uniform(margin, frame - margin, (6, 2))
        place = max(places, key=lambda p: min((np.hypot(*(p - q)) for _, q, _, _ in placed), default=0))
        painted = _flawed(rng, part) if part is design and size > 70 and rng.random() < 0.25 else part
        matrix = _pose(rng.uniform(-1, 1) * job.options["rotation"], scale, place)
        whole = _paint(
            rng,
            np.zeros((round(2 * scale),) * 2 + (3,), np.float32),
            part,
            _pose(0, scale, np.full(2, scale)),
        ).sum()
        _paint_fixture(rng, image, part, matrix)
        covers = [_paint(rng, image, painted, matrix)]
        if (chance := rng.random()) < 0.2:
            covers.append(_paint(rng, image, _card(rng, part), matrix))
        elif chance < 0.35:
            thing = replace(_design(rng, True, False), shine=0)
            covers.append(
                _paint(
                    rng,
                    image,
                    thing,
                    _pose(
                        rng.uniform(0, 360),
                        scale * rng.uniform(0.6, 1.4),
                        place + rng.normal(0, 0.35 * scale, 2),
                    ),
                )
            )
        placed.append((part is design, place, scale, covers[0] / max(whole, 1)))
        for k, (_, _, _, shown) in enumerate(placed):
            for cover in covers[k + 1 == len(placed) :]:
                shown *= 1 - cover
    things = [
        Thing("part", tuple(place), max(0.08 * scale, 2), shown.sum() > 0.6)
        for is_it, place, scale, shown in placed
        if is_it
    ]
    return Shot(photographed(rng, image, rng.choice([0.1, 0.5, 1])), things)


def part_job(rng: Generator, busy_photos: list[Pixels]) -> Job:
    """One part, taught from a crop, a masked photo or a drawing."""
    how = rng.choice(["crop", "mask", "drawing"], p=[0.6, 0.15, 0.25])
    colourful, size = (
        rng.random() < 0.6,
        log_uniform(rng, 28 if how == "crop" else 60, 400 if how == "crop" else 230),
    )
    design, ground = _design(rng, colourful, how == "drawing"), _colour(rng, colourful and rng.random() < 0.3)
    while abs(np.log(ground.mean() / design.colour.mean())) < 0.35:
        ground = _colour(rng, False)
    sketch = (
        _outline(design, size) if how == "drawing" else _example(rng, design, size, ground, how == "mask")
    )
    scale = [(1, 1), (0.8, 1.25), None][rng.integers(3)]
    stretch = 1.15 if design.variety > 0.012 and rng.random() < 0.4 else 1
    job = Job(
        f"generated {how}s",
        {"part": sketch},
        {"rotation": rng.choice([15, 180]).item(), "scale": scale, "stretch": stretch},
    )
    for _ in range(3):
        busy = printed_page(rng) if rng.random() < 0.15 else busy_photos[rng.integers(len(busy_photos))]
        is_busy = rng.random() < (0.15 if how == "crop" else 0.7)
        colour = _colour(rng, True) if colourful and rng.random() < 0.15 else ground
        image = _ground(rng, FRAME, colour, busy if is_busy else None)
        others = [_other_part(rng, design, colourful, how == "drawing") for _ in range(rng.integers(1, 4))]
        shot = _shot(rng, job, design, others, size, image)
        job.shots.append(shot if colourful else shot._replace(pixels=shot.pixels[..., 1].copy()))
    if design.fixture:  # With no part on it.
        _paint_fixture(
            rng, image := _ground(rng, FRAME, ground, None), design, _pose(0, size, np.array(FRAME[::-1]) / 2)
        )
        job.shots.append(Shot(photographed(rng, image, 0.3), []))
    job.shots.append(Shot(busy_photos[rng.integers(len(busy_photos))], []))
    return job


def fixture_job(rng: Generator) -> Job:
    """A large part on a board whose holes and tracks repeat, and so fit its example in many places."""
    colourful, size = rng.random() < 0.7, rng.uniform(180, 330)
    design = _design(rng, colourful, False)
    design = replace(
        design,
        body=[0.75 * piece for piece in design.body],
        details=[(0.75 * polygon, colour) for polygon, colour in design.details],
        variety=log_uniform(rng, 0.005, 0.025),
        fixture=_board(rng),
    )
    ground, half = _colour(rng, colourful), np.concatenate(design.body).max(axis=0) * size + 0.12 * size
    pictures = [_picture(rng, design, size, ground, half, False)[0] for _ in range(rng.choice([1, 1, 3, 6]))]
    sketch = sd.Sketch.from_example(pictures).with_origin(*half)
    job = Job("generated fixtures", {"part": sketch}, {"rotation": 15, "scale": 1})
    for _ in range(3):
        image, place = _ground(rng, FRAME, ground, None), np.array(FRAME[::-1]) / 2 + rng.uniform(-40, 40, 2)
        matrix = _pose(rng.uniform(-8, 8), size, place)
        _paint_fixture(rng, image, design, matrix)
        _paint(rng, image, design, matrix)
        job.shots.append(Shot(photographed(rng, image, 0.3), [Thing("part", tuple(place), 0.1 * size)]))
    return job


def region_job(rng: Generator, busy_photos: list[Pixels]) -> Job:
    """A piece of a photo, sought in other shots of it and in other photos."""
    photo, *others = (busy_photos[k] for k in rng.choice(len(busy_photos), 3, replace=False))
    frame = np.array(photo.shape[1::-1])
    sides = np.minimum(log_uniform(rng, 14, 200) * rng.uniform(0.7, 1.4, 2), frame * 0.6).astype(int)
    x, y = corner = rng.integers(0, frame - sides)
    sketch = sd.Sketch.from_example(photo[y : y + sides[1], x : x + sides[0]]).with_origin(*sides / 2)
    job = Job(
        "generated regions",
        {"part": sketch},
        {"rotation": rng.choice([15, 180]).item(), "scale": [1, None][rng.integers(2)]},
    )
    for _ in range(2):
        zoom = 1 if job.options["scale"] else rng.uniform(0.8, 1.5)
        matrix = _pose(rng.uniform(-1, 1) * job.options["rotation"], zoom, np.zeros(2))
        matrix[:, 2] = frame / 2 - matrix[:, :2] @ (corner + sides / 2 - 0.5) - 0.5
        image = cv2.warpAffine(photo, matrix, frame, borderValue=(128,) * 3).astype(np.float32)
        if rng.random() < 0.3:
            reach = np.hypot(*sides) * zoom
            _paint(
                rng,
                image,
                _design(rng, True, False),
                _pose(0, 0.6 * reach, frame / 2 + rng.choice([-0.5, 0.5], 2) * sides * zoom),
            )
        things = [Thing("part", tuple(frame / 2), max(0.05 * np.hypot(*sides), 2))]
        job.shots.append(Shot(photographed(rng, image, rng.random()), things))
    job.shots += [Shot(other, []) for other in others]
    return job
