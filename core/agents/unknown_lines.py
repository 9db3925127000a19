"""Clients change their logs from month to month, and a change must never pass for a quiet night."""

from ..formats.recorder import Recorder
from ..formats.usage_reading import find_usage
from ..model.values import MINUTE, Record, moment, record
from ..text.i18n import tr

_WELL_AFTER = 10 * MINUTE
_MOST_WITHOUT_A_TYPE = 2  # lines; more, and the log's whole shape has changed


class UnknownLines:
    """The lines of one log whose type its reader does not know."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._first_time: float | None = None
        self._without_a_type = 0  # since the last call that was understood
        self._is_in_doubt = False

    def note(self, line: Record, last_understood: float | None) -> None:
        """Most such lines are harmless. One that has token counts, or that comes by itself much later, may be work."""
        time = moment(line.get("timestamp"))
        self._first_time = self._first_time or time
        since = last_understood or self._first_time
        is_late = time is not None and since is not None and time - since > _WELL_AFTER
        if "type" not in line:
            self._without_a_type += 1
        if is_late or self._without_a_type > _MOST_WITHOUT_A_TYPE or _has_counts(line):
            self._is_in_doubt = True
            why = tr("some lines were not understood: this version of the agent may be newer than looptop knows")
            self._recorder.doubt(self, why)

    def call_was_understood(self) -> None:
        """The log still tells of its calls in the known way, so the unknown lines were something else."""
        self._without_a_type = 0
        if self._is_in_doubt:
            self._is_in_doubt = False
            self._recorder.doubt(self, None)


def note_turn_without_counts(recorder: Recorder) -> None:
    """For output that tells of a whole turn at once, and has always given its usage."""
    why = tr("some replies have no counts: the agent may be newer than this looptop knows")
    recorder.doubt(note_turn_without_counts, why)


def _has_counts(line: Record) -> bool:
    return any(find_usage(record(each)) for each in (line, *line.values()))
