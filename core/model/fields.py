"""The one table of a row's fields: how each is got from a row, shown, sorted, exported, and named in people's files."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal, NamedTuple, cast

from ..text import figures
from ..text.i18n import later, tr
from . import values
from .records import Cycle, Row, Step
from .unread import UnreadCause

CYCLE_NAMES = "ciclo, cycle, iteration, iter, experiment, experimento"
STEP_NAMES = "step, step number, passo"


class Given(NamedTuple):
    """How people's own files give a field. core/formats/vocabulary.py has the rule for other spellings of a name."""

    read: Callable[[Any], Any]  # a cell's value; None if it does not fit
    names: str = ""  # with commas between them, the surest first. With none, only a saved report gives the field
    loose_names: str = ""  # which often mean something else, so a value that does not fit is no fault
    units: Mapping[str, float] = {}  # words that may go with a name, and what each multiplies the value by
    unreadable: UnreadCause | None = None  # how a line is listed if its value does not fit


class Field(NamedTuple):
    name: str
    value: Callable[[Row], Any]  # None where it is unknown, or no part of such a row
    title: str | None = None  # None is never shown
    cell: Callable[[Any], str] = str  # a known value, as the table shows it
    sorts: Literal["largest first", "from a to z"] | None = None
    export: Literal["always", "if any row has it"] | None = "if any row has it"
    exported: Callable[[Any], Any] | None = None  # a known value for JSON and CSV, if not as it is
    given: Given | None = None
    is_slow: bool = False  # its value may have to be counted in git, so ask only for what is shown

    @property
    def heading(self) -> str:
        """Its title, in the user's language."""
        return tr(self.title) if self.title else ""


# Values that only some rows have


def _of_steps(value: Callable[[Step], Any]) -> Callable[[Row], Any]:
    return lambda row: value(row) if isinstance(row, Step) else None


def _of_cycles(value: Callable[[Cycle], Any]) -> Callable[[Row], Any]:
    return lambda row: value(row) if isinstance(row, Cycle) else None


def _listed(attribute: str) -> Callable[[Row], Any]:
    return lambda row: getattr(row, attribute) or None


def _or_as_saved(name: str, value: Callable[[Row], Any]) -> Callable[[Row], Any]:
    """A saved report has no repository or session to ask, so its rows carry the answer."""
    return lambda row: row.saved.get(name) if row.saved else value(row)


def _commits(row: Row) -> int | None:
    """Only an agent's cycle, or one that was matched to commits, can be said to have none."""
    if isinstance(row, Cycle) and (row.commits or row.turn):
        return row.standing_commits
    return None


def _of_kept_work(value: Callable[[Cycle], int]) -> Callable[[Row], int | None]:
    return _of_cycles(lambda cycle: value(cycle) if cycle.kept_commits else None)


def _session(row: Row) -> str | None:
    """Only an agent's: what another trace calls a conversation may be any text."""
    if isinstance(row, Cycle) and row.turn:
        return row.turn.session.id or None
    if isinstance(row, Step) and row.order:
        return row.conversation or None
    return None


def _branch(cycle: Cycle) -> str | None:
    return cycle.turn.branch if cycle.turn else None


# Cells of people's files


def _count(names: str = "", loose_names: str = "") -> Given:
    return Given(values.count, names, loose_names, unreadable=UnreadCause.BAD_COUNT)


def _label(cell: Any) -> str | None:
    return values.text(cell) or None


def _words(cell: Any) -> str | None:
    return _shared_text(cell) if type(cell) is str else _label(cell)


@lru_cache(maxsize=4096)
def _shared_text(written: str) -> str | None:
    """Being remembered, a reason that a million rows give is held once."""
    return values.text(written) or None


def _name(cell: Any) -> str | None:
    return _words(values.name(values.text(cell).strip(" -")))


def _tools(cell: Any) -> tuple[str, ...]:
    """From a list of names, or from names with spaces between. A number is how many there were."""
    if type(cell) is str:
        cell = cell.split()
    if type(cell) is not list:
        return ()
    names = map(values.name, cast(list[Any], cell))
    return tuple(name for name in names if name and not name.isdigit())


def _flag(cell: Any) -> bool:
    return bool(values.yes_or_no(cell))


def _numbered(cell: Any) -> str | None:
    return values.name(values.count(cell))


_LARGEST, _A_TO_Z = "largest first", "from a to z"

