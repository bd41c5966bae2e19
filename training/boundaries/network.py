"""The boundary network in PyTorch, and its export to the integers that the C++ core runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchdet_native.backends.constants import (
    GAIN_BITS,
    GREATEST_ACTIVATION,
    LOGIT_GAIN,
    LOGIT_ZERO,
    MIDDLE_ACTIVATION,
    NORMAL_ZERO,
)
from sketchdet_native.detect.stages.own_edges import NORMAL_GAIN

CEILING = 4.0  # Activations are clipped to from 0 to this, which the core stores as `GREATEST_ACTIVATION`.
INPUTS = 6  # The channels that `blocks` gives.
INPUT_GAIN = 16.0  # The levels of an input byte per unit of the network's input.
# The last layer's bytes are gain * value + zero, for the logit and for the doubled normal's cos and sin.
HEAD_GAIN = (float(LOGIT_GAIN), float(NORMAL_GAIN), float(NORMAL_GAIN))
HEAD_ZERO = (float(LOGIT_ZERO), float(NORMAL_ZERO), float(NORMAL_ZERO))
GAIN_ONE = 1 << GAIN_BITS  # The core multiplies a sum by gain / GAIN_ONE.
SUM_LIMIT = 32767  # No input may take a sum out of 16 bits.
HEADROOM = 1.1  # The factor by which weights may still grow after their rounding step is chosen.


class Layer(NamedTuple):
    outputs: int
    side: int
    stride: int = 1
    groups: int = 1
    skip: int = -1  # If not -1, this layer's output is doubled in size and added to that earlier layer's.
    absolute: int = 0  # The first so many outputs take the absolute value. The others are cut off at zero.


# Channels come in fours, which the core computes together. An absolute value responds to an edge of either
# polarity, and so does the work of two plain outputs. It is used in the first layer, where outputs cost most.
LAYERS = (
    Layer(12, 2, absolute=8),  # At half the picture's size
    Layer(24, 3, stride=2, groups=3),
    Layer(16, 1),
    Layer(16, 3, stride=2),
    Layer(16, 3, stride=2),  # At a sixteenth
    Layer(16, 3, skip=3),
    Layer(16, 3, groups=2, skip=2),
    Layer(16, 3, groups=4),
    Layer(12, 1, skip=0),
    Layer(3, 3),
)


def blocks(pixels: Tensor) -> Tensor:
    """The network's input. For each 2x2 block of pixels: its four greys, its mean red and its mean blue.

    The blocks are centred on the corners of the output's pixels.
    """
    red, green, blue = functional.pad(pixels, (1, 1, 1, 1), mode="replicate").split(1, dim=1)
    greys = functional.pixel_unshuffle((red + 2 * green + blue) / 8, 2)
    means = functional.avg_pool2d(torch.cat([red, blue], dim=1), 2) / 2
    coded = torch.cat([greys, means], dim=1).floor()
    return ((coded - MIDDLE_ACTIVATION) / INPUT_GAIN).contiguous(memory_format=torch.channels_last)


def doubled(x: Tensor) -> Tensor:
    """Doubles the size. Even pixels are those of `x`, and odd ones lie halfway between two of them."""
    size = (2 * x.shape[2] + 1, 2 * x.shape[3] + 1)
    x = functional.pad(x, (0, 1, 0, 1), mode="replicate").contiguous(memory_format=torch.channels_last)
    return functional.interpolate(x, size, mode="bilinear", align_corners=True)[..., :-1, :-1]


class Convolution(nn.Module):
    """One layer. Its weights are rounded to whole numbers in batches, and the rest go on learning
    after each.
    """

    def __init__(self, layer: Layer, inputs: int, first: bool, last: bool) -> None:
        super().__init__()
        self.layer, self.inputs = layer, inputs
        fan_in = layer.side**2 * inputs // layer.groups
        spread = ((0.15 if last else 0.5 if layer.skip >= 0 else 1.4) / fan_in) ** 0.5
        weight = torch.randn(layer.outputs, fan_in) * spread  # A matrix, which the Muon optimiser takes.
        self.weight = nn.Parameter(weight - weight.mean(dim=1, keepdim=True) if first else weight)
        self.bias = nn.Parameter(torch.tensor([-2.5, 0, 0]) if last else torch.full((layer.outputs,), 0.05))
        # Bytes are gain * value + zero.
        self.input_gain, self.input_zero = (
            (INPUT_GAIN, MIDDLE_ACTIVATION) if first else (GREATEST_ACTIVATION / CEILING, 0)
        )
        ones = torch.ones(layer.outputs)
        self.output_gain = nn.Buffer(
            torch.tensor(HEAD_GAIN) if last else ones * GREATEST_ACTIVATION / CEILING
        )
        self.output_zero = nn.Buffer(
            torch.tensor(HEAD_ZERO) if last else ones * MIDDLE_ACTIVATION * (layer.skip >= 0)
        )
        self.gain = nn.Buffer(ones)
        self.frozen = nn.Buffer(torch.zeros_like(weight, dtype=torch.bool))
        self.rounded = nn.Buffer(torch.zeros_like(weight))
        self.membership = nn.Buffer(
            torch.eye(layer.groups).repeat_interleave(layer.outputs // layer.groups, 0)[:, None, :, None]
        )

    def _dense(self, weight: Tensor) -> Tensor:
        """The weights as (output, y, x, input), with zeros between groups.

        The core skips the zeros. A GPU is faster with them than with a grouped convolution.
        """
        outputs, side = self.layer.outputs, self.layer.side
        if self.layer.groups > 1:
            weight = weight.view(outputs, side * side, 1, -1) * self.membership
        return weight.view(outputs, side, side, self.inputs)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self._dense(torch.where(self.frozen, self.rounded, self.weight)).permute(0, 3, 1, 2)
        x = functional.conv2d(x, kernel, self.bias, self.layer.stride, padding=int(self.layer.side == 3))
        if self.layer.absolute:
            x = torch.cat([x[:, : self.layer.absolute].abs(), x[:, self.layer.absolute :]], dim=1)
        return x

    def _step(self) -> Tensor:
        """For each output, the real weight that a whole-number weight of 1 stands for."""
        return (self.gain / GAIN_ONE * self.input_gain / self.output_gain)[:, None]

    def _whole(self) -> tuple[Tensor, Tensor]:
        weight = torch.round(torch.where(self.frozen, self.rounded, self.weight) / self._step())
        bias = (self.bias * self.output_gain + self.output_zero) * GAIN_ONE / self.gain
        return weight, torch.round(bias - self.input_zero * weight.sum(dim=1))

    def _coarsen(self, headroom: float) -> None:
        """Raises each output's gain until its weights fit 8 bits and its sums 16."""
        while True:
            weight, bias = self._whole()
            most, least = (
                bias + GREATEST_ACTIVATION * w.sum(dim=1) for w in (weight.clamp(min=0), weight.clamp(max=0))
            )
            load = torch.maximum(torch.maximum(most, -least) / SUM_LIMIT, weight.abs().amax(dim=1) / 127)
            if not (over := load * headroom > 1).any():
                return
            self.gain += over

    @torch.no_grad()
    def freeze(self, share: float) -> None:
        """Rounds and fixes the largest weights of each output, until `share` of them are fixed."""
        if not self.frozen.any():
            self._coarsen(HEADROOM)
        self.rounded.copy_(self._whole()[0] * self._step())
        size = torch.where(self.frozen, torch.inf, self.weight.abs())
        self.frozen.scatter_(1, size.topk(round(share * size.shape[1])).indices, True)

    @torch.no_grad()
    def integers(self) -> tuple[np.ndarray, np.ndarray]:
        """The dense weights, and each output's bias and gain."""
        self._coarsen(1.0)
        weight, bias = self._whole()
        return self._dense(weight).char().cpu().numpy(), torch.stack([bias, self.gain]).int().cpu().numpy()


