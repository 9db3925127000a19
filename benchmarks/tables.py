"""Takes measurements in turns, and prints them as Markdown."""

import statistics
from collections.abc import Callable, Iterable
from typing import TypeVar

Job = TypeVar("Job")


def table(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(_written, cells))} |", flush=True)


def _written(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.3g}" if cell < 1000 else f"{cell:.0f}"


def in_turns(measure: Callable[[Job], float], jobs: Iterable[Job], rounds: int = 5) -> list[float]:
    """Medians. Taking turns spreads a noisy spell of the machine over all the jobs."""
    jobs = list(jobs)
    results = [[measure(each) for each in jobs] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*results, strict=True)]
