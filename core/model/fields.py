"""A row's fields. Each is one entry in `FIELDS`, and one line in `Row`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, cast

from ..text import figures
from ..text.i18n import later, tr
from . import values
from .columns import Column, Names, Numbers, Texts
from .unread import UnreadCause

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

# The bits that exports have a column for.
EXPORTED_FLAGS = {
    "compacted": COMPACTED,
    "usd_is_estimate": USD_IS_ESTIMATE,
    "keep_is_guess": KEEP_IS_GUESS,
    "aside": ASIDE,
}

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


ReadColumn = Callable[[Sequence[Any]], Sequence[Any]]


class Input(NamedTuple):
    """How people's own files give a field. core/reading/vocabulary.py has the rule for other spellings of a name."""

    read: ReadColumn
    names: str  # with commas between them, the surest first
    loose_names: str = ""  # which often mean something else, so a value that does not fit is no fault
    units: Mapping[str, float] = {}  # words that may go with a name, and what each multiplies the value by
    unreadable: UnreadCause | None = None  # how a line is listed if its value does not fit


class Field(NamedTuple):
    name: str
    storage: Callable[[], Column]
    title: str | None = None  # None is never shown
    cell: Callable[[Any], str] = str  # a known value, as the table shows it
    sorts: Literal["largest first", "from a to z"] | None = None
    export: Literal["always", "if any row has it"] | None = None
    exported: Callable[[Any], Any] | None = None  # a known value for JSON and CSV, if not as it is stored
    given: Input | None = None

    @property
    def heading(self) -> str:
        """Its title, in the user's language."""
        return tr(self.title) if self.title else ""


def _reals() -> Numbers:
    return Numbers("d")


def _each(read: Callable[[Any], Any]) -> ReadColumn:
    return lambda cells: list(map(read, cells))


class _Meanings(dict[Any, Any]):
    def __init__(self, read: Callable[[Any], Any]) -> None:
        self._read = read

    def __missing__(self, cell: Any) -> Any:
        self[cell] = meaning = self._read(cell)
        return meaning


def by_distinct_value(read: Callable[[Any], Any]) -> ReadColumn:
    """For columns with few values, each of which is read once."""

    def read_column(cells: Sequence[Any]) -> Sequence[Any]:
        try:
            return list(map(_Meanings(read).__getitem__, cells))
        except TypeError:  # a list or an object
            return list(map(read, cells))

    return read_column


def _as_written(cells: Sequence[Any]) -> Sequence[Any]:
    return cells


def _count(names: str, loose_names: str = "") -> Input:
    return Input(values.counts, names, loose_names, unreadable=UnreadCause.BAD_COUNT)


def _text(names: str) -> Input:
    return Input(_as_written, names)  # `Texts` cleans it, a page at a time


def _name(names: str) -> Input:
    return Input(by_distinct_value(lambda cell: values.name(values.text(cell).strip(" -"))), names)


def _tools(cell: Any) -> tuple[str, ...] | None:
    listed = cell.split() if type(cell) is str else cast(list[Any], cell) if type(cell) is list else ()
    return tuple(tool for tool in map(values.name, listed) if tool and not tool.isdigit()) or None


def direction(written: Any) -> Better | None:
    """From `higher`, `lower_is_better`, `maximize` and the like."""
    found = re.fullmatch(_DIRECTION, values.plain_key(values.text(written)))
    return found and ("higher" if found[1] else "lower")


_HIGHER = "high|higher|greater|larger|up|max|maximi[sz]e"
_LOWER = "low|lower|smaller|down|min|minimi[sz]e"
_DIRECTION = f"(?:({_HIGHER})|{_LOWER})(?:isbetter)?"
_ANY = "if any row has it"
_LARGEST = "largest first"
_A_TO_Z = "from a to z"

CYCLE_NAMES = "ciclo, cycle, iteration, iter, experiment, experimento"
STEP_NAMES = "step, step number, passo"

