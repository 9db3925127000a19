"""Short names that tell loops apart."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...model.values import text
from .base import Source


class _NamedPlace(NamedTuple):
    parts: tuple[str, ...]  # of its path
    agent: str | None  # for a working folder; None for a file


def give_names(sources: Sequence[Source]) -> None:
    """Sets each source's `name` to one that no other has. A source without a place keeps its own, if it can."""
    places = {source: _place_of(source.place, source.agent) for source in sources if source.place}
    name_of = _names(set(places.values()))
    uses = Counter[str]()
    for source in sources:
        wanted = source.name
        if source in places:
            wanted = _as_text(name_of[places[source]])
            if source.suffix:
                wanted += f" · {source.suffix}"
        name = wanted
        while uses[name]:
            uses[wanted] += 1
            name = f"{wanted} ({uses[wanted]})"
        uses[name] += 1
        source.name = name


def _as_text(name: str) -> str:
    """Names are UTF-8 nearly everywhere, whatever the locale says."""
    try:
        return text(os.fsencode(name).decode())
    except UnicodeError:
        return text(name)


def _place_of(path: Path, agent: str | None) -> _NamedPlace:
    parts = Path(os.path.abspath(path)).parts
    if agent and _may_be_a_folder(path):
        return _NamedPlace(parts, agent)
    return _NamedPlace(parts, agent=None)


def _may_be_a_folder(path: Path) -> bool:
    # A trace may not be there yet, and a working folder not any more.
    if os.path.exists(path):
        return os.path.isdir(path)
    return not path.suffix


def _names(places: set[_NamedPlace]) -> dict[_NamedPlace, str]:
    endings = _distinct_endings(places)
    files_in = Counter(place.parts[:-1] for place in places if not place.agent)
    names: dict[_NamedPlace, str] = {}
    shorter_names: dict[_NamedPlace, str] = {}
    for place, ending in endings.items():
        names[place] = os.path.join(*ending)
        if place.agent:
            names[place] += f" · {place.agent}"
        elif len(ending) > 1 and files_in[place.parts[:-1]] == 1:
            # Among files of one name, the folder says it all, unless it holds another trace.
            shorter_names[place] = os.path.join(*ending[:-1])
    uses = Counter([*names.values(), *shorter_names.values()])
    return names | {place: name for place, name in shorter_names.items() if uses[name] == 1}


def _distinct_endings(places: set[_NamedPlace]) -> dict[_NamedPlace, tuple[str, ...]]:
    """For each place, the fewest last parts of its path that no other ends in."""
    endings: dict[_NamedPlace, tuple[str, ...]] = {}
    undecided: list[_NamedPlace] = list(places)
    length = 0
    while undecided:
        length += 1
        uses = Counter((place.parts[-length:], place.agent) for place in undecided)
        for place in undecided:
            ending = place.parts[-length:]
            if uses[ending, place.agent] == 1:
                endings[place] = ending
        undecided = [place for place in undecided if place not in endings]
    return endings
