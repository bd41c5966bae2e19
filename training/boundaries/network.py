"""The boundary network in PyTorch, and its export to the integers that the C++ core runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# Activations are clipped to [0, CEILING], which the core stores as 0..GREATEST.
CEILING, GREATEST = 4.0, 127
MIDDLE = 64  # The byte that stands for zero in the input, and in a result that is added to another.
INPUTS, INPUT_GAIN = 6, 16.0
# The head's stored byte is gain * value + zero, for the logit and the doubled normal's cos and sin.
HEAD_GAIN, HEAD_ZERO = (12.0, 48.0, 48.0), (84.0, 64.0, 64.0)
GAIN_ONE = 512  # The core multiplies a sum by gain / GAIN_ONE.
SUM_LIMIT = 32767  # No input may take a sum out of 16 bits.
HEADROOM = 1.1  # For what weights grow by after their grid is chosen.


class Layer(NamedTuple):
    outputs: int
    side: int
    stride: int = 1
    groups: int = 1
    skip: int = -1  # The layer to whose output this one's is added, doubled in size.
    absolute: int = 0  # So many outputs take the absolute value, where the others cut off at zero.


# Channels come in fours, which the core computes together. An absolute value sees an edge of either polarity,
# so it does the work of two outputs in the first layer, where they cost most.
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
    """Per 2x2 block, centred on the corners of the output's pixels: four greys, mean red and mean blue."""
    red, green, blue = functional.pad(pixels, (1, 1, 1, 1), mode="replicate").split(1, dim=1)
    greys = functional.pixel_unshuffle((red + 2 * green + blue) / 8, 2)
    means = functional.avg_pool2d(torch.cat([red, blue], dim=1), 2) / 2
    coded = torch.cat([greys, means], dim=1).floor()
    return ((coded - MIDDLE) / INPUT_GAIN).contiguous(memory_format=torch.channels_last)


def doubled(x: Tensor) -> Tensor:
    """Even pixels are those of `x`, and odd ones lie halfway to the next."""
    size = (2 * x.shape[2] + 1, 2 * x.shape[3] + 1)
    x = functional.pad(x, (0, 1, 0, 1), mode="replicate").contiguous(memory_format=torch.channels_last)
    return functional.interpolate(x, size, mode="bilinear", align_corners=True)[..., :-1, :-1]


class Convolution(nn.Module):
    """One layer. Its weights are rounded a share at a time, while the others go on learning."""

    def __init__(self, layer: Layer, inputs: int, first: bool, last: bool) -> None:
        super().__init__()
        self.layer, self.inputs = layer, inputs
        fan_in = layer.side**2 * inputs // layer.groups
        spread = ((0.15 if last else 0.5 if layer.skip >= 0 else 1.4) / fan_in) ** 0.5
        weight = torch.randn(layer.outputs, fan_in) * spread  # A matrix, which the Muon optimiser takes.
        self.weight = nn.Parameter(weight - weight.mean(dim=1, keepdim=True) if first else weight)
        self.bias = nn.Parameter(torch.tensor([-2.5, 0, 0]) if last else torch.full((layer.outputs,), 0.05))
        # Bytes are gain * value + zero.
        self.input_gain, self.input_zero = (INPUT_GAIN, MIDDLE) if first else (GREATEST / CEILING, 0)
        ones = torch.ones(layer.outputs)
        self.output_gain = nn.Buffer(torch.tensor(HEAD_GAIN) if last else ones * GREATEST / CEILING)
        self.output_zero = nn.Buffer(torch.tensor(HEAD_ZERO) if last else ones * MIDDLE * (layer.skip >= 0))
        self.gain = nn.Buffer(ones)
        self.frozen = nn.Buffer(torch.zeros_like(weight, dtype=torch.bool))
        self.rounded = nn.Buffer(torch.zeros_like(weight))
        self.membership = nn.Buffer(
            torch.eye(layer.groups).repeat_interleave(layer.outputs // layer.groups, 0)[:, None, :, None]
        )

    def _dense(self, weight: Tensor) -> Tensor:
        """(output, y, x, input), with zeros between groups. The core skips them; a GPU prefers them."""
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
        """What one unit of a whole weight is worth."""
        return (self.gain / GAIN_ONE * self.input_gain / self.output_gain)[:, None]

    def _whole(self) -> tuple[Tensor, Tensor]:
        weight = torch.round(torch.where(self.frozen, self.rounded, self.weight) / self._step())
        bias = (self.bias * self.output_gain + self.output_zero) * GAIN_ONE / self.gain
        return weight, torch.round(bias - self.input_zero * weight.sum(dim=1))

    def _coarsen(self, headroom: float) -> None:
        """Raises each output's gain until its weights fit 8 bits and its sums 16."""
        while True:
            weight, bias = self._whole()
            most, least = (bias + GREATEST * w.sum(dim=1) for w in (weight.clamp(min=0), weight.clamp(max=0)))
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
