"""`report --follow`: no screen, and a JSON line for each alert as it fires."""

import threading
from typing import TextIO

import orjson

from ...core.live.monitor import Monitor
from ...core.report.data import alert_fields
from ...core.sources.base import State
from ...core.sources.pipe import pass_through
from ...core.wording import phrases
from .options import Refusal


def follow(monitor: Monitor, out: TextIO) -> int:
    changed, alerted = threading.Event(), False
    pipes = monitor.pipes
    ends_with_its_pipe = bool(pipes) and not pipes[0].named
    monitor.on_change = changed.set
    monitor.start()
    monitor.listen()
    try:
        while True:
            changed.wait()
            changed.clear()
            snapshots = monitor.snapshots
            while monitor.fired:
                snapshot, alert = monitor.fired.popleft()
                # The title, not the report's message: this goes to notifiers, and a reason can quote the agent.
                fields = alert_fields(snapshot.trace, alert, phrases.title(snapshot.summary, alert))
                out.write(orjson.dumps(fields | {"loop": snapshot.name, "hint": phrases.hint(alert)}).decode() + "\n")
                alerted = True
            out.flush()
            for snapshot in snapshots:
                if snapshot.is_broken and len(snapshots) == 1:
                    raise Refusal(f"{snapshot.name}: {snapshot.problem}")
            if ends_with_its_pipe and snapshots[0].state is State.ENDED and not monitor.fired:
                return int(alerted)
    except BrokenPipeError:
        # The notifier has gone; a loop that pipes into us must not go with it.
        pass_through(pipes, None)
        raise
    finally:
        monitor.stop()
