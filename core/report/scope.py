"""What a report counts, and how its rows were made."""

import threading
import time

from ..text.i18n import tr, trn
from ..text.phrases import DOT
from .model import Overview, Report

# Only JSON waits for the count of earlier sessions. The other forms give it if it is there at once, as it mostly is.
AT_ONCE = 0.2  # seconds
DATED = "%Y-%m-%d %H:%M"


def dated(moment: float) -> str:
    return time.strftime(DATED, time.localtime(moment))


def scope_notes(subject: Report | Overview) -> list[str]:
    reports = [subject] if isinstance(subject, Report) else subject.reports
    notes = list(dict.fromkeys(note for report in reports for note in report.notes))
    starts = [report.since for report in reports if report.since is not None]
    if not starts:
        return notes
    counted = tr("counted since {time}", time=dated(min(starts)))
    if isinstance(subject, Report) and (left_out := _left_out(subject)):
        counted += f"{DOT}{left_out} (--since all)"
    return [counted, *notes]


def _left_out(report: Report) -> str | None:
    if not report.snapshot.range:
        return None
    counts: list[int | None] = []
    counter = threading.Thread(target=lambda: counts.append(report.earlier_sessions()), name="counter", daemon=True)
    counter.start()
    counter.join(AT_ONCE)
    if not counts:
        return tr("any earlier sessions are left out")
    return (
        trn("{count} earlier session left out", "{count} earlier sessions left out", counts[0]) if counts[0] else None
    )
