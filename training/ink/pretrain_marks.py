"""Train the network that finds a pen's marks, on generated pictures and on real pages of diagrams.

It needs PyTorch, onnx and Hershey-Fonts.
"""

from pathlib import Path
from typing import NamedTuple

import click
import cv2
import numpy as np
import torch
from corpus import DATA, spg, spg_categories
from diagrams import Diagram
from paper import log_uniform, pictured
from real_pages import DIAGRAMS, is_frame, real_pages
from torch import nn
from torch.nn import functional

from sketchdet_native.sketch.raster import square
from sketchdet_native.sketch.reading.lighting import even_out
from sketchdet_native.sketch.reading.pen_marks import WEIGHTS, channel_range, ink_strength, network_input
from training.manifest import record

PAPER, UNSURE, INK = range(3)  # A pixel's label. Where two pages are laid over each other, the greater wins.
GENERATED_PAGES = 900
CROP_PX = 160
BATCH_CROPS = 10
LEARNING_RATE = 6e-3
INK_LOSS_WEIGHT = 1.5  # Paper has 1. A gap in a line harms the reading of a diagram more than a speck does.
LABEL_SLACK_PX = 12  # How far ink may lie from its labelled box or path.
RULING_PERCENTILE = 98  # The ruling's darkness is this percentile of that between the labelled things.
MAX_PLAIN_RULING_SHARE = 0.15  # A page is plain if its ruling has less than this share of its ink's darkness.


class Labelled(NamedTuple):
    planes: np.ndarray
    labels: np.ndarray
    strength: float


def generated_page(rng, doodles):
    shape = tuple(rng.integers(2 * CROP_PX, 800, 2).tolist())
    kind = rng.choice(["diagram", "doodle", "blank"], p=[0.6, 0.25, 0.15])
    paths, width_px = [], 0
    if kind == "diagram":
        things, size_px = Diagram(rng, neatness=rng.choice([0, 0, 0.7, 1])).things, log_uniform(rng, 9, 45)
        paths = [size_px * np.column_stack([z.real, z.imag]) for thing in things for z in thing.strokes]
        width_px = max(size_px * log_uniform(rng, 0.06, 0.22), 1)
    elif kind == "doodle":
        scale = rng.uniform(0.4, 1) * min(shape) / 255
        paths = [scale * stroke for stroke in doodles[rng.integers(len(doodles))].strokes]
        width_px = log_uniform(rng, 1.2, 16)
    if paths:
        shift = np.array(shape[::-1]) / 2 - np.concatenate(paths).mean(0)
        paths = [path + shift for path in paths]
        for _ in range(rng.poisson(1.5)):  # Long lines, drawn with a ruler or along the ruling.
            middle, slope = rng.random(2) * shape[::-1], rng.normal(0, 0.01) * rng.integers(2)
            way = rng.permutation([1, slope])
            paths.append(middle + np.outer(rng.uniform(50, 400, 2) * (-1, 1), way))
    picture, ink = pictured(rng, paths, shape, width_px)
    planes = channel_range(even_out(picture).darkness)
    return Labelled(planes, INK * ink.view(np.uint8), ink_strength(planes))


def real_page(page):
    """A real page with a label for each pixel, and whether its paper is plain.

    Near a labelled thing, what is darker than the ruling is ink. Away from all of them, what is no darker is
    paper. The rest is UNSURE, and is not learned from.
    """
    planes = channel_range(even_out(page.pixels()).darkness)
    darkness, near = planes[1], np.zeros(planes.shape[1:], np.uint8)
    boxes = [(box, is_frame(page, number)) for number, (_, box) in enumerate(page.shapes)]
    for box, is_hollow in [*boxes, *((box, False) for box in page.texts)]:
        cv2.rectangle(near, box[:2].astype(int), box[2:].astype(int), 1, 25 if is_hollow else cv2.FILLED)
    cv2.polylines(near, [np.array(arrow["path"], np.int32) for arrow in page.arrows], False, 1)
    near = cv2.dilate(near, square(2 * LABEL_SLACK_PX + 1)) > 0
    x, y, width, height = cv2.boundingRect(near.view(np.uint8))
    inside = np.zeros_like(near)
    inside[y : y + height, x : x + width] = True
    ink_level = np.percentile(darkness[near], 97)
    ruling = np.percentile(darkness[inside & ~near], RULING_PERCENTILE)
    peak = cv2.dilate(darkness, square(5))
    is_dark = darkness > max(1.25 * ruling, 0.25 * ink_level)
    may_be_ink = (darkness > 0.4 * peak) & (darkness > max(0.12 * ink_level, 0.6 * ruling))
    labels = np.where(may_be_ink & (near | (inside & (darkness > ruling))), UNSURE, PAPER).astype(np.uint8)
    labels[near & is_dark & (darkness > 0.5 * peak)] = INK
    # A line that was drawn along the ruling is hardly darker than that, but it is the darkest near its label.
    is_darkest = (darkness > 0.7 * cv2.dilate(darkness, square(19))) & (darkness > 0.85 * ruling)
    labels[solid_lines(page, labels.shape) & is_darkest & may_be_ink] = INK
    return Labelled(planes, labels, ink_strength(planes)), ruling < MAX_PLAIN_RULING_SHARE * ink_level


def solid_lines(page, shape):
    """Where the labels put an unbroken line: along a box, a frame or a solid arrow."""
    lines = np.zeros(shape, np.uint8)
    paths = [np.array(arrow["path"], np.int32) for arrow in page.arrows if not arrow["dashed"]]
    cv2.polylines(lines, paths, False, 1, LABEL_SLACK_PX)
    for number, (kind, box) in enumerate(page.shapes):
        if kind == "box" or is_frame(page, number):
            cv2.rectangle(lines, box[:2].astype(int), box[2:].astype(int), 1, LABEL_SLACK_PX)
    return lines > 0


