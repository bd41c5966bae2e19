"""The tuned numbers of the exact matcher's kernels. The headers in cpp/exact say what each one does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ResponseOptions:
    noise_slope: float = 0.75
    clear_slope: float = 3.0
    neighbour_share: float = 0.85
    texture_discount: float = 0.6


@dataclass(frozen=True)
class ScanOptions:
    early_slack: float = 0.12
    rival_share: float = 0.85
    same_pose_cells: float = 3.0


@dataclass(frozen=True)
class FitOptions:
    first_diagonal_px: float = 28
    first_points: int = 64
    middle_points: int = 64
    last_points: int = 768
    first_rounds: int = 6
    middle_rounds: int = 3
    last_rounds: int = 5
    faintest_slope: float = 1.0
    most_skew: float = 0.6
    least_support: float = 0.45
    most_softness: float = 0.4
    most_spread_px: float = 1.1
    sharp_diagonal_px: float = 32
    spread_share: float = 0.006


@dataclass(frozen=True)
class CompeteOptions:
    most_shared: float = 0.5
    clear_margin: float = 0.1
    inner_ratio: float = 0.97
    least_seen: float = 0.65


RESPONSES, SCAN, FIT, COMPETE = ResponseOptions(), ScanOptions(), FitOptions(), CompeteOptions()
