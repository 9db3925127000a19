"""Short names that tell loops apart."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..model.values import text
from .base import Source


class _Place(NamedTuple):
    parts: tuple[str, ...]
    agent: str | None  # for a working folder; None for a file


def give_names(sources: Sequence[Source]) -> None:
    """Sets each source's `name` to one that no other has. A source without a place keeps its own, if it can."""
    places = {source: _place(source.place, source.agent) for source in sources if source.place}
    name_of = _names(set(places.values()))
    taken = Counter[str]()
    for source in sources:
        wanted = name = _as_text(name_of[places[source]]) if source in places else source.name
        while taken[name]:
            taken[wanted] += 1
            name = f"{wanted} ({taken[wanted]})"
        taken[name] += 1
        source.name = name


def _as_text(name: str) -> str:
    """Names are UTF-8 nearly everywhere, whatever the locale says."""
    try:
        return text(os.fsencode(name).decode())
    except UnicodeError:
        return text(name)


def _place(path: Path, agent: str | None) -> _Place:
    # A trace may not be there yet, and a working folder not any more.
    is_file = not agent or os.path.isfile(path) or (bool(path.suffix) and not os.path.isdir(path))
    return _Place(Path(os.path.abspath(path)).parts, None if is_file else agent)


def _names(places: set[_Place]) -> dict[_Place, str]:
    endings = _distinct_endings(places)
    names = {
        place: os.path.join(*ending) + (f" · {place.agent}" if place.agent else "") for place, ending in endings.items()
    }
    # Among files of one name, the folder says it all, unless it holds another trace or has a namesake.
    files_in = Counter(place.parts[:-1] for place in places if not place.agent)
    folders = {
        place: os.path.join(*ending[:-1])
        for place, ending in endings.items()
        if not place.agent and len(ending) > 1 and files_in[place.parts[:-1]] == 1
    }
    uses = Counter([*names.values(), *folders.values()])
    return names | {place: folder for place, folder in folders.items() if uses[folder] == 1}


def _distinct_endings(places: set[_Place]) -> dict[_Place, tuple[str, ...]]:
    """For each place, the fewest last parts of its path that no other ends in."""
    endings: dict[_Place, tuple[str, ...]] = {}
    undecided, length = list(places), 0
    while undecided:
        length += 1
        alike = defaultdict[_Place, list[_Place]](list)
        for place in undecided:
            alike[_Place(place.parts[-length:], place.agent)].append(place)
        endings |= {group[0]: ending.parts for ending, group in alike.items() if len(group) == 1}
        undecided = [place for place in undecided if place not in endings]
    return endings
