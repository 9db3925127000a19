"""Dollars, scores, clock times and long traces on the screen."""

import pytest
from helpers import append, cycle, cycles, jsonl, steps
from loops_on_screen import START, plateau
from msgspec.structs import replace
from screens import clock, running, watching

from looptop.core.live.monitor import Monitor
from looptop.core.live.sources.file import FileSource
from looptop.core.model.settings import Settings
from looptop.tui.cli.settings import Appearance
from looptop.tui.launch import watch_app


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rastros.jsonl"


async def test_money_score_and_time_at_40_columns(path):
    path.write_bytes(plateau())
    async with watching(path, no_keep=0) as screen:
        await screen.shows("$22.00 spent", "$4.40 a keep · $19.50 since last keep", "score 0.60 → 0.76", "━ best")
        assert screen.selected[1:].split()[:5] == ["44", "·", clock(START + 600 * 44), "0.75", "$0.50"]
        assert f"since {clock(START + 600 * 23)}" in screen.text  # the plateau
        assert all(label.endswith(":00") for label in screen.lines[screen.line_of("└") + 1].split())
        await screen.press("a")
        await screen.shows(f"{clock(START + 600 * 23)} · plateau")


async def test_one_broken_run_does_not_flatten_the_score(path):
    path.write_bytes(plateau())
    async with watching(path, size=(80, 40), no_keep=0) as screen:
        await screen.shows("━ best", "↓")
        labels = [float(line.partition("┤")[0]) for line in screen.lines if "┤" in line]
        assert 0.55 <= min(labels) < max(labels) <= 0.8
        await screen.press("c", "c", "c", "c")
        await screen.shows("Best score by dollars spent", "$20")


async def test_a_tall_screen_has_the_score_and_the_recap_and_says_nothing_twice(path):
    path.write_bytes(plateau())
    async with watching(path, size=(160, 48)) as screen:
        await screen.shows("Cost per cycle", "━ best", "Recap ──", "All of the gain came by cycle 5")
        assert (screen.text.count("plateau"), screen.text.count("$22.00")) == (1, 1)


async def test_a_row_of_an_earlier_metric_is_not_on_the_score_curve(path):
    path.write_bytes(b"".join(cycle(n, None, score=n, score_name="loss" if n < 9 else "f1") for n in range(1, 12)))
    async with watching(path) as screen:
        await screen.shows("f1 ─")
        await screen.press("up")
        await screen.shows("┊")
        await screen.press("home")
        await screen.hides("┊")


async def test_the_ceiling_is_offered_in_dollars(path):
    path.write_bytes(plateau())
    async with watching(path, size=(80, 24), no_keep=0) as screen:
        await screen.shows("$22.00")
        await screen.press("l")
        await screen.shows("Suggested from the rows so far: 1.5usd")
        await screen.press(*"0.6usd", "enter")
        await screen.shows("ceiling 83%")
        assert "83% ━" in screen.selected


async def test_the_breakdown_is_in_dollars_and_lines_up(path):
    rows = [("claude-haiku-4-5-20251001", 9000, 1, None), ("claude-opus-4-5-20251101", 1000, 3, "Explore")]
    path.write_bytes(
        jsonl(
            *(
                {"step": n, "input_tokens": size, "output_tokens": 5, "cost_usd": usd, "model": model}
                | {"agent": agent, "tools": ["Read"]}
                for n, (model, size, usd, agent) in enumerate(rows)
            )
        )
    )
    async with watching(path, size=(40, 30)) as screen:
        await screen.shows("$4.00")
        await screen.press("b")
        await screen.shows("opus-4-5", "haiku-4-5", "Explore", "Read")
        start = next(y for y, line in enumerate(screen.lines) if line.startswith(" model"))
        tables = [line.rstrip() for line in screen.lines[start:-1] if line.strip()]
        assert tables[1].split()[1:3] == ["$3.00", "75%"]
        assert len(set(map(len, tables))) == 1


async def test_identical_errors_fold_into_a_line_that_opens(path):
    path.write_bytes(cycle(1) + cycles(range(2, 42), status="erro", reason="usage limit"))
    async with watching(path) as screen:
        await screen.shows("×40 usage limit", "1 ✔", "Enter unfold")
        append(path, cycle(42, status="erro", reason="usage limit") + cycle(43))
        await screen.shows("×41 usage limit")
        await screen.press("up", "enter")
        await screen.selects(2)
        await screen.press("down")
        await screen.selects(3)
        await screen.press("escape")
        await screen.shows("×41 usage limit")


