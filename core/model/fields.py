"""A row's fields. Each is one entry in `FIELDS`, and one line in `Row`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..wording import figures
from ..wording.i18n import later
from .columns import Column, Names, Numbers, Texts

OK, KEEP, DISCARD, ERROR, OTHER, RUNNING = range(6)

# Bits of `Row.flags`.
ASIDE = 1  # not the main agent's conversation: in the totals, off the context curve
OUTPUT_IS_FLOOR = 2
INPUT_IS_FLOOR = 4  # the log leaves out whole calls, so the output is a floor too
COMPACTED = 8
KEEP_IS_GUESS = 16
# For a row made of steps, whose `usd` is the sum of theirs.
USD_IS_ESTIMATE = 32
USD_IS_FLOOR = 64

Better = Literal["higher", "lower"]


@dataclass(slots=True)
class Row:
    n: int | None = None
    input: int | None = None
    output: int | None = None
    seconds: float | None = None
    status: str = "ok"
    label: str | None = None
    reason: str | None = None
    time: float | None = None  # when it ended
    unsplit: int | None = None  # tokens, where the trace gives a total and no input or output
    context: int | None = None  # where the call's context is less than its input, which sums several passes
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None
    usd: float | None = None
    model: str | None = None
    provider: str | None = None
    tier: str | None = None  # fast, priority, flex or batch
    searches: int | None = None
    agent: str | None = None
    tools: tuple[str, ...] | None = None
    failed_tools: tuple[str, ...] | None = None
    score: float | None = None
    score_name: str | None = None
    better: Better | None = None  # only as the trace states it
    base: float | None = None  # the score that this attempt had to beat
    segment: int | None = None  # scores of different segments are not compared
    commit: str | None = None
    conversation: str | None = None
    turn: int | None = None  # its index in the trace's sessions
    steps: int | None = None  # this and the next two are for a row made of steps
    peak_input: int | None = None
    last_step: int | None = None  # a position in the trace of steps
    flags: int = 0
    starts_run: bool = False


class Field(NamedTuple):
    name: str
    storage: Callable[[], Column]
    title: str | None = None  # None is never shown
    cell: Callable[[Any], str] = str  # a known value, as the table shows it
    sorts: Literal["largest first", "from a to z"] | None = None
    export: Literal["always", "if any row has it"] | None = None
    exported: Callable[[Any], Any] | None = None  # a known value for JSON and CSV, if not as it is stored


def _reals() -> Numbers:
    return Numbers("d")


# `status`, `flags` and `starts_run` are a byte a row, which the trace stores itself.
FIELDS = {
    each.name: each
    for each in (
        Field("n", Numbers, "#", sorts="largest first", export="always"),
        Field("input", Numbers, later("in"), figures.short, "largest first", "always"),
        Field("output", Numbers, later("out"), figures.short, "largest first", "always"),
        Field("seconds", _reals, later("took"), figures.duration, "largest first", "always"),
        Field("label", Texts, later("label"), sorts="from a to z", export="always"),
        Field("reason", Texts, later("reason"), sorts="from a to z", export="always"),
        Field("time", _reals, later("time"), figures.clock, "largest first", "if any row has it", figures.utc),
        Field("unsplit", Numbers),
        Field("context", Numbers),
        Field("score", _reals, later("score"), figures.score, "largest first", "if any row has it"),
        Field("score_name", Names),
        Field("better", Names),
        Field("base", _reals),
        Field("segment", Numbers),
        Field("commit", Texts, later("commit"), export="if any row has it"),
        Field("model", Names, later("model"), sorts="from a to z", export="if any row has it"),
        Field("provider", Names),
        Field("tier", Names),
        Field("searches", Numbers),
        Field("agent", Names, later("agent"), export="if any row has it"),
        Field("tools", Names, later("tools"), " ".join, "from a to z", "if any row has it"),
        Field("failed_tools", Names, export="if any row has it"),
        Field("cache_read", Numbers, export="if any row has it"),
        Field("cache_write", Numbers),
        Field("cache_write_1h", Numbers),
        Field("usd", _reals, later("cost"), figures.dollars, "largest first", "if any row has it"),
        Field("conversation", Names),
        Field("turn", Numbers),
        Field("steps", Numbers, later("steps"), sorts="largest first", export="if any row has it"),
        Field("peak_input", Numbers, later("peak input"), figures.short, "largest first", "if any row has it"),
        Field("last_step", Numbers),
    )
}
