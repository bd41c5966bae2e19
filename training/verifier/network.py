"""The verifier of cpp/verify/verifier.h in PyTorch, and how it is fitted."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchdet_native import numpy_backend
from sketchdet_native.backends.constants import VERIFIER_WIDTH
from sketchdet_native.backends.structs import (
    COLOUR_POINT_CUES,
    COLOUR_WHOLE_CUES,
    POINT_CUES,
    WHOLE_CUES,
    VerifierTable,
)
from sketchdet_native.detect.stages.weights import verifier

from .examples import Examples

STEPS = 8000
BATCH = 128
RIGHT_IOU = 0.6  # A fit whose box overlaps its object's by more than this is right.
WRONG_IOU = 0.45  # One that overlaps it by less than this is wrong. Fits between the two are left out.
RIGHT_WEIGHTS = (5, 2.5, 1.75)  # The weight of a right fit, for each of the `STYLES` of sketch.
# The log odds that poor fits have the right box by luck. The loss allows for it, so they teach nothing.
LUCK = -3.0
EARLIER_WEIGHT = 0.08  # The weight in the loss of staying near the installed verifier's log odds.
WEIGHT_DECAY = 0.1
NOISE = 0.04  # The noise that is added to each cue, in its standard deviations.
POOLED_GAIN = 4  # The factor on the means over an outline's points, which vary less than single points do.
COLOURLESS_SHARE = 0.15  # The share of examples that lose their colour cues, as an index's stored lines do.


class Standardiser(nn.Module):
    """Clips each cue to the range of nearly all its values, and gives it a mean of 0 and a spread of 1."""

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
        self.point_layer = nn.Linear(len(POINT_CUES), VERIFIER_WIDTH)
        self.whole_layer = nn.Linear(VERIFIER_WIDTH + len(WHOLE_CUES), VERIFIER_WIDTH)
        self.output = nn.Linear(VERIFIER_WIDTH, 1)

    def forward(self, points: Tensor, whole: Tensor) -> Tensor:
        points, whole = self.point_cues(points), self.whole_cues(whole)
        # Real photos shift each cue as a whole, so the noise is the same for all of a fit's points.
        points = points + NOISE * torch.randn_like(points[:, :1])
        whole = whole + 2 * NOISE * torch.randn_like(whole)
        pooled = self.point_layer(points).relu().mean(dim=1)
        return self.output(self.whole_layer(torch.cat([POOLED_GAIN * pooled, whole], dim=1)).relu())[:, 0]

    def table(self) -> VerifierTable:
        """The weights to ship, with the standardising folded into the layers."""
        point, whole, output = (
            torch.cat([layer.weight.T, layer.bias[None]]).detach()
            for layer in (self.point_layer, self.whole_layer, self.output)
        )
        whole[:VERIFIER_WIDTH] *= POOLED_GAIN
        for rows, cues in ((point, self.point_cues), (whole[VERIFIER_WIDTH:], self.whole_cues)):
            rows[:-1] /= cues.spread[:, None]
            rows[-1] -= cues.mean @ rows[:-1]
        ranges = torch.cat(
            [torch.stack([cues.low, cues.high], dim=1) for cues in (self.point_cues, self.whole_cues)]
        )
        return VerifierTable(*(values.numpy() for values in (ranges, point, whole, output[:, 0])))


def fit_verifier(examples: Examples) -> VerifierTable:
    """Fits a new verifier. It is held near the installed one, and so keeps some of what that one learned."""
    points, whole, overlap = map(torch.from_numpy, (examples.points, examples.whole, examples.overlap))
    network, installed = Verifier(points, whole), verifier(numpy_backend)
    is_right = examples.overlap > RIGHT_IOU
    right_weights = np.take(RIGHT_WEIGHTS, examples.style)
    chances = examples.weight * np.where(is_right, right_weights, examples.overlap < WRONG_IOU)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, total_steps=STEPS, pct_start=0.1)
    for rows in torch.multinomial(torch.from_numpy(chances), STEPS * BATCH, replacement=True).split(BATCH):
        batch_points, batch_whole, colourless = (
            points[rows].float(),
            whole[rows],
            round(COLOURLESS_SHARE * BATCH),
        )
        batch_points[:colourless, :, -len(COLOUR_POINT_CUES) :] = 0
        batch_whole[:colourless, -len(COLOUR_WHOLE_CUES) :] = 0
        log_odds = network(batch_points, batch_whole)
        earlier = torch.from_numpy(installed.log_odds(batch_points.mT.numpy(), batch_whole.numpy()))
        loss = functional.binary_cross_entropy_with_logits(
            log_odds.logaddexp(torch.tensor(LUCK)), (overlap[rows] > WRONG_IOU).float()
        )
        optimiser.zero_grad()
        (loss + EARLIER_WEIGHT * functional.smooth_l1_loss(log_odds, earlier)).backward()
        optimiser.step()
        schedule.step()
    return network.table()