async def test_many_keeps_are_not_marked_on_the_axis_but_colour_the_bars(path):
    path.write_bytes(b"".join(cycle(n, status="discard" if n % 4 else "keep") for n in range(1, 141)))
    async with watching(path) as screen:
        await screen.shows("Tokens per cycle")
        assert set(screen.lines[screen.line_of("└")]) <= set(" 0└─┬▀▔")
        await screen.press("c")
        await screen.shows("Cost in tokens", "■ keep  ■ discard")


async def test_scattered_errors_do_not_join_into_a_line_and_a_run_of_them_shows(path):
    failed = {*range(5, 1001, 10), *range(500, 560)}
    path.write_bytes(b"".join(cycle(n, status="erro" if n in failed else "keep") for n in range(1, 1001)))
    async with watching(path) as screen:
        await screen.shows("Tokens per cycle")
        assert next(line for line in screen.lines if "└" in line).count("✖") in (2, 3)


async def test_a_narrow_row_shows_what_was_tried_and_a_wide_one_the_reason_too(path):
    path.write_bytes(cycle(1, status="discard", reason="no better than before", descricao="add synonyms"))
    async with watching(path) as screen:
        await screen.until(lambda: "add synonyms" in screen.selected)
        await screen.pilot.resize_terminal(90, 24)
        await screen.until(lambda: "add synonyms" in screen.selected and "no better" in screen.selected)


async def test_the_context_bar_is_of_the_window(path):
    path.write_bytes(steps(20_000, 58_000))
    async with watching(path, size=(80, 24), window=200_000) as screen:
        await screen.until(lambda: "29% " + "━" * 14 + "┈" * 34 in screen.selected)


async def test_totals_wait_for_the_whole_trace(path):
    path.write_bytes(cycles(range(1, 4)))
    monitor = Monitor([FileSource(path)], Settings())
    monitor.advance()
    whole = monitor.snapshots[0]
    monitor.start = lambda: None
    monitor.snapshots = [replace(whole, progress=0.4, is_preview=True)]
    async with running(watch_app(monitor, Appearance()), (160, 48)) as screen:
        await screen.shows("loading 40%", "still counting")
        await screen.selects(3)
        await screen.press("r")
        await screen.shows("Recap ──", "still counting")
        assert "3.0k" not in screen.text
        monitor.snapshots = [whole]
        monitor.on_change()
        await screen.shows("3.0k tokens")


async def test_the_help_defines_its_words(path):
    async with watching(path) as screen:
        await screen.shows("looptop --agents")
        await screen.press("question_mark")
        await screen.shows("one attempt of the loop", "one call to the model", "a cycle whose change was kept", "Keys")


async def test_errors_explain_a_lack_of_keeps(path):
    path.write_bytes(cycles(range(1, 4), status="discard") + cycles(range(4, 8), status="erro"))
    async with watching(path, size=(160, 48)) as screen:
        await screen.shows("same error ×4", "no keep ×7")
        assert "Out of ideas" not in screen.text


async def test_each_cycle_is_a_bar_and_a_free_error_is_a_cross(path):
    path.write_bytes(
        cycle(1, cost_usd=1) + cycle(2, 0, "erro") + cycle(3, cost_usd=1) + cycle(4, 9, "running", cost_usd=0.5)
    )
    async with watching(path, size=(80, 24)) as screen:
        await screen.shows("Cost per cycle", "$2.50", "■ keep", "✖ error", "■ running")
        feet = screen.lines[screen.line_of("└")].partition("└")[2].replace("─", " ").split()
        assert [foot[0] for foot in feet] == ["▀", "✖", "▀", "▀"]


@pytest.mark.parametrize("alerts", [0, 1, 3])
async def test_at_80_by_24_the_plot_has_six_rows_also_under_alerts(path, alerts):
    failed = cycles(range(3, 9), status="erro", reason="HTTP 500 " * 30, cost_usd=1)
    path.write_bytes(cycles([1, 2], cost_usd=1, score=0.5) + (failed if alerts else b""))
    async with watching(path, size=(80, 24), budget_usd=8.5 if alerts == 3 else 0) as screen:
        await screen.shows("━ best")
        assert screen.line_of("└") - screen.line_of("━ best") > 6


async def test_from_120_by_36_the_tokens_are_beside_any_other_chart(path):
    path.write_bytes(plateau())
    async with watching(path, size=(120, 36)) as screen:
        for title in ("─ Score ─", "─ Cost per cycle ─"):
            await screen.shows(title, "─ Tokens per cycle ─")
            await screen.press("c")
