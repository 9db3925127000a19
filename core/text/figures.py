"""Numbers as people read them."""

import time
from collections.abc import Callable, Iterable

from .i18n import later, tr

UNKNOWN = "–"
DAY = 86_400
_WEEKDAYS = (later("Mon"), later("Tue"), later("Wed"), later("Thu"), later("Fri"), later("Sat"), later("Sun"))


def short(count: float | None) -> str:
    """500, 8.0k, 62.2k, 247k, 1.2M: five columns at most."""
    if count is None:
        return UNKNOWN
    if abs(count) < 999.5:
        return f"{round(count)}"
    scaled, suffix = float(count), ""
    for suffix in "kMBTP":  # noqa: B007
        scaled /= 1000
        if abs(scaled) < 999.5:
            break
    return f"{scaled:.1f}{suffix}" if abs(scaled) < 99.95 else f"{scaled:.0f}{suffix}"


def brief(count: float) -> str:
    """For round numbers such as limits and ticks: 50k, not 50.0k."""
    return short(count).replace(".0", "")


def exact(count: float) -> str:
    """As short as it can be written and still read back the same."""
    whole = round(count)
    return f"{whole // 10**6}M" if whole % 10**6 == 0 else f"{whole // 1000}k" if whole % 1000 == 0 else str(whole)


def grouped(count: int) -> str:
    return f"{count:,}".replace(",", tr(","))


def signed(count: float) -> str:
    return ("+" if count >= 0 else "−") + short(abs(count))


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{int(100 * share + 1e-9)}%"


def part(share: float) -> str:
    """To the nearest percent, so that parts add up; but only the whole is 100%."""
    return percent(share if share < 0.01 else min(round(share, 2), 0.99 if share < 1 - 1e-9 else 1))


def change(ratio: float | None) -> str:
    if ratio is None:
        return UNKNOWN
    if ratio >= 9:
        return f"×{short(ratio + 1)}"
    return f"{100 * ratio:+.0f}%".replace("-", "−") if round(100 * ratio) else "0%"


def dollars(usd: float) -> str:
    return dollar_column([usd])(usd)


def dollar_column(amounts: Iterable[float | None]) -> Callable[[float], str]:
    """One form for a whole column, with as many decimals as its usual amount needs."""
    known = sorted(filter(None, amounts))
    digits = _decimals(known[len(known) // 2]) if known else 2
    least = 10**-digits
    return lambda usd: f"<${least:.{digits}f}" if 0 < usd < least / 2 else f"${usd:,.{digits}f}"


def _decimals(usd: float) -> int:
    return 2 if usd >= 0.1 or not usd else 3 if usd >= 0.01 else 4


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.6g}" if abs(value) < 1e6 else short(value)


def score_column(values: Iterable[float | None]) -> Callable[[float], str]:
    """One form for scores that stand together, as 0.612 and 0.780."""
    written = [score(value) for value in values if value is not None]
    if not all(each.lstrip("-").replace(".", "").isdigit() for each in written):
        return score
    digits = max((len(each.partition(".")[2]) for each in written), default=0)
    return lambda value: f"{value:.{digits}f}"


def duration(seconds: float) -> str:
    """42s, 2m27s; from an hour on, as `span`."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if 0 < minutes < 60 else span(seconds)


def span(seconds: float) -> str:
    """12s, 5m, 6h, 3d."""
    for size, suffix, below in ((1, "s", 120), (60, "m", 120), (3600, "h", 48)):
        if seconds < size * below:
            return f"{max(0, int(seconds // size))}{suffix}"
    return f"{int(seconds // DAY)}d"


def clock(moment: float) -> str:
    """Local time, as 05:12."""
    return time.strftime("%H:%M", time.localtime(moment))


def weekday(moment: float) -> str:
    return tr(_WEEKDAYS[time.localtime(moment).tm_wday])


def moment(when: float, now: float | None = None) -> str:
    """Local time, with as much of the date as it takes to tell: 05:12, Tue 05:12 or 2027-01-12 05:12."""
    away = abs(when - (time.time() if now is None else now))
    if away < DAY * 0.75:
        return clock(when)
    day = weekday(when) if away < 6 * DAY else time.strftime("%Y-%m-%d", time.localtime(when))
    return f"{day} {clock(when)}"


def utc(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
