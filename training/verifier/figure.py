"""The network of cpp/verify/figure_network.h in PyTorch, and how it is fitted.

Besides its outputs, it learns to paint a mask of the thing under each fit. That part is not shipped, but it
teaches the network figure and ground much sooner than one label for each crop would.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from sketchdet_native.backends.constants import CROP_FULL, FIGURE_OUTPUT_STEP
from sketchdet_native.backends.structs import CROP_CHANNELS, RIGHT, SIDES, WHOLE

from .examples import FIGURE, NEAR_IOU, Examples

# Each layer's outputs, kernel side and stride.
LAYERS = ((32, 2, 2), (32, 1, 1), (48, 3, 2), (48, 3, 1), (64, 3, 2), (64, 3, 1), (96, 1, 1))
PAINTED_FROM = (5, 3, 1)  # The layers that the painting reads, coarsest first.
LAST_SIDE = 4  # The cells along each side of the last layer's output.
INPUT_GAIN = 1 / 48  # The factor from a crop's bytes to the network's input.
SIDE_GAIN = 10  # The factor on the shifts of a box's sides, which brings them to about 1 for learning.
BATCH = 128
HEAVIEST = 3  # The most weight of an example. So easy wrong fits, which the verifier rejects, count for less.
NEAR_WEIGHT = 2.5  # The factor on the weight of a fit that overlaps its object.

# The channels of brightness. Each is followed by its two chromas.
COLOURS = [CROP_CHANNELS.index(name) for name in ("brightness", "wide_brightness")]
UPRIGHT, SLANTED = map(CROP_CHANNELS.index, ("upright", "slanted"))


class FigureNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [len(CROP_CHANNELS), *(outputs for outputs, _, _ in LAYERS)]
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(inputs[k], outputs, side, stride, int(side == 3), bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(),
            )
            for k, (outputs, side, stride) in enumerate(LAYERS)
        )
        self.head = nn.Linear(inputs[-1], FIGURE_OUTPUT_STEP)
        # The log odds are means over all cells. Each side of the box is a mean over its own half of them.
        self.pooling = nn.Buffer(torch.full((FIGURE_OUTPUT_STEP, LAST_SIDE, LAST_SIDE), LAST_SIDE**-2.0))
        left = 2.0 * (torch.arange(LAST_SIDE) < LAST_SIDE / 2).expand(LAST_SIDE, -1)
        self.pooling[SIDES] *= torch.stack([left, left.T, 2 - left, 2 - left.T]) / SIDE_GAIN
        self.brushes = nn.ModuleList(nn.Conv2d(LAYERS[k][0], 8, 1) for k in PAINTED_FROM)
        self.painter = nn.Conv2d(8, 1, 1)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Takes crops times `INPUT_GAIN`. Gives the outputs, and the painting at half the crop's size."""
        maps = [crops.permute(0, 3, 1, 2)]
        for layer in self.layers:
            maps.append(layer(maps[-1]))
        paint, *finer = (brush(maps[k + 1]) for brush, k in zip(self.brushes, PAINTED_FROM, strict=True))
        for detail in finer:
            paint = functional.interpolate(paint, scale_factor=2.0) + detail
        cells = self.head(maps[-1].permute(0, 2, 3, 1)).float()
        return (cells * self.pooling.permute(1, 2, 0)).sum(dim=(1, 2)), self.painter(paint.relu()).float()

    @torch.no_grad()
    def arrays(self) -> dict[str, NDArray]:
        """The weights to ship, with batch normalisation folded into the layers and the pooling into the head.

        A weight is stored as a byte, to be multiplied by its output's entry in `steps`.
        """
        fused = [nn.utils.fuse_conv_bn_eval(layer[0], layer[1]) for layer in self.eval().layers]
        weights = [layer.weight.permute(2, 3, 1, 0) for layer in fused]
        weights[0] = weights[0] * INPUT_GAIN
        weights.append(torch.einsum("oi,oyx->yxio", self.head.weight, self.pooling))
        biases = [*(layer.bias for layer in fused), self.head.bias * self.pooling.sum(dim=(1, 2))]
        arrays = {"strides": np.array([*(stride for _, _, stride in LAYERS), LAST_SIDE])}
        for k, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            steps = weight.abs().amax(dim=(0, 1, 2)) / 127 + 1e-12
            arrays[f"weights{k}"] = (weight / steps).round().char().contiguous().numpy()
            arrays[f"steps{k}"], arrays[f"biases{k}"] = steps.numpy(), bias.numpy()
        return arrays


