import threading
from contextlib import closing
from itertools import count

import pytest

from sketchdet_native.detect.batch.ordered import AHEAD_PER_WORKER, ordered_map

pytestmark = pytest.mark.parametrize("live", [False, True])
PATIENCE_S = 30


def test_order_is_kept_when_a_later_item_finishes_first(live):
    second_is_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_is_done.wait(PATIENCE_S)
        second_is_done.set()
        return number * number

    assert list(ordered_map(work, range(50), 2, live=live)) == [k * k for k in range(50)]


def test_an_endless_source_is_read_only_a_little_ahead_and_the_threads_end(live):
    taken, before = [], set(threading.enumerate())
    with closing(ordered_map(str, (taken.append(k) or k for k in count()), 3, live=live)) as values:
        for given in range(1, 200):
            next(values)
            assert len(taken) <= given + 3 * AHEAD_PER_WORKER
    for thread in set(threading.enumerate()) - before:
        thread.join(PATIENCE_S)
        assert not thread.is_alive()


@pytest.mark.parametrize("in_source", [False, True])
def test_an_exception_comes_after_the_values_before_it(live, in_source):
    def invert(number):
        return 1 / number

    numbers, got = [4, 2, 1, 0, 5], []
    function, items = (float, map(invert, numbers)) if in_source else (invert, numbers)
    with pytest.raises(ZeroDivisionError):
        got.extend(ordered_map(function, items, 2, live=live))
    assert got == [0.25, 0.5, 1]
