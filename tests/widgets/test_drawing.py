import random

import pytest
from helpers import cycle, cycles, random_cycles, read
from rich.cells import cell_len

from looptop.core.analysis.fold import Analysis, analyse
from looptop.core.analysis.selection import Selection
from looptop.core.analysis.series import Series
from looptop.core.model.settings import Settings
from looptop.core.model.trace import Trace
from looptop.core.reading.reader import Reader
from looptop.core.text.figures import short
from looptop.widgets.ages import Ages
from looptop.widgets.drawing.lines import wrapped
from looptop.widgets.drawing.scale import Scale, tick_label
from looptop.widgets.short_names import short_names


@pytest.mark.parametrize(
    ("count", "written"),
    [(None, "–"), (0, "0"), (999, "999"), (8000, "8.0k"), (62_200, "62.2k"), (99_960, "100k"), (999_999, "1.0M")],
)
def test_short_figures(count, written):
    assert short(count) == written


@pytest.mark.parametrize("rows", [30, 3000, 40_000])
def test_thinning_keeps_spikes_dips_and_gaps(rows):
    rng, trace = random.Random(rows), Trace()
    inputs = [rng.randrange(1000, 2000) for _ in range(rows)]
    inputs[rows // 7], inputs[rows // 5], inputs[rows // 2 : rows * 3 // 4] = (
        90_000,
        3,
        [None] * (rows * 3 // 4 - rows // 2),
    )
    trace.extend(rows, input=inputs)
    series = Series(trace, trace.input)
    points = series.points(range(rows), 20)
    assert len(points) <= 40
    assert {(rows // 7, 90_000), (rows // 5, 3), None} <= set(points)
    assert series.running_total(range(rows), 20)[-1] == (rows - 1, sum(filter(None, inputs)))
    trace.edit(rows // 7).input = 95_000
    trace.save()
    series.follow(trace.frozen(), trace.input)
    assert (rows // 7, 95_000) in series.points(range(rows), 20)


@pytest.mark.parametrize("seed", range(30))
def test_ticks_are_round_and_everything_fits(seed):
    rng = random.Random(seed)
    top, height = int(10 ** rng.uniform(0, 11)), rng.randint(3, 40)
    scale = Scale.covering(0, top, height, whole=True)
    labels = [tick_label(tick) for tick in scale.ticks(height) if tick is not None]
    assert 0 < scale.y(0) < scale.y(top) < height
    assert labels[-1] == "0"
    assert len(set(labels)) == len(labels) > 1
    assert all("e" not in label and (label[-1] in "kMBT" or label.isdigit()) for label in labels)


def test_wide_text_wraps_by_cells():
    lines = wrapped("模型什么也记不住，所以每一步 sends everything 重发一遍。" * 3, 12)
    assert max(map(cell_len, lines)) <= 12
    assert not any(line.startswith(("，", "。")) for line in lines)


@pytest.mark.parametrize("column", [None, "tokens", "input", "reason", "status"])
@pytest.mark.parametrize(("query", "descending"), [("", True), ("http 4", False), ("AÇÃO", True), ("keep", False)])
def test_a_selection_kept_up_row_by_row_is_the_naive_one(column, query, descending):
    reader = Reader(trace := Trace())
    selection = Selection(query, column, descending)
    analysis = Analysis(trace, Settings())
    for line in random_cycles(random.Random(1), 300):
        reader.feed(line)
        analysis.update()
        selection.update(analysis.summary)
    rows = list(map(trace.row, range(300)))
    wanted = [p for p, row in enumerate(rows) if query == row.status or query.lower() in (row.reason or "").lower()]
    if column:
        rank = ["error", "timeout", "discard", "ok", "keep"].index
        unknown = -1 if descending else 10**9
        keys = {"status": lambda row: rank(row.status), "reason": lambda row: (row.reason or "").lower().encode()}
        key = keys.get(column, lambda row: unknown if row.input is None else row.input)
        wanted.sort(key=lambda position: key(rows[position]), reverse=descending)
    assert [selection[index] for index in range(len(selection))] == wanted


def test_a_revised_row_moves_in_the_sort():
    trace = read(cycles([1, 2]) + cycle(3, 5))
    selection = Selection("", "tokens", True)
    selection.update(analyse(trace, Settings()).summary)
    trace.edit(2).input = 9000
    trace.save()
    selection.update(analyse(trace, Settings()).summary)
    assert [selection[index] for index in range(3)] == [2, 0, 1]


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["shop · claude", "blog · claude"], ["shop", "blog"]),
        (["shop · claude", "shop · codex"], ["shop·cla", "shop·cod"]),
        (["red/project · pi", "blue/project · pi"], ["red", "blue"]),
        (["experiment-1.jsonl", "experiment-2.jsonl"], ["…iment-1", "…iment-2"]),
    ],
)
def test_names_that_are_cut_still_differ(names, short):
    assert list(short_names(names, 8).values()) == short


@pytest.mark.parametrize(("are_many", "wait"), [(False, 1), (True, 30)])
def test_many_ages_wake_the_screen_together(are_many, wait):
    ages = Ages(1000, are_many)
    assert ([ages.since(moment) for moment in (821, 810)], ages.next_change) == (["2m", "3m"], wait)
