"""Training tiles for the boundary network, and the batches cut from them."""

import multiprocessing

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from ..scenes.canvas import Canvas
from ..scenes.shapes import animal, bar, blob, box, creature, polygon, vessel
from ..scenes.textures import Materials, log_uniform

TILE_PX = 192
TILES_PER_TASK = 250
MAKERS = [blob, polygon, *[creature] * 2, animal, *[vessel] * 2, blob, *[box] * 3, bar]
CROWDED_SHARE = 0.3  # The share of the tiles that get many more small objects.
ENLARGED_SHARE = 0.15  # The share that imitate a small photo, enlarged with its grain and JPEG blocks.


def _enlarged(rng: Generator, pixels: NDArray[np.uint8], factor: float) -> NDArray[np.uint8]:
    small = cv2.resize(pixels, (round(TILE_PX / factor),) * 2, interpolation=cv2.INTER_AREA)
    small = cv2.addWeighted(small, 1.5, cv2.GaussianBlur(small, (0, 0), 0.8), -0.5, 0)
    _, coded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))])
    return cv2.resize(cv2.imdecode(coded, cv2.IMREAD_COLOR), (TILE_PX, TILE_PX))


def make_tile(rng: Generator, materials: Materials) -> NDArray[np.uint8]:
    """Six channels: a picture, and its boundary ridge with the doubled normal as 128 + 127 * value."""
    factor = log_uniform(rng, 1.3, 3) if rng.random() < ENLARGED_SHARE else 1.0
    canvas = Canvas(rng, materials, (TILE_PX, TILE_PX), zoom=factor**0.6)
    canvas.scatter(rng.integers(0, 5), (40, 220), MAKERS)
    if rng.random() < 0.25:
        canvas.defocus()
    canvas.scatter(rng.integers(2, 9), (20 * factor**0.5, 130 * factor**0.5), MAKERS)
    if factor == 1 and rng.random() < CROWDED_SHARE:
        canvas.scatter(rng.integers(5, 14), (14, 60), MAKERS)
    pixels = canvas.photograph() if factor == 1 else _enlarged(rng, canvas.photograph(), factor)
    return np.dstack([pixels, np.round(128 + canvas.boundaries * 127).astype(np.uint8)])


def _make_some(seed: tuple[int, int]) -> NDArray[np.uint8]:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    materials = Materials(rng, count=68)
    return np.stack([make_tile(rng, materials) for _ in range(TILES_PER_TASK)])


def make_tiles(count: int, seed: int) -> list[NDArray[np.uint8]]:
    """Stacks of tiles, made on all cores."""
    with multiprocessing.Pool() as pool:
        return pool.map(_make_some, [(seed, task) for task in range(-(-count // TILES_PER_TASK))], 1)


def crops(tiles: Tensor, count: int, side: int) -> tuple[Tensor, Tensor]:
    """Random crops of the tiles and their true boundaries, flipped and with other colours and contrast."""

    def uniform(low: float = 0.0, high: float = 1.0) -> Tensor:
        return torch.rand(count, 1, 1, device=tiles.device) * (high - low) + low

    steps = torch.arange(side, device=tiles.device)
    flip_y, flip_x, transposed = (uniform() < 0.5 for _ in range(3))
    y, x = (
        torch.where(flip, side - 1 - along, along) + uniform(0, TILE_PX - side + 0.99).long()
        for flip, along in ((flip_y, steps[:, None]), (flip_x, steps))
    )
    chosen = torch.randint(len(tiles), (count, 1, 1), device=tiles.device)
    cut = tiles[chosen, torch.where(transposed, x, y), torch.where(transposed, y, x)].float()
    ridge, cos, sin = ((cut[..., 3:] - 128) / 127).unbind(3)
    truth = torch.stack(
        [ridge, torch.where(transposed, -cos, cos), torch.where(flip_y ^ flip_x, -sin, sin)], 1
    )

    order = torch.rand(count, 1, 1, 3, device=tiles.device).argsort()
    colours = cut[..., :3].gather(3, order.expand(-1, side, side, -1)) - 128
    saturation = uniform(0.5, 1.4) * (uniform() > 0.12)
    gain = uniform(0.55, 1.5) * (uniform() - 0.15).sign()
    colours = colours.mean(dim=3, keepdim=True).lerp(colours, saturation[..., None]) * gain[..., None]
    levels = (colours + uniform(98, 158)[..., None]).clamp(0, 255) / 255
    # Half are darkened, which puts faint boundaries beside strong ones, as in a dim room.
    pixels = (255 * levels ** uniform(-0.9, 0.9).clamp(min=0).exp()[..., None]).round()
    return pixels.permute(0, 3, 1, 2), truth