class BoundaryNetwork(nn.Module):
    """Maps the `blocks` of a picture to a logit and a doubled normal, at half the picture's size."""

    def __init__(self, layers: Sequence[Layer] = LAYERS) -> None:
        super().__init__()
        inputs = [INPUTS, *(layer.outputs for layer in layers)]
        self.convolutions = nn.ModuleList(
            Convolution(layer, inputs[k], k == 0, k == len(layers) - 1) for k, layer in enumerate(layers)
        )

    def forward(self, x: Tensor) -> Tensor:
        results: list[Tensor] = []
        for convolution in self.convolutions[:-1]:
            x = convolution(x)
            if (skip := convolution.layer.skip) >= 0:
                x = results[skip] + doubled(functional.hardtanh(x, -CEILING / 2, CEILING / 2))
            x = functional.hardtanh(x, 0, CEILING)
            results.append(x)
        return self.convolutions[-1](x)

    def export(self, path: Path) -> None:
        links = [(c.layer.stride, c.layer.skip, c.layer.absolute) for c in self.convolutions]
        arrays = {"layout": np.array(links, np.int32)}
        for k, convolution in enumerate(self.convolutions):
            arrays[f"weights{k}"], arrays[f"affine{k}"] = convolution.integers()
        np.savez_compressed(path, **arrays)
