import pytest
from helpers import CASES, FIVE_STEPS, REHEARSAL, SAMPLES, append, cycle, cycles, steps
from screens import watching

from looptop.tui.cli.settings import Appearance


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(REHEARSAL)
    return tmp_path / "rastros.jsonl"


def has_braille(text):
    return any("\u2801" <= character <= "\u28ff" for character in text)


@pytest.mark.parametrize("size", [(40, 24), (80, 24), (160, 48)])
async def test_rows_curve_cost_and_alerts_come_as_the_file_grows(tmp_path, size):
    async with watching(path := tmp_path / "rastros.jsonl", size=size, ceiling=50_000) as screen:
        await screen.shows("Waiting for rastros.jsonl", "looptop demo")
        for n, line in enumerate(REHEARSAL.splitlines(keepends=True), 1):
            append(path, line)
            await screen.selects(n)
        await screen.shows("62.2k", "a keep", "✖ same error ×3 · cycles 4–6 ─")
        await screen.shows("△ cycle 3 used 88% of the ceiling", "Recap ──" if size == (160, 48) else "r recap")
        assert screen.text.count("same error") == 1
        await screen.shows("50k┤╌ ceiling ╌", "41.0k", "updated", "■ input")
        assert "".join(screen.written).count("\a") == 2


async def test_the_five_step_log(path):
    path.write_bytes(FIVE_STEPS)
    async with watching(path) as screen:
        await screen.shows("+2.0k a step", "7.7× since the start · full in ~95 steps", "4% of ~200k")
        await screen.press("g")
        await screen.shows("step 4", "+4.6k after step 3", "start")
        await screen.press("escape", "l")
        await screen.press(*"11k", "enter")
        await screen.shows("turns it off")
        await screen.press("enter")
        await screen.shows("context at 83% of 11k", "window 11k")
        path.write_bytes(steps(500, 600))
        await screen.shows("2 steps", "last run", "truncated: a new run")


async def test_the_table_holds_once_the_user_moves(path):
    async with watching(path) as screen:
        await screen.selects(6)
        await screen.press("up", "k")
        append(path, cycles(range(7, 40)))
        await screen.shows("33 new")
        await screen.selects(4)
        await screen.press("enter")
        await screen.shows("cycle 4", "sem resposta do modelo (limite")
        await screen.press("escape", "home")
        await screen.selects(1)
        await screen.press("end")
        await screen.selects(39)


async def test_a_pause_freezes_the_screen_but_not_the_intake(path):
    async with watching(path) as screen:
        await screen.selects(6)
        await screen.press("space")
        append(path, cycles([7, 8]))
        await screen.shows("paused · 2 new", "6 cycles")
        await screen.press("space")
        await screen.selects(8)


async def test_a_dismissed_alert_stays_in_the_history_and_in_the_state(path):
    async with watching(path, size=(80, 24), ceiling=50_000) as screen:
        await screen.shows("same error")
        await screen.click("d dismiss")
        await screen.hides("same error")
        assert screen.lines[0].startswith("✖")
        await screen.press("a")
        await screen.shows("same error ×3", "cycle 3 used 88%", "Past alerts")
        assert "\a" not in "".join(screen.written)


async def test_the_ceiling_is_set_on_screen_from_a_suggestion(path):
    async with watching(path) as screen:
        await screen.shows("3.0k ▲")
        await screen.press("l")
        await screen.shows("Suggested from the rows so far: 25k")
        await screen.press(*"lots", "enter")
        await screen.shows("not a count")
        await screen.press(*"50k", "enter")
        await screen.shows("cycle 3 used 88% of the ceiling")


async def test_filter_sort_and_jumps():
    async with watching(SAMPLES / "night.jsonl", size=(80, 24), ceiling=50_000) as screen:
        await screen.selects(200)
        await screen.press("s")
        await screen.selects(171)
        await screen.press("escape", "slash", *"error", "enter")
        await screen.shows("/error 8")
        await screen.selects(145)
        await screen.press("escape", "n")
        await screen.selects(37)
        await screen.press("n")
        await screen.selects(73)
        await screen.press("N")
        await screen.selects(37)


async def test_the_mouse_selects_on_the_curve_and_sorts_by_a_title(path):
    async with watching(path) as screen:
        await screen.click("3     4")
        await screen.selects(3)
        await screen.shows("◆")
        await screen.click("out   label")
        await screen.shows("↓out")


async def test_curve_modes(path):
    async with watching(path) as screen:
        await screen.shows("Tokens per cycle", "input", "output")
        for shown in (("Cost in tokens", "■ keep"), ("Tokens per cycle", "├"), ("Tokens so far", "60k┤")):
            await screen.press("c")
            await screen.shows(*shown)


