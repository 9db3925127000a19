"""The screen of `looptop compare`."""

import pytest
from helpers import SAMPLES, cycle, jsonl, read
from made import drawn, loop_of, step
from screens import running
from sizes import assert_fits_every_size

from looptop.core.findings.compare import Side, two_traces
from looptop.core.model.settings import Settings
from looptop.core.text import i18n
from looptop.tui.app import Looptop
from looptop.tui.cli.settings import Appearance
from looptop.tui.screens.compare import CompareScreen
from looptop.widgets.comparison import both_curves, shared_curves


def compared(before, after, names=("a.log", "b.log")):
    loops = [loop_of(read(each) if isinstance(each, bytes) else each) for each in (before, after)]
    return two_traces(*(Side(name, loop, Settings()) for name, loop in zip(names, loops, strict=True)))


def showing(comparison, size=(80, 24)):
    return running(Looptop(lambda: CompareScreen(comparison), Appearance()), size)


def sample(name):
    return (SAMPLES / name).read_bytes()


def scored(keeps):
    """Fifty cents a cycle, and each keep gains 0.04."""
    return b"".join(
        cycle(n, status="keep" if n <= keeps else "discard", score=round(0.56 + 0.04 * min(n, keeps), 2), cost_usd=0.5)
        for n in range(1, 41)
    )


def words_after(screen, title):
    return next(line for line in screen.lines if title in line).partition(title)[2].split()


async def test_two_step_logs():
    async with showing(compared(sample("read-heavy.log"), sample("five-steps.log"))) as screen:
        await screen.shows("a.log → b.log", "Input per step", "before", "after", "Unequal lengths: 30 steps against 5")
        assert words_after(screen, "total tokens") == ["2.6M", "28.0k", "−99%"]


@pytest.mark.parametrize("size", [(40, 24), (80, 24)])
async def test_cycles_have_keeps_dollars_and_scores(size):
    async with showing(compared(scored(4), scored(10)), size) as screen:
        await screen.shows("Best score", "$20.00", "+0.24")
        assert words_after(screen, "keeps") == ["4", "10", "+150%"]
        assert words_after(screen, "keep rate")[:2] == ["10%", "25%"]
        await screen.press("c")
        await screen.shows("Cost so far")


async def test_a_large_screen_has_three_charts_and_fills_its_first_quarter():
    async with showing(compared(scored(4), scored(10)), (160, 48)) as screen:
        await screen.shows("What changed", "Best score", "Cost so far", "Keeps so far")
        quarter = [line[2:78] for line in screen.lines[2:23]]
        assert sum(not line.strip() for line in quarter) <= 2
        at = next(index for index, line in enumerate(quarter) if line.startswith("keeps"))
        assert quarter[at].count("─") == pytest.approx(0.4 * quarter[at + 1].count("■"), abs=1)
        assert quarter[at + 1].endswith("■")


async def test_long_names_keep_what_differs():
    names = ("2027-01-03-baseline-before.jsonl", "2027-01-03-baseline-pruned.jsonl")
    async with showing(compared(scored(4), scored(5), names), (40, 24)) as screen:
        await screen.shows("…before →", "…pruned")


def curves_of(before, after):
    comparison = compared(before, after)
    plots = {curve.title: both_curves(comparison, curve).content.plots for curve in shared_curves(comparison)}
    return {title: [list(plot.values) for plot in both] for title, both in plots.items()}


def test_only_curves_that_both_sides_have_are_offered():
    assert curves_of(drawn("k.k"), scored(1)).keys() == {"Keeps so far", "Tokens so far", "Tokens per cycle"}
    assert curves_of(drawn("k.k"), drawn("..")) == {
        "Keeps so far": [[1, 1, 2], [0, 0]],
        "Tokens so far": [[100, 200, 300], [100, 200]],
        "Tokens per cycle": [[100] * 3, [100] * 2],
    }


def test_a_subagent_is_in_the_sum_and_off_the_context():
    curves = curves_of([step(10), step(500, is_aside=True), step(20)], [step(10)])
    assert (curves["Input per step"][0], curves["Tokens so far"][0]) == ([10, 20], [10, 510, 530])


def test_the_steps_of_single_cycles_stand_in():
    one = jsonl(*({"cycle": 1, "step": n, "input_tokens": 10 * n, "output_tokens": 1} for n in (1, 2, 3)))
    assert curves_of(one, one)["Input per step"] == [[10, 20, 30]] * 2


async def test_with_no_figure_in_common_there_is_only_the_table():
    uncounted = jsonl({"cycle": 1, "status": "ok", "score": 1}, {"cycle": 2, "status": "ok", "score": 2})
    async with showing(compared(uncounted, cycle(1, status="ok") + cycle(2, status="ok")), (160, 48)) as screen:
        await screen.press("c")
        await screen.shows("What changed", "total tokens")


@pytest.mark.parametrize("language", i18n.LANGUAGES)
async def test_no_size_crashes_and_nothing_overflows(language):
    i18n.use(language)
    async with showing(compared(scored(4), scored(10))) as screen:
        await assert_fits_every_size(screen, keys=["c", "?"])
