"""Paces work that is repeated, so that the costly kind is done less often than the cheap."""

import time

_TOO_CHEAP_TO_PACE = 0.002  # seconds of CPU


class Pace:
    """Use it as `if pace.is_due: with pace: search()`."""

    def __init__(self, share_of_a_core: float, shortest_pause: float = 0) -> None:
        self._share = share_of_a_core
        self._shortest_pause = shortest_pause
        self._began = 0.0
        self._last_cost = 0.0
        self._due = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @property
    def seconds_left(self) -> float:
        return max(0, self._due - time.monotonic())

    def __enter__(self) -> None:
        self._began = time.thread_time()

    def __exit__(self, *_: object) -> None:
        cost = time.thread_time() - self._began
        # One costly turn, such as the first, says little of the next.
        usual_cost = min(cost, self._last_cost)
        self._last_cost = cost
        pause = self._shortest_pause
        if usual_cost > _TOO_CHEAP_TO_PACE:
            pause = max(pause, usual_cost / self._share)
        self._due = time.monotonic() + pause