def _varied(crops: Tensor, things: Tensor, sides: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The examples flipped or transposed, with the hue turned, and sometimes with light and dark swapped."""
    across, down, transposed = (torch.rand(3) < torch.tensor([0.5, 0.33, 0.2])).tolist()
    if across:
        crops, things, sides = crops.flip(2), things.flip(2), sides[:, [2, 1, 0, 3]]
    if down:
        crops, things, sides = crops.flip(1), things.flip(1), sides[:, [0, 3, 2, 1]]
    if transposed:
        crops, things, sides = crops.transpose(1, 2), things.transpose(1, 2), sides[:, [1, 0, 3, 2]]
    turn = torch.rand(len(crops)) * 2 * torch.pi
    mix = torch.eye(len(CROP_CHANNELS)).repeat(len(crops), 1, 1)
    signs = (torch.rand(len(crops)) - 0.2).sign()
    hues = torch.stack([turn.cos(), turn.sin(), -turn.sin(), turn.cos()], dim=1).view(-1, 2, 2)
    for k in COLOURS:
        mix[:, k, k], mix[:, k + 1 : k + 3, k + 1 : k + 3] = signs, hues
    mix[:, UPRIGHT, UPRIGHT], mix[:, SLANTED, SLANTED] = (-1) ** transposed, (-1) ** (across + down)
    mixed = crops.flatten(1, 2).bfloat16() @ (mix * INPUT_GAIN).bfloat16()
    return mixed.view(crops.shape), things.float(), sides


def _loss(network: FigureNetwork, crops: Tensor, things: Tensor, sides: Tensor, overlap: Tensor) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        outputs, painting = network(crops)
    figure, entropy = (
        crops[..., FIGURE].float() / (CROP_FULL * INPUT_GAIN),
        functional.binary_cross_entropy_with_logits,
    )
    shared = (things * figure).sum(dim=(1, 2))
    wholeness = shared / ((things + figure).sum(dim=(1, 2)) - shared + 1)
    misplaced = functional.smooth_l1_loss(
        outputs[:, SIDES] * SIDE_GAIN, sides * SIDE_GAIN, reduction="none", beta=0.3
    )
    return (
        entropy(outputs[:, RIGHT], ((overlap - 0.4) / 0.2).clamp(0, 1))
        + entropy(outputs[:, WHOLE], ((wholeness - 0.3) / 0.5).clamp(0, 1))
        + 2 * entropy(painting, functional.avg_pool2d(things[:, None], 2))
        + 0.7 * misplaced[overlap > NEAR_IOU].mean()
    )


def fit_figure(examples: Examples, steps: int) -> dict[str, NDArray]:
    crops, things, sides, overlap = map(
        torch.from_numpy, (examples.crops, examples.things, examples.sides, examples.overlap)
    )
    chances = np.minimum(examples.weight, HEAVIEST) * np.where(examples.overlap > NEAR_IOU, NEAR_WEIGHT, 1)
    network = FigureNetwork().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps, pct_start=0.1)
    for rows in torch.multinomial(torch.from_numpy(chances), steps * BATCH, replacement=True).split(BATCH):
        optimiser.zero_grad()
        _loss(network, *_varied(crops[rows], things[rows], sides[rows]), overlap[rows]).backward()
        optimiser.step()
        schedule.step()
    return network.arrays()
