"""Ends a search on a worker thread once nobody waits for it. Ctrl-C reaches only the main thread."""

import threading

_worker = threading.local()


class AbandonedError(Exception):
    pass


def abandon_when(event: threading.Event) -> None:
    """From now on, the calling thread's searches end soon after `event` is set."""
    _worker.event = event


def stop_if_abandoned() -> None:
    event = getattr(_worker, "event", None)
    if event and event.is_set():
        raise AbandonedError
