"""Loops' names in a narrow column, cut so that the part that differs stays.

A name is a file or a folder, which may be followed by an agent and a branch: `shop · claude · fix-login`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from os.path import splitext

from rich.cells import cell_len

from ..core.agents.registry import AGENTS
from ..core.text.spans import DOT, ELLIPSIS, clip

_LAST_WORD = re.compile(r"[^\W_]*$")
_BETWEEN_WORDS = " ·/-_."


def short_names(names: Sequence[str], width: int) -> list[str]:
    if all(cell_len(name) <= width for name in names):
        return list(names)
    plain = without_needless_parts(names)
    return [_cut(name, plain, width) for name in plain]


def without_needless_parts(names: Sequence[str]) -> list[str]:
    """An agent, or the ending of a file's name, stays only where it tells two loops apart."""
    bare = [_bare(name) for name in names]
    uses = Counter(bare)
    return [without if uses[without] == 1 else name for name, without in zip(names, bare, strict=True)]


def _bare(name: str) -> str:
    place, *others = name.split(DOT)
    if not others:
        return splitext(place)[0]
    if others[0] in AGENTS:
        del others[0]
    return DOT.join([place, *others])


def _forks(name: str, names: Sequence[str]) -> set[int]:
    """For each other name, the first character at which this one differs from it."""
    forks: set[int] = set()
    for other in names:
        differences = (index for index, (ours, theirs) in enumerate(zip_longest(name, other)) if ours != theirs)
        forks.add(next(differences, len(name)))
    return forks - {len(name)}


def _cut(name: str, names: Sequence[str], width: int) -> str:
    """It is split before each word in which it differs from another name, and its longest pieces give way first."""
    if cell_len(name) <= width:
        return name
    forks = _forks(name, names)
    for longest in range(width, 1, -1):
        starts = sorted({0, *(_start_of_piece(name, fork, longest) for fork in forks)})
        pieces = [_clipped(name[start:stop], longest) for start, stop in pairwise(starts)]
        short = "".join(pieces) + clip(name[starts[-1] :], longest)
        if cell_len(short) <= width:
            return short
    return clip(name, width)


def _start_of_piece(name: str, fork: int, longest: int) -> int:
    """The start of the word, unless the difference and an ellipsis would then be cut off."""
    start_of_word = len(_LAST_WORD.sub("", name[:fork]))
    return max(start_of_word, fork + 2 - longest)


def _clipped(piece: str, width: int) -> str:
    """After a whole word, if it has room for one."""
    if cell_len(piece) <= width:
        return piece
    kept = clip(piece, width).removesuffix(ELLIPSIS)
    whole_words = _LAST_WORD.sub("", piece[: len(kept) + 1]).rstrip(_BETWEEN_WORDS)
    return (whole_words or kept) + ELLIPSIS