def crop(rng, pages, zooms, on_ink):
    """A random square of one of the pages, turned and flipped. With `on_ink`, it tries to show some ink."""
    planes, labels, strength = pages[rng.integers(len(pages))]
    side = min(round(CROP_PX / log_uniform(rng, *zooms)), *labels.shape)
    for _ in range(6 if on_ink else 1):
        # Corners beyond the page are moved back onto it, so that its edges are seen often.
        top, left = (np.clip(rng.integers(-side // 2, n - side // 2), 0, n - side) for n in labels.shape)
        window = np.s_[top : top + side, left : left + side]
        if (labels[window] == INK).mean() > 0.015:
            break
    size = CROP_PX, CROP_PX
    shares = cv2.resize(labels[window] * np.uint8(100), size)
    layers = [*(cv2.resize(plane[window], size) for plane in planes), (shares > 40) + np.uint8(shares > 140)]
    stack = np.rot90(layers, rng.integers(4), (1, 2))[:, :: rng.choice([1, -1])]
    return Labelled(stack[:2], stack[2], strength)


def example(rng, generated, real, plain):
    """The input and labels of a crop. Some get the real ink of a plain page laid over them."""
    is_overlaid = rng.random() < 0.4
    pages, zooms = (real, (0.75, 1.4)) if rng.random() < 0.5 else (generated, (1, 1))
    planes, labels, strength = crop(rng, pages, zooms, not is_overlaid and rng.random() < 0.6)
    if is_overlaid:
        ink = crop(rng, plain, (0.8, 1.3), True)
        darkness = ink.planes * np.float32(min(strength * rng.uniform(0.6, 1.3), 240) / ink.strength / 255)
        planes = (255 - (255 - planes) * (1 - darkness.clip(0, 1))).astype(np.uint8)
        labels = np.maximum(labels, ink.labels)
    if rng.random() < 0.2:  # A grey picture
        planes = planes[[rng.integers(2)] * 2]
    return network_input(np.ascontiguousarray(planes), strength * np.exp(rng.normal(0, 0.2))), labels


def layer(inputs, outputs, side=3, stride=1, dilation=1):
    padding = dilation * ((side - 1) // 2)
    convolution = nn.Conv2d(inputs, outputs, side, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class UNet(nn.Module):
    """Works at a half to a sixteenth of the size, and gives the logits of 2x2 pixels for each cell."""

    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList(
            [
                layer(2, 16, 4, 2),
                layer(16, 16, stride=2),
                nn.Sequential(layer(16, 32, stride=2), layer(32, 32)),
                nn.Sequential(layer(32, 32, stride=2), layer(32, 32), layer(32, 32, dilation=2)),
            ]
        )
        self.up = nn.ModuleList(
            [layer(32, 16), layer(16, 16), nn.Sequential(layer(16, 8), nn.Conv2d(8, 4, 1))]
        )

    def forward(self, state):
        levels = []
        for down in self.down:
            levels.append(state := down(state))
        for up, level in zip(self.up, levels[-2::-1], strict=True):
            state = up(level + functional.interpolate(state, scale_factor=2.0))
        return state


def train(examples, steps):
    network = UNet().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.08
    )
    total = 0
    for step in range(1, steps + 1):
        batch = zip(*(examples() for _ in range(BATCH_CROPS)), strict=True)
        inputs, labels = (torch.from_numpy(np.stack(column)) for column in batch)
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(inputs.contiguous(memory_format=torch.channels_last))
        labels = functional.pixel_unshuffle(labels[:, None], 2).contiguous(memory_format=torch.channels_last)
        is_ink = (labels == INK).float()
        weights = INK_LOSS_WEIGHT * is_ink + (labels == PAPER)
        loss = functional.binary_cross_entropy_with_logits(logits.float(), is_ink, weights)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        total = 0.99 * total + 0.01 * loss.item()
        if step % 500 == 0:
            click.echo(f"step {step}: loss {total:.4f}")
    return network.eval()


def export(network, path):
    """As ONNX. The weights are rounded to 16 bits, which halves their size in a wheel."""
    for module in network.modules():
        if isinstance(module, nn.Sequential) and isinstance(module[-1], nn.ReLU):
            module[0], module[1] = nn.utils.fuse_conv_bn_eval(module[0], module[1]), nn.Identity()
    torch.onnx.export(
        network.half().float().to(memory_format=torch.contiguous_format),
        torch.zeros(1, 2, CROP_PX, CROP_PX),
        path,
        dynamo=False,
        opset_version=13,
        input_names=["darkness"],
        dynamic_axes={"darkness": {2: "height", 3: "width"}},
    )


@click.command(help=__doc__)
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), default=DATA)
@click.option("--diagrams", type=click.Path(file_okay=False, path_type=Path), default=DIAGRAMS)
@click.option("--out", type=Path, default=WEIGHTS)
@click.option("--steps", default=18_000, help="Training does about 45 a second.")
@click.option("--seed", default=0)
def main(data, diagrams, out, steps, seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    doodles = [drawing for category in spg_categories(data) for drawing in spg(data, category)[:50]]
    generated = [generated_page(rng, doodles) for _ in range(GENERATED_PAGES)]
    labelled = [real_page(page) for page in real_pages(diagrams)]
    real, plain = [page for page, _ in labelled], [page for page, is_plain in labelled if is_plain]
    export(train(lambda: example(rng, generated, real, plain), steps), out)
    record(out, "make ink-picture-weights", seed)


if __name__ == "__main__":
    main()