# `status`, `flags` and `starts_run` are a byte a row, which the trace stores itself.
# Exports have their columns in this order, so a new one goes last.
# fmt: off
FIELDS = {each.name: each for each in (
    Field("n", Numbers, "#", str, _LARGEST, "always",
          given=_count(f"{CYCLE_NAMES}, {STEP_NAMES}", "n, trial, round")),
    Field("input", Numbers, later("in"), figures.short, _LARGEST, "always",
          given=_count("tokens entrada, input tokens, prompt tokens, tokens in, uncached input tokens",
                       "input, entrada, in")),
    Field("output", Numbers, later("out"), figures.short, _LARGEST, "always",
          given=_count("tokens saida, output tokens, completion tokens, tokens out", "output, saida, out")),
    Field("seconds", _reals, later("took"), figures.duration, _LARGEST, "always",
          given=Input(partial(values.amounts, read=values.seconds), "segundos, seconds",
                      "duration, duracao, elapsed, took, runtime, wall, wall time, wall clock, elapsed time, secs",
                      values.SECONDS_IN, UnreadCause.BAD_VALUE)),
    Field("label", Texts, later("label"), str, _A_TO_Z, "always",
          given=_text("descricao, description, label, desc, idea, hypothesis")),
    Field("reason", Texts, later("reason"), str, _A_TO_Z, "always",
          given=_text("motivo, reason, error message, failure reason, error reason, error, erro")),
    Field("score", _reals, later("score"), figures.score, _LARGEST, _ANY,
          given=Input(_each(values.real), "metric, score, novo, metric value, nota")),
    Field("model", Names, later("model"), str, _A_TO_Z, _ANY, given=_name("model, model id, model name, modelo")),
    Field("agent", Names, later("agent"), export=_ANY, given=_name("agent, agent name, agente")),
    Field("tools", Names, later("tools"), " ".join, _A_TO_Z, _ANY, given=Input(_each(_tools), "tools")),
    Field("failed_tools", Names, export=_ANY, given=Input(_each(_tools), "failed tools")),
    Field("cache_read", Numbers, export=_ANY,
          given=_count("cache read input tokens, cache read tokens, cached input tokens, cached tokens, cache read")),
    Field("usd", _reals, later("cost"), figures.dollars, _LARGEST, _ANY,
          given=Input(partial(values.amounts, read=values.dollars), "cost usd, usd, custo usd, response cost",
                      "cost, dollars, custo, spend", {"usd": 1, "dollars": 1, "cents": 0.01}, UnreadCause.BAD_VALUE)),
    Field("time", _reals, later("time"), figures.clock, _LARGEST, _ANY, figures.utc,
          given=Input(_each(values.typed_moment), "timestamp, ended at, finished at, completed at, end time",
                      "ts, time, datetime, created at, created, timestamp ms, date", unreadable=UnreadCause.BAD_TIME)),
    Field("commit", Texts, later("commit"), export=_ANY,
          given=_name("commit, commit hash, commit sha, commit id, sha")),
    Field("steps", Numbers, later("steps"), str, _LARGEST, _ANY, given=_count("", "steps")),
    Field("peak_input", Numbers, later("peak input"), figures.short, _LARGEST, _ANY, given=_count("peak input")),
    Field("unsplit", Numbers, export=_ANY, given=_count("unsplit", "total tokens, tokens")),
    Field("cache_write", Numbers, export=_ANY,
          given=_count("cache creation input tokens, cache write input tokens, cache write tokens, "
                       "cache creation tokens, cache write")),
    Field("cache_write_1h", Numbers, export=_ANY, given=_count("cache write 1h")),
    Field("score_name", Names, export=_ANY, given=_name("score name, metric name")),
    Field("better", Names, export=_ANY,
          given=Input(_each(direction), "better, direction, metric direction, score direction, best direction")),
    Field("base", _reals, export=_ANY, given=Input(_each(values.real), "base, baseline")),
    Field("segment", Numbers, export=_ANY, given=_count("", "segment")),
    Field("provider", Names, export=_ANY, given=_name("provider")),
    Field("tier", Names, export=_ANY, given=_name("tier, service tier")),
    Field("searches", Numbers, export=_ANY, given=_count("", "searches, web searches")),
    Field("context", Numbers, export=_ANY),
    Field("conversation", Names),
    Field("turn", Numbers),
    Field("last_step", Numbers),
)}
# fmt: on
