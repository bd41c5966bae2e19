"""Find a category's objects among strokes: match the layouts, rescore, hide what is found, and go on."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...io.limits import Limit
from ..competition import Claim, compete
from ..dense import sigmoid, softmax
from ..groups import Groups, Rows, describe_with_surroundings
from ..loops.nearby import Nearby
from ..loops.shape import Measures
from ..page.reading import Reading
from ..settings import InkSettings
from ..strokes import Indices, Singles
from .layouts import Layouts, Matcher
from .set_network import Network


class Budget(NamedTuple):
    """What one pass of the verifier may look at."""

    strokes_per_group: int  # It keeps a group for every so many strokes of the drawing.
    surroundings: int  # Strokes that it weighs beside a group's own.


PASSES = (Budget(3, 0), Budget(20, 40), Budget(33, 40), Budget(50, 40), Budget(50, 20))
FEWEST_STROKES = 100  # A smaller drawing gets as many groups as one of this size.
MEMBER_PROBABILITY = 0.3  # A stroke that is this likely to be part of the object joins it for the next pass.
MEMBER_PROBABILITY_STEP = 0.1  # Added to that per unit of beam scale, or objects side by side would merge.
USUAL_NEIGHBOURS = 36  # Per stroke, in the drawings for which the budgets are meant.
MOST_BEAM_SCALE = 3.0  # A sparser drawing gets up to so many times the groups.
DROP_PROBABILITY = 0.02  # A group that is less likely than this to lie on an object goes no further.
HOPELESS_PROBABILITY = 0.1  # The passes end early if no group, seen with its surroundings, is this likely.
KEEP_PROBABILITY = 0.85  # One that is this likely goes on even if the pass has its fill of groups.
DUPLICATE_OVERLAP = 0.7  # Two groups are duplicates if this share of their strokes are in both.
FULL_ROUND_SHARE = 0.35  # Search again if objects took this share of the matches' root strokes.
CONFIDENT_SCORE = 0.8  # An object of this score is hardly ever there by chance.
HIDING_SCORE = 0.5  # An object of this score hides its strokes from later rounds.
COST_PER_LOGIT = 4.0  # Turns the cost of a match into a score, where no network does.
ONE_BY_ONE = Limit(2_000, "strokes for a model that does not rescore, whose time grows with their square")
VERDICTS = 2  # Whether a group lies on an object, and whether it is that object.


class Pass(NamedTuple):
    """The verifier's view of some groups: the rows that it read, and its verdicts."""

    groups: Groups
    rows: Rows
    verdicts: Singles


def group_count(strokes: int, number: int = 0) -> int:
    """How many groups the pass of this number looks at, in a drawing of so many strokes."""
    return max(strokes, FEWEST_STROKES) // PASSES[number].strokes_per_group


def passes(
    verifier: Network, strokes: Measures, nearby: Nearby, groups: Groups, beam_scale: float = 1
) -> Iterator[Pass]:
    """Let the verifier redraw the groups' membership several times, going on with the most promising.

    It goes on with `beam_scale` times as many as usual.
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
        groups = rows.groups.where(
            belonging
            >= np.minimum(peaks, MEMBER_PROBABILITY + MEMBER_PROBABILITY_STEP * (beam_scale - 1)).repeat(
                rows.groups.counts
            )
        )
        most = round(beam_scale * group_count(len(strokes.x), number))
        groups = groups.take(_promising(groups, verdicts[:, 0], most))


def _promising(groups: Groups, promise: Singles, most: int) -> Indices:
    """The best groups that are not much like a better one: `most`, or up to twice that if promising."""
    members, starts, chances = groups.members.tolist(), groups.starts.tolist(), promise.tolist()
    kept: list[int] = []
    holders: dict[int, set[int]] = {}
    for group in (-promise).argsort(kind="stable").tolist():
        least = DROP_PROBABILITY if len(kept) < most else KEEP_PROBABILITY
        if kept and (chances[group] < least or len(kept) >= 2 * most):
            break
        own = set(members[starts[group] : starts[group + 1]])
        rivals = (holders[stroke] for stroke in own if stroke in holders)
        if all(len(own & rival) < DUPLICATE_OVERLAP * len(own | rival) for rival in rivals):
            kept.append(group)
            holders.update(dict.fromkeys(own - holders.keys(), own))
    return np.array(kept)


def verify(verifier: Network, reading: Reading, groups: Groups) -> Singles:
    """The probability that each group, as it is, is an object."""
    rows = describe_with_surroundings(reading.measures, groups, reading.nearby, PASSES[-1].surroundings)
    return sigmoid(verifier(rows).verdicts)[:, 1]


def search_layouts(
    layouts: Layouts,
    verifier: Network | None,
    settings: InkSettings,
    reading: Reading,
    claim: Callable[[Groups, Singles, Indices], list[Claim]],
    searched: Indices,
    seeded: Sequence[Claim],
) -> list[Claim]:
    """The claims of one category, best first. No two share a stroke.

    The search sees only the `searched` strokes. `claim` makes claims of groups, their scores, and their
    members' parts. The `seeded` claims compete too.
    """
    taken = np.zeros(len(reading.lengths), np.bool_)
    points, starts, ends = reading.form.strokes
    is_whole = len(searched) == len(taken)
    strokes = reading.measures if is_whole else Measures(points, starts[searched], ends[searched])
    if not verifier:
        ONE_BY_ONE.check(len(strokes.x), "drawing")
    nearby = Nearby(strokes)
    matcher = Matcher(layouts, settings, strokes, nearby)
    hidden = matcher.hidden
    # Where strokes have few neighbours, a group has few surroundings, and more groups take the same time.
    crowding = matcher.crowding * len(taken) / len(searched)
    beam_scale = min(max(USUAL_NEIGHBOURS / (crowding + 1), 1), MOST_BEAM_SCALE)
    found: list[Claim] = []
    doubtful: list[Claim] = []
    while not hidden.all():
        matches = matcher.best(group_count(len(hidden) - hidden.sum()) if verifier else 1)
        if verifier:
            for number, last in enumerate(passes(verifier, strokes, nearby, matches.groups, beam_scale)):
                if number and last.verdicts[:, 0].max() < HOPELESS_PROBABILITY:
                    break
            groups, scores, parts = last.groups, last.verdicts[:, 1], np.zeros_like(last.groups.members)
        else:
            members, first = np.unique(matches.groups.members, return_index=True)
            groups = Groups(np.array([0, len(members)]), members)
            scores, parts = sigmoid(-matches.costs / COST_PER_LOGIT), matches.parts[first]
        claims = claim(groups._replace(members=searched[groups.members]), scores, parts)
        claims, seeded = [*claims, *seeded], ()
        sure = compete([each for each in claims if each.score >= HIDING_SCORE], taken)
        hidden[:] = taken[searched]
        found += sure
        doubtful += [each for each in claims if each.score < HIDING_SCORE]
        # Another round is worth its time only if objects may have crowded out others.
        roots = matches.groups.members[matches.groups.starts[:-1]]
        room = round(beam_scale * group_count(len(hidden), -1))
        confident = sum(each.score >= CONFIDENT_SCORE for each in sure)
        if not (sure and (hidden[roots].mean() >= FULL_ROUND_SHARE or confident >= room)):
            break
    return sorted(found + compete(doubtful, taken), key=lambda each: -each.score)
