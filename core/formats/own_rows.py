"""What people's own JSON lines and tables share: making rows of their lines, and cycles of lines that are steps."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, TypeVar

from msgspec.structs import asdict, replace

from ..model.records import DISCARD, KEEP, OK, RUNNING, Better, Cycle, Row, Step
from ..model.usage import UNKNOWN
from ..model.values import Record, count
from .base import Format
from .cells import cell_reader
from .shape import Shape

# A line's keys, its cells by key, and its number in the file.
OwnLine = tuple[Shape, Record, int]
AnyRow = TypeVar("AnyRow", bound=Row)


class OpenCycle(NamedTuple):
    """The last row, while the next line may still belong to it."""

    latest: Cycle  # its latest line
    steps: tuple[Step, ...]  # none while it is a lone line with no step number


class OwnRows(Format):
    may_have_steps: ClassVar[bool] = True  # whether lines that share a cycle's number are its steps
    stated_better: Better | None = None  # as a line of settings or a comment gave it
    stated_score_name: str | None = None
    open_cycle: OpenCycle | None = None
    _has_had_steps = False
    _leaves_cycles_open = False  # it has gone on to the next cycle with no verdict on the last

    def add_lines(self, lines: Sequence[OwnLine]) -> None:
        if self.kind.unit == "step":
            rows = [self.row(Step, *line) for line in lines]
            self.recorder.add_rows(rows)
        else:
            rows = self._add_cycles(lines)
        self.look_for_verdicts(rows)

    def row(self, row_type: type[AnyRow], shape: Shape, cells: Record, line: int) -> AnyRow:
        told, fault = cell_reader(shape).read(cells)
        if fault:
            self.unread(line, fault)
        self.amend(told, shape)
        try:
            return row_type(**told)
        except TypeError:  # it has a field that only the other kind of row has
            return row_type(**fields_for(row_type, told))

    def amend(self, told: Record, shape: Shape) -> None:
        """Adds to a line's fields what the rest of the file says."""
        if self.stated_better and not told.get("better"):
            told["better"] = self.stated_better
        if self.stated_score_name and not told.get("score_name"):
            told["score_name"] = self.stated_score_name

    def _add_cycles(self, lines: Sequence[OwnLine]) -> list[Cycle]:
        """Lines that share a cycle's number are its steps, up to one that has a status and no step number."""
        open_cycle = self.open_cycle if self.recorder.rows else None
        latest = open_cycle.latest if open_cycle else None
        steps = list(open_cycle.steps) if open_cycle else []
        cycles: list[Cycle] = []
        for shape, cells, line in lines:
            read = self.row(Cycle, shape, cells, line)
            if latest and read.n != latest.n:
                self._leaves_cycles_open |= bool(steps)
                cycles.append(self._unclosed(latest, steps, is_last=False))
                latest, steps = None, []
            if latest and not steps:
                steps.append(_as_step(latest, None, is_first=True))  # it was not alone after all
            step_number = count(cells[shape.step_key]) if shape.step_key else None
            if self._closes_its_cycle(read, shape, cells, step_number):
                cycles.append(_closed(read, steps) if steps else read)
                latest, steps = None, []
                continue
            latest = read
            if steps or step_number is not None or self._has_had_steps:
                steps.append(_as_step(read, step_number, is_first=not steps))
                self._has_had_steps = True

        self.open_cycle = OpenCycle(latest, tuple(steps)) if latest else None
        if latest:
            cycles.append(self._unclosed(latest, steps, is_last=True))
        if open_cycle:
            self._revise_last_row(cycles[0])
        self.recorder.add_rows(cycles[1:] if open_cycle else cycles)
        return cycles

    def _closes_its_cycle(self, read: Cycle, shape: Shape, cells: Record, step_number: int | None) -> bool:
        if shape.numbers != "cycle" or read.n is None or not self.may_have_steps:
            return True
        return step_number is None and shape.states_a_status(cells, read.status)

    def _unclosed(self, latest: Cycle, steps: list[Step], is_last: bool) -> Cycle:
        """With no closing line, a cycle ended as its last step did."""
        if not steps:
            return latest
        is_running = is_last and latest.status == OK and not self._leaves_cycles_open
        status = RUNNING if is_running else latest.status
        return _closed(replace(latest, status=status, usage=UNKNOWN, seconds=None, calls=()), steps)

    def _revise_last_row(self, cycle: Cycle) -> None:
        position = len(self.recorder.rows) - 1
        starts_run = self.recorder.rows[position].starts_run
        self.recorder.revise_row(position, **asdict(replace(cycle, starts_run=starts_run)))


def fields_for(row_type: type[Row], told: Record) -> Record:
    return {field: told[field] for field in told.keys() & row_type.__struct_fields__}


def _as_step(line: Cycle, number: int | None, is_first: bool) -> Step:
    fields = {field: getattr(line, field) for field in Row.__struct_fields__}
    fields.update(n=number, starts_run=is_first)
    if line.status in (KEEP, DISCARD):
        fields["status"] = OK  # the verdict is the cycle's
    return Step(**fields)


def _closed(closing: Cycle, steps: list[Step]) -> Cycle:
    """Steps are a cycle's tokens, unless none of them has any."""
    if closing.time is None:
        closing = replace(closing, time=steps[-1].time)
    if closing.seconds is None and all(step.seconds is not None for step in steps):
        closing = replace(closing, seconds=round(sum(step.seconds or 0 for step in steps), 3))
    if all(step.usage == UNKNOWN for step in steps):
        return replace(closing, step_count=closing.step_count or len(steps))
    if closing.model:
        steps = [step if step.model else replace(step, model=closing.model) for step in steps]
    return replace(closing, steps=tuple(steps))


def mark_a_subagent(told: Record, main_agent: str | None) -> None:
    """For exported steps with no `aside`: one that names an agent is a subagent's, unless the first names one too."""
    if told.get("agent") and not main_agent:
        told.setdefault("is_aside", True)
