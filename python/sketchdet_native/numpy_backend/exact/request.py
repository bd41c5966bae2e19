"""What one search is asked for."""

from typing import Any

import numpy as np

from ..checks import checked, checked_indices
from .edge_model import checked_poses
from .fields import field, real_field
from .model import ExactPlan


class Request:
    def __init__(self, plans: tuple[ExactPlan, ...], given: Any, shape: tuple[int, int]) -> None:
        self.plans, self.keep_losers = plans, bool(field(given, "keep_losers"))
        self.min_visible = real_field(given, "min_visible", 0, 1)
        self.effort = real_field(given, "effort", 0.01, 100)
        self.orders = checked_indices(field(given, "orders"), len(plans), 3, "orders")
        mask = field(given, "mask")
        self.mask = checked(mask, shape, "mask", np.uint8) != 0 if np.size(mask) else None
        self.near = checked_poses(field(given, "near_poses"))
        self.near_plans = checked_indices(
            field(given, "near_plans"), len(self.near), len(plans), "near_plans"
        )
