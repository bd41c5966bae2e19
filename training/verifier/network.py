"""The verifier of cpp/verify/verifier.h in PyTorch, and how it is fitted."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchdet_native import numpy_backend
from sketchdet_native.backends.structs import (
    COLOUR_POINT_CUES,
    COLOUR_WHOLE_CUES,
    POINT_CUES,
    WHOLE_CUES,
    VerifierTable,
)
from sketchdet_native.detect.stages.weights import verifier

from .examples import Examples

WIDTH = 32
STEPS, BATCH = 8000, 128
RIGHT_IOU, WRONG_IOU = 0.6, 0.45
RIGHT_WEIGHTS = (5, 2.5, 1.75)  # Of a right fit, for each of the STYLES of sketch.
LUCK = -3.0  # The log odds that a poor fit has the right box all the same. Such fits teach nothing.
EARLIER_WEIGHT = 0.08
WEIGHT_DECAY = 0.1
NOISE = 0.04  # In standard deviations of a cue.
POOLED_GAIN = 4  # A mean varies less than what it is the mean of.
COLOURLESS_SHARE = 0.15  # Of the examples are shown without their picture, as an index's stored lines are.


class Standardiser(nn.Module):
    """Clips each cue to nearly all of its values, and gives it a mean of 0 and a spread of 1."""

    def __init__(self, sample: Tensor, from_picture: int) -> None:
        super().__init__()
        self.low, self.high = sample.quantile(torch.tensor([0.003, 0.99]), dim=0)
        is_flag = self.high - self.low < 1e-6
        self.low, self.high = self.low.where(~is_flag, 0), self.high.where(~is_flag, 1)
        self.low[-from_picture:] = self.low[-from_picture:].clamp(max=0)
        clipped = sample.clamp(self.low, self.high)
        self.mean, self.spread = clipped.mean(dim=0), clipped.std(dim=0).where(~is_flag, 1)

    def forward(self, cues: Tensor) -> Tensor:
        return (cues.clamp(self.low, self.high) - self.mean) / self.spread


class Verifier(nn.Module):
    def __init__(self, points: Tensor, whole: Tensor) -> None:
        super().__init__()
        step = max(len(whole) // 3000, 1)
        self.point_cues = Standardiser(points[::step].flatten(0, 1).float(), len(COLOUR_POINT_CUES))
        self.whole_cues = Standardiser(whole[::step], len(COLOUR_WHOLE_CUES))
        self.point_layer = nn.Linear(len(POINT_CUES), WIDTH)
        self.whole_layer = nn.Linear(WIDTH + len(WHOLE_CUES), WIDTH)
        self.output = nn.Linear(WIDTH, 1)

    def forward(self, points: Tensor, whole: Tensor) -> Tensor:
        points, whole = self.point_cues(points), self.whole_cues(whole)
        # Real photos shift each cue as a whole, so the noise is the same for all of a fit's points.
        points = points + NOISE * torch.randn_like(points[:, :1])
        whole = whole + 2 * NOISE * torch.randn_like(whole)
        pooled = self.point_layer(points).relu().mean(dim=1)
        return self.output(self.whole_layer(torch.cat([POOLED_GAIN * pooled, whole], dim=1)).relu())[:, 0]

    def table(self) -> VerifierTable:
        """With the standardising folded into the layers."""
        point, whole, output = (
            torch.cat([layer.weight.T, layer.bias[None]]).detach()
            for layer in (self.point_layer, self.whole_layer, self.output)
        )
        whole[:WIDTH] *= POOLED_GAIN
        for rows, cues in ((point, self.point_cues), (whole[WIDTH:], self.whole_cues)):
            rows[:-1] /= cues.spread[:, None]
            rows[-1] -= cues.mean @ rows[:-1]
        ranges = torch.cat(
            [torch.stack([cues.low, cues.high], dim=1) for cues in (self.point_cues, self.whole_cues)]
        )
        return VerifierTable(*(values.numpy() for values in (ranges, point, whole, output[:, 0])))


def fit_verifier(examples: Examples) -> VerifierTable:
    """It also stays near the installed verifier, and so gathers what several sets of scenes taught."""
    points, whole, overlap = map(torch.from_numpy, (examples.points, examples.whole, examples.overlap))
    network, installed = Verifier(points, whole), verifier(numpy_backend)
    is_right = examples.overlap > RIGHT_IOU
    right_weights = np.take(RIGHT_WEIGHTS, examples.style)
    chances = examples.weight * np.where(is_right, right_weights, examples.overlap < WRONG_IOU)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, total_steps=STEPS, pct_start=0.1)
    for rows in torch.multinomial(torch.from_numpy(chances), STEPS * BATCH, replacement=True).split(BATCH):
        own_points, own_whole, colourless = points[rows].float(), whole[rows], round(COLOURLESS_SHARE * BATCH)
        own_points[:colourless, :, -len(COLOUR_POINT_CUES) :] = 0
        own_whole[:colourless, -len(COLOUR_WHOLE_CUES) :] = 0
        log_odds = network(own_points, own_whole)
        earlier = torch.from_numpy(installed.log_odds(own_points.mT.numpy(), own_whole.numpy()))
        loss = functional.binary_cross_entropy_with_logits(
            log_odds.logaddexp(torch.tensor(LUCK)), (overlap[rows] > WRONG_IOU).float()
        )
        optimiser.zero_grad()
        (loss + EARLIER_WEIGHT * functional.smooth_l1_loss(log_odds, earlier)).backward()
        optimiser.step()
        schedule.step()
    return network.table()
