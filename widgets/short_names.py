"""Loops' names in a narrow column, cut so that the part that differs stays.

A name is a file or a folder, which may be followed by an agent and a branch: `shop · claude · fix-login`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix, splitext

from rich.cells import cell_len

from ..core.agents.registry import AGENTS
from ..core.text.spans import DOT, ELLIPSIS, clip

_LAST_WORD = re.compile(r"[^\W_]*$")
_BETWEEN_WORDS = " ·/-_."
_LEAST_START = 4  # cells, with the ellipsis


def short_names(names: Sequence[str], width: int) -> list[str]:
    if all(cell_len(name) <= width for name in names):
        return list(names)
    plain = without_needless_parts(names)
    short = [_cut(name, _most_shared(name, plain), width) for name in plain]
    # Names can differ in two places, and a cut that shows the later one may hide the earlier.
    for text, uses in Counter(short).items():
        if uses > 1:
            alike = [index for index, each in enumerate(short) if each == text]
            shared = len(commonprefix([plain[index] for index in alike]))
            for index in alike:
                short[index] = _cut(plain[index], shared, width)
    return short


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


def _most_shared(name: str, names: Sequence[str]) -> int:
    """How many characters it has in common with the name that starts most like it."""
    return max((len(commonprefix([name, other])) for other in names if other != name), default=0)


def _cut(name: str, shared: int, width: int) -> str:
    """The first `shared` characters give way to the word in which the name differs."""
    if cell_len(name) <= width:
        return name
    room = max(width - _LEAST_START, width * 2 // 3)
    start = len(_LAST_WORD.sub("", name[:shared]))
    while start < shared and cell_len(name[start : shared + 1] + ELLIPSIS) > room:
        start += 1
    ending = clip(name[start:], room)
    for_start = width - cell_len(ending)
    if cell_len(name[:start]) <= for_start:
        return clip(name, width)
    beginning = clip(name[:start], for_start).removesuffix(ELLIPSIS)
    whole_words = _LAST_WORD.sub("", beginning).rstrip(_BETWEEN_WORDS)
    return (whole_words or beginning) + ELLIPSIS + ending
