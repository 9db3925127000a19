"""Numbers and times as people read them."""

import time
from collections.abc import Callable, Iterable

from .i18n import language, later, tr

UNKNOWN = "–"
MINUTE = 60
HOUR = 3600
DAY = 86_400

Written = Callable[[float], str]  # a way of writing a number

_WEEKDAYS = (later("Mon"), later("Tue"), later("Wed"), later("Thu"), later("Fri"), later("Sat"), later("Sun"))
# Portuguese writes 1.234,5 where the other languages write 1,234.5.
_MARKS = {"pt": str.maketrans(".,", ",.")}
_ROUNDING_SLACK = 1e-9  # 0.29 * 100 is 28.999…


def localized(number: str) -> str:
    """A number that Python formatted, with the decimal and grouping marks of the language."""
    return number.translate(_MARKS.get(language(), {}))


def decimal(value: float, digits: int = 1) -> str:
    return localized(f"{value:.{digits}f}")


def grouped(count: int) -> str:
    return localized(f"{count:,}")


def short(count: float | None) -> str:
    """500, 8.0k, 62.2k, 247k, 1.2M: five columns at most."""
    if count is None:
        return UNKNOWN
    if abs(count) < 999.5:
        return str(round(count))
    scaled = count / 1000
    suffixes = list("kMBTP")
    while abs(scaled) >= 999.5 and len(suffixes) > 1:
        scaled /= 1000
        del suffixes[0]
    digits = 1 if abs(scaled) < 99.95 else 0
    return decimal(scaled, digits) + suffixes[0]


def brief(count: float) -> str:
    """For round numbers such as limits and ticks: 50k, not 50.0k."""
    return short(count).replace(localized(".0"), "")


def tally(count: int) -> str:
    """A count of things, which is exact for as long as that is short."""
    return str(count) if count < 10_000 else short(count)


def exact(count: float) -> str:
    """As short as it can be written and still be read back the same."""
    whole = round(count)
    if whole % 1_000_000 == 0:
        return f"{whole // 1_000_000}M"
    if whole % 1000 == 0:
        return f"{whole // 1000}k"
    return str(whole)


def signed(count: float) -> str:
    sign = "+" if count >= 0 else "−"
    return sign + short(abs(count))


def times(multiple: float) -> str:
    """2.5×, 4×, 64×, 1.2k×."""
    if multiple >= 9.95:
        return short(multiple) + "×"
    return decimal(multiple).removesuffix(localized(".0")) + "×"


def whole_percent(share: float) -> int:
    """Rounded down, so that nothing is 100% before it is full."""
    return int(100 * share + _ROUNDING_SLACK)


def percent(share: float) -> str:
    if 0 < share < 0.01:
        return "<1%"
    return f"{whole_percent(share)}%"


def part(share: float) -> str:
    """To the nearest percent, so that parts add up. Only the whole is 100%."""
    if share < 0.01:
        return percent(share)
    if share >= 1 - _ROUNDING_SLACK:
        return percent(1)
    return percent(min(round(share, 2), 0.99))


def change(ratio: float | None) -> str:
    """+12%, −40%, or ×15 for a large rise."""
    if ratio is None:
        return UNKNOWN
    if ratio >= 9:
        return f"×{short(ratio + 1)}"
    if round(100 * ratio) == 0:
        return "0%"
    return f"{100 * ratio:+.0f}%".replace("-", "−")


def at_least(figure: str, is_floor: bool) -> str:
    if is_floor and figure != UNKNOWN:
        return "≥" + figure
    return figure


def marked(figure: str, *, is_estimate: bool = False, is_floor: bool = False) -> str:
    """`≥` marks a figure that leaves something out, and otherwise `~` an estimate or a guess."""
    if is_floor:
        return "≥" + figure
    if is_estimate:
        return "~" + figure
    return figure


def dollars(usd: float) -> str:
    return _with_decimals(usd, _decimals_for(usd))


def dollar_column(amounts: Iterable[float | None]) -> Written:
    """One form for a whole column, with as many decimals as its usual amount needs."""
    known = sorted(filter(None, amounts))
    usual = known[len(known) // 2] if known else 0
    return lambda usd: _with_decimals(usd, _decimals_for(usual))


def _decimals_for(usd: float) -> int:
    if usd == 0 or round(usd, 3) >= 0.1:
        return 2
    return 3 if round(usd, 4) >= 0.01 else 4


def _with_decimals(usd: float, digits: int) -> str:
    least = 10**-digits
    if 0 < usd < least / 2:
        return "<$" + decimal(least, digits)
    return localized(f"${usd:,.{digits}f}")


def score(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if abs(value) >= 1e6:
        return short(value)
    return localized(f"{value:.6g}")


def score_column(values: Iterable[float | None]) -> Written:
    """One form for scores that stand together, as 0.612 and 0.780."""
    written = [f"{value:.6g}" for value in values if value is not None]
    if any("e" in each for each in written):
        return score
    digits = max((len(each.partition(".")[2]) for each in written), default=0)
    return lambda value: decimal(value, digits)


def duration(seconds: float) -> str:
    """42s, 2m27s; from an hour on, as `span`."""
    minutes, rest = divmod(int(seconds), MINUTE)
    if 0 < minutes < 60:
        return f"{minutes}m{rest:02}s"
    return span(seconds)


def span(seconds: float) -> str:
    """12s, 5m, 6h, 3d."""
    if seconds < 2 * MINUTE:
        return f"{max(0, int(seconds))}s"
    if seconds < 2 * HOUR:
        return f"{int(seconds // MINUTE)}m"
    if seconds < 2 * DAY:
        return f"{int(seconds // HOUR)}h"
    return f"{int(seconds // DAY)}d"


def clock(when: float) -> str:
    """Local time, as 05:12."""
    return time.strftime("%H:%M", time.localtime(when))


def weekday(when: float) -> str:
    return tr(_WEEKDAYS[time.localtime(when).tm_wday])


def date(when: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(when))


def day_form() -> str:
    """For `strftime`: a date without its year."""
    return "%d/%m" if language() == "pt" else "%m-%d"


def day(when: float) -> str:
    return time.strftime(day_form(), time.localtime(when))


def dated(when: float) -> str:
    """Local time, as 2027-01-12 05:12."""
    return f"{date(when)} {clock(when)}"


def moment(when: float, now: float | None = None) -> str:
    """Local time, with as much of the date as it takes to tell: 05:12, Tue 05:12 or 2027-01-12 05:12."""
    if now is None:
        now = time.time()
    away = abs(when - now)
    if away < 18 * HOUR:
        return clock(when)
    if away < 6 * DAY:
        return f"{weekday(when)} {clock(when)}"
    return dated(when)


def utc(when: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when))