async def test_trace_text_stays_text_and_unread_lines_are_listed(path):
    path.write_bytes(cycle(1, reason="[/tmp/x] list[int] \x1b[2J[bold]") + b'{"ciclo": 2, "SECRET\n')
    async with watching(path, size=(80, 24)) as screen:
        await screen.shows("[/tmp/x] list[int] [bold]", "1 unreadable line")
        await screen.press("u")
        await screen.shows("line 2: damaged")
        assert "SECRET" not in screen.text


async def test_a_live_source_is_never_refused(path):
    path.write_bytes(b"hello\n" * 120)
    async with watching(path) as screen:
        await screen.shows("120 lines read, but no row yet", "Formats:", "○ rastros")
        append(path, FIVE_STEPS)
        await screen.selects(4)


async def test_a_storm_is_one_panel_and_rings_once(path):
    path.write_bytes(cycle(1))
    async with watching(path, size=(80, 24), ceiling=2000) as screen:
        await screen.selects(1)
        for start in (2, 102):
            append(path, b"".join(cycle(n, 1000 + 900 * (n % 2)) for n in range(start, start + 100)))
            await screen.selects(start + 99)
        await screen.shows("+99 earlier")
        assert (screen.text.count("╭"), "".join(screen.written).count("\a")) == (1, 1)


async def test_a_guessed_window_rings_once_and_a_muted_screen_not_at_all(path):
    path.write_bytes(steps(10))
    async with watching(path) as screen:
        await screen.selects(0)
        append(path, steps(170_000, first=1))
        await screen.shows("85%", "~200k", "╭ ▲")
        append(path, steps(210_000, first=2))
        await screen.shows("window unknown")
        await screen.press("m")
        path.write_bytes(REHEARSAL)
        await screen.shows("same error", "muted")
        assert "".join(screen.written).count("\a") == 1


async def test_the_strip(path):
    async with watching(path, size=(40, 6)) as screen:
        await screen.shows("62.2k tokens", "✖ same error ×3", "█")


async def test_without_colour_the_verdicts_differ_and_the_ink_is_the_terminals_own(path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with watching(path, size=(80, 24)) as screen:
        await screen.shows("▒ input")
        await screen.press("c")
        await screen.shows("█ keep", "░ discard", "✖ error")
        # Without the terminal's own colours, Textual's filter would make it all black on black.
        styles = [segment.style for strip in screen.strips for segment in strip if segment.style]
        assert all(colour.is_default for style in styles for colour in (style.color, style.bgcolor) if colour)


@pytest.mark.parametrize("braille", [True, False])
async def test_lines_are_in_braille_unless_that_is_turned_off(path, braille):
    path.write_bytes(b"".join(cycle(n, score=n * n) for n in range(1, 9)))
    async with watching(path, appearance=Appearance(braille=braille)) as screen:
        await screen.until(lambda: has_braille(screen.text) or "▄" in screen.text)
        assert has_braille(screen.text) == braille


async def test_the_chart_and_its_legend_follow_the_theme(path):
    async with watching(path, size=(100, 24)) as screen:

        def colours_of_keeps():
            return {segment.style.color.name for strip in screen.strips for segment in strip if "✔" in segment.text}

        await screen.shows("✔ keep")
        assert colours_of_keeps() == {"#6fdd8b"}
        await screen.press("t")
        await screen.until(lambda: colours_of_keeps() == {"#187a35"})
        for _ in screen.app.available_themes:
            screen.app.action_next_theme()
            await screen.pilot.pause()


async def test_scores_are_drawn_where_there_are_no_tokens():
    async with watching(CASES / "agents/autoresearch-results.tsv") as screen:
        await screen.shows("val_bpb 1.21 → 1.19", "━ best", "1.200┤")


async def test_at_40_columns_four_lines_at_most_come_before_the_chart_and_past_alerts_go_below():
    async with watching(SAMPLES / "night.jsonl", window=200_000, budget=9_000_000) as screen:
        await screen.shows("Tokens per cycle", "△ same error ×8", "budget ■")
        assert screen.line_of("Tokens per cycle") <= 4
        assert screen.line_of("△") == 22


async def test_a_limit_in_dollars_that_cannot_ring_is_a_warning(path):
    async with watching(path, budget_usd=40) as screen:
        await screen.shows("▲ no price")
        await screen.press("d", "d", "d")
        assert "▲ no price" in screen.text


async def test_a_large_trace_is_sorted_and_filtered_away_from_the_keys(monkeypatch):
    monkeypatch.setattr("looptop.widgets.table.view._MOST_AT_ONCE", 10)
    async with watching(SAMPLES / "night.jsonl", size=(80, 24)) as screen:
        await screen.selects(200)
        await screen.press("s")
        await screen.selects(171)
        await screen.press("escape", "slash", *"error", "enter")
        await screen.shows("/error 8")
        await screen.press("escape")
        await screen.selects(200)


async def test_a_file_that_is_removed_keeps_its_rows_and_says_so(path):
    async with watching(path) as screen:
        await screen.selects(6)
        path.unlink()
        await screen.shows("file removed; waiting for it", "6 cycles")
