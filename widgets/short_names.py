"""Loops' names in a narrow column, cut so that they still differ."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from rich.cells import cell_len

from ..core.text.phrases import DOT
from .drawing.lines import clip, clip_start

_AGENT_LETTERS = 3  # they tell all six apart


def short_name(name: str, width: int) -> str:
    """Names differ most at their end, and least in their suffix."""
    if cell_len(name) > width:
        name = name.partition(DOT)[0]  # without the agent
    if cell_len(name) > width:
        name = name.removesuffix(PurePath(name).suffix)
    return clip_start(name, width) if "/" in name else clip(name, width)


def short_names(names: Sequence[str], width: int) -> dict[str, str]:
    """Those that would read alike are cut in the way that tells most of them apart."""
    alike = defaultdict[str, list[str]](list)
    for name in names:
        alike[short_name(name, width)].append(name)
    short: dict[str, str] = {}
    for group in alike.values():
        ways = zip(*(_ways_to_cut(name, width) for name in group), strict=True)
        short.update(zip(group, max(ways, key=lambda cut: len(set(cut))), strict=True))
    return short


def _ways_to_cut(name: str, width: int) -> tuple[str, ...]:
    place, _, agent = name.partition(DOT)
    folder = place.rpartition("/")[0] or place.removesuffix(PurePath(place).suffix)
    mark = agent and "·" + agent[:_AGENT_LETTERS]
    with_agent = short_name(place, max(1, width - len(mark))) + mark
    return short_name(name, width), clip(folder, width), clip_start(folder, width), with_agent
