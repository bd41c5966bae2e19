"""The boundary network in PyTorch, and its export to the integers that the C++ core runs."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# Activations are clipped to [0, CEILING], which the core stores as 0..127.
CEILING = 4.0
INPUT_UNIT = 32.0
# (inputs, outputs, kernel side, stride, the layer whose output this one's is doubled in size and added to)
LAYERS = [
    (3, 16, 4, 2, -1),
    (16, 16, 3, 2, -1),
    (16, 16, 3, 1, -1),
    (16, 32, 3, 2, -1),
    (32, 32, 3, 1, -1),
    (32, 32, 3, 2, -1),
    (32, 32, 3, 1, -1),
    (32, 32, 3, 1, 4),
    (32, 16, 3, 1, 2),
    (16, 16, 3, 1, 0),
    (16, 16, 3, 1, -1),
    (16, 3, 1, 1, -1),
]
# The head's stored byte is gain * value + zero, for the logit and the doubled normal's cos and sin.
HEAD_GAIN, HEAD_ZERO = np.array([12.0, 48.0, 48.0]), np.array([84.0, 64.0, 64.0])


class BoundaryNetwork(nn.Module):
    """Maps RGB values of 0..255 to a logit and a doubled normal, at half the size."""

    def __init__(self) -> None:
        super().__init__()
        # Weights are held as matrices, which is what the Muon optimiser takes.
        self.weights = nn.ParameterList(
            torch.randn(out, side * side * into) * (1.6 / (side * side * into)) ** 0.5
            for into, out, side, _, _ in LAYERS
        )
        self.biases = nn.ParameterList(torch.full((layer[1],), 0.05) for layer in LAYERS)
        with torch.no_grad():
            stem = self.weights[0].view(16, 16, 3)
            stem -= stem.mean(dim=1, keepdim=True)
            self.weights[-1] *= 0.3
            self.biases[-1][0] = -2.5

    def forward(self, pixels: Tensor) -> Tensor:
        x = functional.pad((pixels - 128) / INPUT_UNIT, (1, 1, 1, 1), mode="replicate")
        outputs: list[Tensor] = []
        for (into, out, side, stride, skip), weight, bias in zip(
            LAYERS, self.weights, self.biases, strict=True
        ):
            kernel = weight.view(out, side, side, into).permute(0, 3, 1, 2)
            x = functional.conv2d(x, kernel, bias, stride, padding=int(side == 3))
            if side > 1:
                x = functional.hardtanh(x, 0, CEILING)
            if skip >= 0:
                x = functional.hardtanh(
                    functional.interpolate(x, scale_factor=2.0) + outputs[skip], 0, CEILING
                )
            outputs.append(x)
        return x


def export(network: BoundaryNetwork, path: Path) -> None:
    """Writes per layer int8 weights (out, y, x, in), and the float gain and offset of each output."""
    arrays = {"layout": np.array([(stride, skip) for *_, stride, skip in LAYERS], np.int32)}
    for k, (into, out, side, _, _) in enumerate(LAYERS):
        weight = network.weights[k].detach().double().numpy().reshape(out, side, side, into)
        # A pair of products must fit 16 bits: 8-bit pixels take 7-bit weights, and the reverse.
        step = np.abs(weight).max(axis=(1, 2, 3)) / (63 if k == 0 else 127)
        whole = np.round(weight / step[:, None, None, None])
        gain, zero = (HEAD_GAIN, HEAD_ZERO) if side == 1 else (127 / CEILING, 0.0)
        scale = step * gain * (1 / INPUT_UNIT if k == 0 else CEILING / 127)
        offset = network.biases[k].detach().numpy() * gain + zero + 0.5
        if k == 0:
            offset -= 128 * whole.sum(axis=(1, 2, 3)) * scale
        arrays[f"weights{k}"] = whole.astype(np.int8)
        arrays[f"affine{k}"] = np.stack([scale, offset]).astype(np.float32)
    np.savez(path, **arrays)
