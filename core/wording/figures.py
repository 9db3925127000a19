"""Numbers as people read them."""

import time

from .i18n import tr

UNKNOWN = "–"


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


def exact(count: int) -> str:
    """As short as it can be written and still read back the same."""
    return f"{count // 10**6}M" if count % 10**6 == 0 else f"{count // 1000}k" if count % 1000 == 0 else str(count)


def grouped(count: int) -> str:
    return f"{count:,}".replace(",", tr(","))


def signed(count: float) -> str:
    return ("+" if count >= 0 else "−") + short(abs(count))


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{int(100 * share + 1e-9)}%"


def change(ratio: float | None) -> str:
    if ratio is None:
        return UNKNOWN
    if ratio >= 9:
        return f"×{short(ratio + 1)}"
    return f"{100 * ratio:+.0f}%".replace("-", "−") if round(100 * ratio) else "0%"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}" if usd < 0.01 else f"${usd:.3f}"


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.6g}" if abs(value) < 1e6 else short(value)


def duration(seconds: float) -> str:
    """42s, 2m27s; from an hour on, as `span`."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if 0 < minutes < 60 else span(seconds)


def span(seconds: float) -> str:
    """12s, 5m, 6h, 3d."""
    for size, suffix, below in ((1, "s", 120), (60, "m", 120), (3600, "h", 48)):
        if seconds < size * below:
            return f"{max(0, int(seconds // size))}{suffix}"
    return f"{int(seconds // 86_400)}d"


def clock(moment: float) -> str:
    """Local time, as 05:12."""
    return time.strftime("%H:%M", time.localtime(moment))


def utc(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