# Exports have their columns in this order, so a new field goes last.
# fmt: off
FIELDS = {each.name: each for each in (
    Field("n", attrgetter("n"), "#", sorts=_LARGEST, export="always",
          given=_count(f"{CYCLE_NAMES}, {STEP_NAMES}", "n, trial, round")),
    Field("input", attrgetter("usage.input"), later("in"), figures.short, _LARGEST, export="always",
          given=_count("tokens entrada, input tokens, prompt tokens, tokens in, uncached input tokens",
                       "input, entrada, in")),
    Field("output", attrgetter("usage.output"), later("out"), figures.short, _LARGEST, export="always",
          given=_count("tokens saida, output tokens, completion tokens, tokens out", "output, saida, out")),
    Field("seconds", attrgetter("seconds"), later("took"), figures.duration, _LARGEST, export="always",
          given=Given(values.seconds, "segundos, seconds",
                      "duration, duracao, elapsed, took, runtime, wall, wall time, wall clock, elapsed time, secs",
                      units=values.SECONDS_IN, unreadable=UnreadCause.BAD_VALUE)),
    Field("status", attrgetter("status"), export="always"),  # the vocabulary knows the many ways to write one
    Field("label", attrgetter("title"), later("label"), sorts=_A_TO_Z, export="always", is_slow=True,
          given=Given(_label, "descricao, description, label, desc, idea, hypothesis")),
    Field("reason", attrgetter("reason"), later("reason"), sorts=_A_TO_Z, export="always",
          given=Given(_words, "motivo, reason, error message, failure reason, error reason, error, erro")),
    Field("score", attrgetter("score"), later("score"), figures.score, _LARGEST,
          given=Given(values.real, "metric, score, novo, metric value, nota")),
    Field("model", attrgetter("model"), later("model"), sorts=_A_TO_Z,
          given=Given(_name, "model, model id, model name, modelo")),
    Field("agent", attrgetter("agent"), later("agent"), given=Given(_name, "agent, agent name, agente")),
    Field("tools", _listed("tools"), later("tools"), " ".join, _A_TO_Z, given=Given(_tools, "tools")),
    Field("failed_tools", _listed("failed_tools"), given=Given(_tools, "failed tools")),
    Field("cache_read", attrgetter("usage.cache_read"),
          given=_count("cache read input tokens, cache read tokens, cached input tokens, cached tokens, cache read")),
    Field("usd", attrgetter("usage.rounded_usd"), later("cost"), figures.dollars, _LARGEST,
          given=Given(values.dollars, "cost usd, usd, custo usd, response cost", "cost, dollars, custo, spend",
                      units={"usd": 1, "dollars": 1, "cents": 0.01}, unreadable=UnreadCause.BAD_VALUE)),
    Field("compacted", _of_steps(attrgetter("is_compacted")), given=Given(_flag, "compacted")),
    Field("usd_is_estimate", attrgetter("usage.usd_is_estimate"), given=Given(_flag, "usd is estimate")),
    Field("keep_is_guess", _of_cycles(attrgetter("keep_is_guess")), given=Given(_flag, "keep is guess")),
    Field("aside", _of_steps(attrgetter("is_aside")), given=Given(_flag, "aside")),
    Field("time", attrgetter("time"), later("time"), figures.clock, _LARGEST, exported=figures.utc,
          given=Given(values.typed_moment, "timestamp, ended at, finished at, completed at, end time",
                      "ts, time, datetime, created at, created, timestamp ms, date", unreadable=UnreadCause.BAD_TIME)),
    Field("commit", attrgetter("commit"), later("commit"),
          given=Given(_name, "commit, commit hash, commit sha, commit id, sha")),
    Field("steps", _of_cycles(attrgetter("step_count")), later("steps"), sorts=_LARGEST,
          given=_count(loose_names="steps")),
    Field("peak_input", _of_cycles(attrgetter("peak_input")), later("peak input"), figures.short, _LARGEST,
          given=_count("peak input")),
    Field("unsplit", attrgetter("usage.unsplit"), given=_count("unsplit", "total tokens, tokens")),
    Field("cache_write", attrgetter("usage.cache_write"),
          given=_count("cache creation input tokens, cache write input tokens, cache write tokens, "
                       "cache creation tokens, cache write")),
    Field("cache_write_1h", attrgetter("usage.cache_write_1h"), given=_count("cache write 1h")),
    Field("score_name", attrgetter("score_name"), given=Given(_name, "score name, metric name")),
    Field("better", attrgetter("better"),
          given=Given(values.direction, "better, direction, metric direction, score direction, best direction")),
    Field("base", attrgetter("base"), given=Given(values.real, "base, baseline")),
    Field("segment", attrgetter("segment"), given=_count(loose_names="segment")),
    Field("provider", attrgetter("provider"), given=Given(_name, "provider")),
    Field("tier", attrgetter("tier"), given=Given(_name, "tier, service tier")),
    Field("searches", attrgetter("searches"), given=_count(loose_names="searches, web searches")),
    Field("context", _of_steps(attrgetter("context")), given=_count()),
    # A report numbers the conversations itself, and marks where runs start.
    Field("conversation", attrgetter("conversation"), export=None, given=Given(_numbered)),
    Field("starts_run", attrgetter("starts_run"), export=None, given=Given(_flag)),
    Field("commits", _or_as_saved("commits", _commits), later("commits"), sorts=_LARGEST, given=_count()),
    Field("files", _or_as_saved("files", _of_kept_work(attrgetter("files"))), later("files"), given=_count()),
    Field("added", _or_as_saved("added", _of_kept_work(attrgetter("lines.added"))), later("added"),
          given=_count(), is_slow=True),
    Field("removed", _or_as_saved("removed", _of_kept_work(attrgetter("lines.removed"))), later("removed"),
          given=_count(), is_slow=True),
    Field("session", _or_as_saved("session", _session), later("session"), given=Given(_name)),
    Field("branch", _or_as_saved("branch", _of_cycles(_branch)), later("branch"), given=Given(_name)),
)}
# fmt: on
