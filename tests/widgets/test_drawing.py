"""Charts and their axes, as text."""

import random
import time
from itertools import pairwise

import pytest

from looptop.core.text.spans import text_of, width_of
from looptop.widgets.drawing import axes
from looptop.widgets.drawing.axes import Scale
from looptop.widgets.drawing.chart import Chart
from looptop.widgets.drawing.content import ChartContent, Guide, Look, Plot
from looptop.widgets.status import Ages


def drawn(*plots, width=40, height=9, **more):
    length = len(plots[0].values)
    content = ChartContent("Title", length, axes.numbered(length, lambda slot: slot + 1), list(plots), **more)
    lines = Chart(content, width, height, Look()).lines()
    assert len(lines) == height
    assert max(map(width_of, lines)) <= width
    return [text_of(line) for line in lines]


def test_a_bar_ends_in_the_middle_of_the_row_of_its_tick_and_stands_on_the_axis():
    assert drawn(Plot("bars", [6, 2, 0.1, None], "spent"), unit="dollars", width=15) == [
        "Title ─────────",
        "$6┤▄▄          ",
        "  │██          ",
        "$4┤██          ",
        "  │██          ",
        "$2┤██ ▄▄       ",
        "  │██ ██       ",
        " 0└▀▀─▀▀─━━──┬─",
        "       2     4",
    ]


@pytest.mark.parametrize("ceiling", [50_000, 37_000, 20_000])
@pytest.mark.parametrize("height", range(9, 20))
def test_a_guide_is_labelled_with_its_value_and_its_name(ceiling, height):
    lines = drawn(Plot("bars", [41_000], "spent"), guides=[Guide(ceiling, "ceiling", "warn")], height=height)
    (line,) = [line for line in lines if "ceiling" in line]
    assert line.lstrip().startswith(f"{ceiling // 1000}k┤")


def test_a_guide_with_no_room_for_its_name_is_in_the_legend():
    lines = drawn(Plot("area", [9, 9], "area"), guides=[Guide(4, "ceiling", "warn")])
    assert lines[0].endswith("╌ ceiling")


def test_separate_things_have_flat_tops_and_a_curve_slopes():
    def tops(is_curve):
        return set("".join(drawn(Plot("area", [2, 6], "area"), is_curve=is_curve)[1:-2])) & set("▁▂▃▄▅▆▇")

    assert tops(is_curve=False) == {"▄"}
    assert len(tops(is_curve=True)) > 2


def test_the_best_score_holds_until_it_is_beaten():
    lines = drawn(Plot("line", [1, 2], "good"), unit="score")
    assert len({len(line.rstrip()) for line in lines[2:-2]}) == 1


def test_a_low_input_shows_above_an_output_that_lies_on_the_axis():
    lines = drawn(Plot("area", [1000, 10], "area"), Plot("area", [1, 1], "out"), is_curve=False)
    assert "▁" in lines[-3]
    assert "▔" in lines[-2]


@pytest.mark.parametrize("rows", [30, 3000, 40_000])
def test_a_spike_and_a_gap_show_among_any_number_of_rows(rows):
    values = [1000] * rows
    values[rows // 7] = 90_000
    values[rows // 2 : rows * 3 // 4] = [None] * (rows * 3 // 4 - rows // 2)
    lines = drawn(Plot("area", values, "area"))
    assert lines[3].count("█") in (1, 2)
    assert "─────" in lines[-2].replace("┬", "─")


@pytest.mark.parametrize("seed", range(30))
def test_ticks_are_round_and_everything_fits(seed):
    rng = random.Random(seed)
    top, height = int(10 ** rng.uniform(0, 11)), rng.randint(4, 40)
    scale = Scale.from_zero(top, height, is_whole=True)
    labels = [axes.count_label(tick) for tick in scale.ticks().values()]
    assert scale.y(0) == pytest.approx(-0.5)
    assert scale.y(top) <= height + 1e-6
    assert len(set(labels)) == len(labels) > 1
    assert all(label[-1] in "kMBT" or label.isdigit() for label in labels)


def clock_ticks(moments):
    return axes.clock_times(moments, otherwise=axes.numbered(len(moments), lambda slot: slot + 1))


def test_rows_that_came_evenly_get_round_times():
    start = time.mktime((2026, 1, 10, 22, 7, 0, 0, 0, -1))
    ticks = list(clock_ticks([start + 600 * n for n in range(40)])(2))
    assert [label for _, label in ticks] == ["23:00", "00:00", "01:00", "02:00", "03:00", "04:00"]
    assert ticks[0][0] == pytest.approx(5.3)


@pytest.mark.parametrize("seed", range(30))
def test_time_ticks_are_even_however_the_rows_came(seed):
    rng, moments = random.Random(seed), [1_800_000_000]
    for _ in range(rng.randint(1, 90)):
        moments.append(moments[-1] + rng.choice([1, 300, 600, 600, 700, 9000, 200_000][: 2 + seed % 6]))
    slots = [slot for slot, _ in clock_ticks(moments)(70 / len(moments))]
    gaps = [after - before for before, after in pairwise(slots)] or [1]
    assert all(0 <= slot < len(moments) for slot in slots)
    assert max(gaps) <= 1.3 * min(gaps)


def test_after_a_long_pause_the_ticks_are_the_rows_numbers():
    start = time.mktime((2026, 1, 10, 22, 7, 0, 0, 0, -1))
    moments = [start + seconds for seconds in (0, 600, 1200, 21_600)]
    assert list(clock_ticks(moments)(9)) == [(0, "1"), (1, "2"), (2, "3"), (3, "4")]


@pytest.mark.parametrize(("are_many", "wait"), [(False, 1), (True, 30)])
def test_many_ages_wake_the_screen_together(are_many, wait):
    ages = Ages(1000, are_many)
    assert ([ages.since(moment) for moment in (821, 810)], ages.next_change) == (["2m", "3m"], wait)
