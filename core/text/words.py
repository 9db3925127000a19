"""Short phrases that alerts, reports and screens share. A `unit` is "step" or "cycle"."""

import os
import time

from . import figures
from .i18n import later, tr, trn

STATUS_WORDS = {
    "ok": later("ok"),
    "keep": later("keep"),
    "discard": later("discard"),
    "error": later("error"),
    "running": later("running"),
}


def status(word: str) -> str:
    """A loop's own word for a status is shown as it is."""
    return tr(STATUS_WORDS[word]) if word in STATUS_WORDS else word


def rows(unit: str, count: int, written: str | None = None) -> str:
    """`40 cycles`. `written` is the count as it should be shown."""
    if unit == "step":
        return trn("{rows} step", "{rows} steps", count, rows=written or count)
    return trn("{rows} cycle", "{rows} cycles", count, rows=written or count)


def row(unit: str, n: int) -> str:
    """`cycle 15`."""
    if unit == "step":
        return tr("step {n}", n=n)
    return tr("cycle {n}", n=n)


def row_range(unit: str, first: int, last: int) -> str:
    """`cycles 15–18`."""
    if first == last:
        return row(unit, first)
    if unit == "step":
        return tr("steps {first}–{last}", first=first, last=last)
    return tr("cycles {first}–{last}", first=first, last=last)


def keeps(count: int, written: str | None = None) -> str:
    return trn("{keeps} keep", "{keeps} keeps", count, keeps=written or figures.tally(count))


def errors(count: int) -> str:
    return trn("{errors} error", "{errors} errors", count, errors=figures.tally(count))


def loops(count: int) -> str:
    return trn("{count} loop", "{count} loops", count)


def unreadable_lines(count: int) -> str:
    return trn("{lines} unreadable line", "{lines} unreadable lines", count, lines=figures.tally(count))


def window_size(tokens: int, is_guess: bool) -> str:
    """`200k`, or `~1M` where the size of the context window is a guess."""
    return figures.marked(figures.brief(tokens), is_estimate=is_guess)


def resets(moment: float | None, now: float | None = None) -> str | None:
    if moment is None:
        return None
    if _is_past(moment, now):
        return tr("was reset {time}", time=figures.moment(moment, now))
    return tr("resets {time}", time=figures.moment(moment, now))


def quota_use(used: float, until: float | None, now: float | None = None) -> str:
    percent = figures.percent(used)
    if until is None:
        return tr("quota {percent}", percent=percent)
    return tr("quota {percent} until {time}", percent=percent, time=figures.moment(until, now))


def out_of_quota(until: float | None, now: float | None = None) -> str:
    if until is None:
        return tr("out of quota")
    if _is_past(until, now):
        return tr("ran out of quota")
    return tr("out of quota until {time}", time=figures.moment(until, now))


def _is_past(moment: float, now: float | None) -> bool:
    return moment <= (time.time() if now is None else now)


def own_fault(error: Exception) -> str:
    """What failed and where, but not the error's message, which could quote a log."""
    from traceback import extract_tb

    frames = extract_tb(error.__traceback__)
    place = f"{os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else "?"
    return tr("stopped by a fault of its own ({error} at {place})", error=type(error).__name__, place=place)
