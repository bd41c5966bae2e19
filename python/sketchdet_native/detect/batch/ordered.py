"""A parallel map that keeps the order of its input, and holds only a few items at a time."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from queue import SimpleQueue
from typing import TypeVar

from ..cancellation import cancel_when

Item = TypeVar("Item")
Value = TypeVar("Value")

AHEAD_PER_WORKER = 4  # Items that are read ahead for each thread, so that one slow image leaves no core idle.
# The wait at the end for the input thread to finish a frame. One that blocks for longer is left behind.
FEEDER_GRACE_S = 0.5


def ordered_map(
    function: Callable[[Item], Value], items: Iterable[Item], workers: int, *, live: bool = False
) -> Generator[Value, None, None]:
    """`map(function, items)` on `workers` threads. An exception surfaces at its place in the order.

    With `live`, `items` is read on a thread of its own, so that no result waits for a source that blocks.
    """
    ended = threading.Event()
    pool = ThreadPoolExecutor(workers, "sketchdet", cancel_when, (ended,))
    read_ahead = _on_own_thread if live else _on_this_thread
    try:
        with closing(read_ahead(_submitted(pool, function, items), AHEAD_PER_WORKER * workers)) as futures:
            for future in futures:
                yield future.result()
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)


def _submitted(
    pool: ThreadPoolExecutor, function: Callable[[Item], Value], items: Iterable[Item]
) -> Iterator[Future[Value]]:
    try:
        for item in items:
            yield pool.submit(function, item)
    except Exception as error:
        failure: Future[Value] = Future()
        failure.set_exception(error)
        yield failure


def _on_this_thread(futures: Iterator[Future[Value]], most: int) -> Generator[Future[Value], None, None]:
    waiting: deque[Future[Value]] = deque()
    for future in futures:
        waiting.append(future)
        while waiting and (len(waiting) >= most or waiting[0].done()):
            yield waiting.popleft()
    yield from waiting


def _on_own_thread(futures: Iterator[Future[Value]], most: int) -> Generator[Future[Value], None, None]:
    waiting: SimpleQueue[Future[Value] | None] = SimpleQueue()
    room, stopped = threading.Semaphore(most - 1), threading.Event()

    def feed() -> None:
        try:
            for future in futures:
                waiting.put(future)
                room.acquire()
                if stopped.is_set():
                    return
        finally:
            waiting.put(None)

    feeder = threading.Thread(target=feed, name="sketchdet-input", daemon=True)
    feeder.start()
    try:
        while future := waiting.get():
            yield future
            room.release()
    finally:
        stopped.set()
        room.release()
        feeder.join(FEEDER_GRACE_S)
