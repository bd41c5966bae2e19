"""Searches a drawing for one category's objects, in rounds.

In a round, the layouts are matched to the strokes, which gives candidate groups. The verifier then makes
several passes: each one adds and drops strokes in every group, and keeps fewer groups, as a beam search does.
The strokes of the objects that were found are hidden from the next round.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...io.limits import Limit
from ..competition import Claim, compete
from ..dense import sigmoid, softmax
from ..groups import Groups, Rows, describe_with_surroundings
from ..loops.nearby import Nearby
from ..loops.shape import Measures
from ..page.analysis import PageAnalysis
from ..settings import InkSettings
from ..strokes import Indices, Singles
from .layouts import Layouts, Matcher
from .set_network import Network


class Budget(NamedTuple):
    """What one pass of the verifier may look at."""

    strokes_per_group: int  # The pass keeps one group for this many strokes of the drawing.
    surroundings: int  # The nearby strokes that it considers for each group, beside the group's members.


PASSES = (
    Budget(strokes_per_group=3, surroundings=0),
    Budget(strokes_per_group=20, surroundings=40),
    Budget(strokes_per_group=33, surroundings=40),
    Budget(strokes_per_group=50, surroundings=40),
    Budget(strokes_per_group=50, surroundings=20),
)
MIN_BUDGET_STROKES = 100  # A smaller drawing gets as many groups as one of this size.
# The budgets suit drawings with this many neighbours to a stroke. A sparser drawing gets more groups, by a
# factor that is called the beam scale.
USUAL_NEIGHBOURS = 36
MAX_BEAM_SCALE = 3.0
MIN_MEMBER_PROBABILITY = 0.3  # A stroke that is this likely to be part of the object is in the next pass.
# That limit rises by this for each unit of beam scale above 1. Otherwise objects side by side would merge.
MEMBER_PROBABILITY_PER_BEAM_SCALE = 0.1
# The next three limit the probability that a group lies on an object.
MIN_PROBABILITY_TO_KEEP = 0.02  # A group below this is dropped.
MIN_PROBABILITY_TO_GO_ON = 0.1  # From the second pass on, the passes end if no group reaches this.
MIN_PROBABILITY_OVER_BUDGET = 0.85  # A group that reaches this is kept even if the pass has enough groups.
MIN_DUPLICATE_IOU = 0.7  # Two groups are duplicates if their sets of strokes overlap this much.
MIN_SCORE_TO_HIDE = 0.5  # An object of this score hides its strokes from later rounds.
MIN_CONFIDENT_SCORE = 0.8  # An object of this score is hardly ever there by chance.
MIN_TAKEN_SHARE_TO_REPEAT = 0.35  # Search again if objects took this share of the matches' root strokes.
COST_PER_LOGIT = 4.0  # Converts the cost of a match to a score, in a model without a verifier.
STROKES_WITHOUT_VERIFIER = Limit(
    2_000, "strokes for a model that does not rescore, whose time grows with their square"
)
# The verifier's outputs for a group, its verdicts: whether it lies on an object, and whether it is the whole
# of that object and no more.
VERDICTS = 2


class Pass(NamedTuple):
    """One pass of the verifier: the groups, the features that it read, and its verdicts on them."""

    groups: Groups
    rows: Rows
    verdicts: Singles


def group_count(strokes: int, number: int = 0) -> int:
    """How many groups the pass of this number looks at, in a drawing of so many strokes."""
    return max(strokes, MIN_BUDGET_STROKES) // PASSES[number].strokes_per_group


def passes(
    verifier: Network, strokes: Measures, nearby: Nearby, groups: Groups, beam_scale: float = 1
) -> Iterator[Pass]:
    """The verifier's passes. Each revises which strokes are in each group, and keeps the best groups.

    It keeps `beam_scale` times as many as `PASSES` says.
    """
    for number, (_, surroundings) in enumerate(PASSES, 1):
        rows = describe_with_surroundings(strokes, groups, nearby, surroundings)
        outputs = verifier(rows)
        verdicts = sigmoid(outputs.verdicts)
        yield Pass(groups, rows, verdicts)
        if number == len(PASSES):
            return
        belonging = 1 - softmax(outputs.names)[:, -1]
        peaks = np.maximum.reduceat(belonging, rows.groups.starts[:-1])
        least = MIN_MEMBER_PROBABILITY + MEMBER_PROBABILITY_PER_BEAM_SCALE * (beam_scale - 1)
        # Every group keeps at least its likeliest stroke.
        groups = rows.groups.where(belonging >= np.minimum(peaks, least).repeat(rows.groups.counts))
        most = round(beam_scale * group_count(len(strokes.x), number))
        groups = groups.take(_promising(groups, verdicts[:, 0], most))


def _promising(groups: Groups, promise: Singles, most: int) -> Indices:
    """The indices of the best groups, without duplicates: `most`, or up to twice that if very probable."""
    members, starts, probabilities = groups.members.tolist(), groups.starts.tolist(), promise.tolist()
    kept: list[int] = []
    holders: dict[int, set[int]] = {}
    for group in (-promise).argsort(kind="stable").tolist():
        least = MIN_PROBABILITY_TO_KEEP if len(kept) < most else MIN_PROBABILITY_OVER_BUDGET
        if kept and (probabilities[group] < least or len(kept) >= 2 * most):
            break
        strokes = set(members[starts[group] : starts[group + 1]])
        rivals = (holders[stroke] for stroke in strokes if stroke in holders)
        if all(len(strokes & rival) < MIN_DUPLICATE_IOU * len(strokes | rival) for rival in rivals):
            kept.append(group)
            holders.update(dict.fromkeys(strokes - holders.keys(), strokes))
    return np.array(kept)


def verify(verifier: Network, analysis: PageAnalysis, groups: Groups) -> Singles:
    """The probability that each group, as it is, is an object."""
    rows = describe_with_surroundings(analysis.measures, groups, analysis.nearby, PASSES[-1].surroundings)
    return sigmoid(verifier(rows).verdicts)[:, 1]


def search_layouts(
    layouts: Layouts,
    verifier: Network | None,
    settings: InkSettings,
    analysis: PageAnalysis,
    claim: Callable[[Groups, Singles, Indices], list[Claim]],
    searched: Indices,
    seeded: Sequence[Claim],
) -> list[Claim]:
    """The claims of one category, best first. No two share a stroke.

    The search sees only the strokes at the indices `searched`. `claim` turns groups, their scores and their
    members' parts into claims. `seeded` are the claims from the page network's groups, which compete too.
    """
    taken = np.zeros(len(analysis.lengths), np.bool_)
    points, starts, ends = analysis.form.strokes
    is_whole = len(searched) == len(taken)
    strokes = analysis.measures if is_whole else Measures(points, starts[searched], ends[searched])
    if not verifier:
        STROKES_WITHOUT_VERIFIER.check(len(strokes.x), "drawing")
    nearby = Nearby(strokes)
    matcher = Matcher(layouts, settings, strokes, nearby)
    hidden = matcher.hidden
    # Where strokes have few neighbours, a group has few surroundings, and more groups take the same time.
    crowding = matcher.crowding * len(taken) / len(searched)
    beam_scale = min(max(USUAL_NEIGHBOURS / (crowding + 1), 1), MAX_BEAM_SCALE)
    found: list[Claim] = []
    weak: list[Claim] = []
    while not hidden.all():
        matches = matcher.best(group_count(len(hidden) - hidden.sum()) if verifier else 1)
        if verifier:
            for number, last in enumerate(passes(verifier, strokes, nearby, matches.groups, beam_scale)):
                if number and last.verdicts[:, 0].max() < MIN_PROBABILITY_TO_GO_ON:
                    break
            groups, scores, parts = last.groups, last.verdicts[:, 1], np.zeros_like(last.groups.members)
        else:
            members, first = np.unique(matches.groups.members, return_index=True)
            groups = Groups(np.array([0, len(members)]), members)
            scores, parts = sigmoid(-matches.costs / COST_PER_LOGIT), matches.parts[first]
        claims = claim(groups._replace(members=searched[groups.members]), scores, parts)
        claims, seeded = [*claims, *seeded], ()
        sure = compete([candidate for candidate in claims if candidate.score >= MIN_SCORE_TO_HIDE], taken)
        hidden[:] = taken[searched]
        found += sure
        weak += [candidate for candidate in claims if candidate.score < MIN_SCORE_TO_HIDE]
        # Search again only if the objects just found may have kept others out of the limited set of groups.
        roots = matches.groups.members[matches.groups.starts[:-1]]
        room = round(beam_scale * group_count(len(hidden), -1))
        confident = sum(candidate.score >= MIN_CONFIDENT_SCORE for candidate in sure)
        if not (sure and (hidden[roots].mean() >= MIN_TAKEN_SHARE_TO_REPEAT or confident >= room)):
            break
    return sorted(found + compete(weak, taken), key=lambda candidate: -candidate.score)
