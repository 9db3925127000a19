import os

import pytest
from helpers import CASES, FIVE_STEPS, REHEARSAL, SAMPLES, append, cycle, cycles, steps
from screens import opening, watching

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
        await screen.shows("per keep 62.2k", "╭─ ✖ same error ×3 · cycles 4–6")
        await screen.shows("△ cycle 3 used 88% of the ceiling", "Recap ──" if size == (160, 48) else "r recap")
        assert screen.text.count("same error") == 1
        await screen.shows("ceiling 50k", "41.0k", "not a bad idea", "live")
        assert has_braille(screen.text)
        assert "".join(screen.written).count("\a") == 2


async def test_the_five_step_log(path):
    path.write_bytes(FIVE_STEPS)
    async with watching(path) as screen:
        await screen.shows("5 steps · 7.7× step 0 · +2.0k a step", "4% of 200k? · full in ~95 steps")
        await screen.press("g")
        await screen.shows("estimate", "starting prompt", "step 3  +4.8k")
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
    async with watching(path, ceiling=50_000) as screen:
        await screen.shows("same error")
        await screen.click("d dismiss")
        await screen.hides("same error")
        assert screen.lines[0].startswith("✖")
        await screen.press("a")
        await screen.shows("same error ×3", "cycle 3 used 88%", "past")
        assert "\a" not in "".join(screen.written)


async def test_the_ceiling_is_set_on_screen_from_a_suggestion(path):
    async with watching(path) as screen:
        await screen.shows("no ceiling: press l", "3.0k ▲")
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
        await screen.click("3      4")
        await screen.selects(3)
        await screen.shows("◆")
        await screen.click("out   label")
        await screen.shows("↓out")


async def test_curve_modes(path):
    async with watching(path) as screen:
        await screen.shows("━ in ━ out")
        await screen.press("c")
        await screen.shows("own axes", "├")
        await screen.press("c")
        await screen.shows("running total", "60k┤")


async def test_trace_text_stays_text_and_unread_lines_are_listed(path):
    path.write_bytes(cycle(1, reason="[/tmp/x] list[int] \x1b[2J[bold]") + b'{"ciclo": 2, "SECRET\n')
    async with watching(path, size=(100, 24)) as screen:
        await screen.shows("[/tmp/x] list[int] [bold]", "1 unread line")
        await screen.press("u")
        await screen.shows("line 2: damaged")
        assert "SECRET" not in screen.text


async def test_a_live_source_is_never_refused(path):
    path.write_bytes(b"hello\n" * 120)
    async with watching(path) as screen:
        await screen.shows("120 lines, no cycles or steps yet", "Formats:")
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


async def test_quiet_and_guesses_do_not_ring(path):
    path.write_bytes(steps(10))
    async with watching(path) as screen:
        await screen.selects(0)
        append(path, steps(170_000, first=1))
        await screen.shows("context at 85% of 200k?")
        append(path, steps(210_000, first=2))
        await screen.shows("window unknown")
        await screen.press("m")
        path.write_bytes(REHEARSAL)
        await screen.shows("same error", "muted")
        assert "\a" not in "".join(screen.written)


async def test_the_strip(path):
    async with watching(path, size=(40, 6)) as screen:
        await screen.shows("62.2k tokens", "✖ same error ×3", "▆")


async def test_without_braille_or_colour(path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with watching(path, appearance=Appearance(braille=False)) as screen:
        await screen.shows("━ in • out", "▄")
        styles = [segment.style for strip in screen.strips for segment in strip]
        assert not has_braille(screen.text)
        assert all(not style or not style.color or style.color.is_default for style in styles)


async def test_the_curve_follows_the_theme(path):
    async with watching(path) as screen:

        def colours():
            strips = screen.strips
            return {segment.style.color.name for strip in strips for segment in strip if has_braille(segment.text)}

        await screen.until(lambda: "#6cb6ff" in colours())
        await screen.press("t")
        await screen.until(lambda: "#0a5fc4" in colours())
        for _ in screen.app.available_themes:
            screen.app.action_next_theme()
            await screen.pilot.pause()


async def test_scores_are_drawn_where_there_are_no_tokens():
    async with watching(CASES / "agents/autoresearch-results.tsv") as screen:
        await screen.shows("val_bpb 1.21 → 1.19", "best so far", "1.20┤")


async def test_the_overview(tmp_path):
    for name, data in (("healthy", cycles([1, 2])), ("looping", REHEARSAL), ("old", cycle(1))):
        (tmp_path / name).mkdir()
        (tmp_path / name / "rastros.jsonl").write_bytes(data)
    os.utime(tmp_path / "old/rastros.jsonl", (0, os.path.getmtime(tmp_path) - 6 * 3600))
    async with opening(tmp_path) as screen:
        await screen.shows("3 loops", "4 keeps · 65.2k tokens", "6h")
        assert [line[1:].split()[:3] for line in screen.lines[4:7]] == [
            ["✖", "looping", "error"], ["○", "old", "idle"], ["●", "healthy", "live"]
        ]  # fmt: skip
        await screen.press("down", "down", "enter")
        await screen.selects(2)
        (tmp_path / "new.log").write_bytes(FIVE_STEPS)
        await screen.press("escape")
        await screen.shows("4 loops", "new.log")
        assert "\x1b]2;✖ same error ×3 · looping" in "".join(screen.written)
