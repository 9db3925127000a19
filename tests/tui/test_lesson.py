"""The lesson and its simulation."""

import re

import pytest
from helpers import jsonl, report
from rich.cells import cell_len
from screens import running
from sizes import assert_fits_every_size, drawn_panes

from looptop.core.model.settings import OwnPrice
from looptop.core.text import i18n
from looptop.tui.cli.settings import Appearance
from looptop.tui.demo.apps import lesson_app
from looptop.tui.lesson.pictures import Canvas
from looptop.tui.lesson.script import BEATS, TASK_STEPS, Drive
from looptop.tui.lesson.simulation import (
    EVERY_STEP,
    NOW_AND_THEN,
    WINDOW,
    Action,
    attempt,
    play,
    task,
    tokens_of,
    usd_of,
)

# Slow, careful reading. Chinese goes by characters.
WORDS_A_MINUTE, CHARACTERS_A_MINUTE = 180, 260
SECONDS_OF_DRIVING = 15


def learning(size=(80, 24)):
    return running(lesson_app(Appearance()), size)


def played(make):
    beat = make()
    if isinstance(beat, Drive):
        beat.let_it_run()
    beat.shown = beat.length
    return beat


def text_of(lines):
    return ["".join(text for text, _ in line) for line in lines]


async def go_on(screen):
    """To the end of the next beat, however far the timer has got with it."""
    await screen.press("space")
    page = screen.app.page
    if page._beat.is_playing:
        page.action_next()


async def test_the_lesson_from_start_to_end():
    async with learning() as screen:
        await screen.shows("1/7", "simulated", "1,200", "9,200", "stays in every later step")
        await screen.press("space", "2", "1")
        await screen.shows("You are the agent", "3 steps", "Tokens so far")
        for says in (
            ("The next step does not fit", "> 200k", "✖"),
            ("Only 37 fit", "200,366 > 200k"),
            ("the task is not done", "10 steps"),
            ("the task gets done", "50 steps · 6.9M", "last 13 steps take 43%", "a task of 81 steps", "old window"),
            ("all 50 steps fit, on 82% fewer tokens", "50 steps · 1.2M"),
            ("5/7", "that saves 83%", "$11.87", "$2.05"),
            ("78% fewer tokens cost 12% more", "$2.05", "$2.29"),
            ("$1.59 is the lowest bill", "step 13 ▼"),
            ("247,492", "364", "■ 1,000 tokens", "25k", "247k"),
            ("2> steps.log", "looptop steps.log", "onStepFinish", "looptop demo night"),
        ):
            await go_on(screen)
            await screen.shows(*says)
        assert "simulated" not in screen.text
        await screen.press("space", "left")
        await screen.shows("6/7")


def narrow_picture(make):
    beat = played(make)
    return text_of(beat.picture(beat.shown, Canvas(40, 14)))


def test_a_narrow_first_scene_has_both_counts_of_each_step():
    rows = [line.split()[-2:] for line in narrow_picture(BEATS[0]) if line.startswith("step ")]
    assert rows == [["1,200", "450"], ["2,800", "200"], ["4,100", "180"], ["8,900", "100"], ["9,200", "600"]]


def test_a_narrow_second_scene_has_both_curves_that_it_speaks_of():
    assert any("Input" in line and "Tokens so far" in line for line in narrow_picture(Drive))


def test_each_bar_of_a_bill_follows_its_own_figure():
    bars = dict(re.findall(r"(\S+) (━+)", "\n".join(narrow_picture(BEATS[-3]))))
    assert len(bars["849k"]) < len(bars["1.8M"]) < len(bars["3.9M"])
    assert len(bars["$1.59"]) < len(bars["$2.05"]) < len(bars["$2.29"])


async def test_no_size_crashes():
    async with learning() as screen:
        await assert_fits_every_size(screen, keys=["?", "?", *["space"] * 20])


def test_a_cache_serves_only_up_to_the_first_change():
    actions = [Action(100, 1_000)] * 6
    assert [(step.input, step.cached) for step in play(actions)][:3] == [(1_200, 0), (2_300, 1_200), (3_400, 2_300)]
    pruned = list(play(actions, EVERY_STEP))
    assert [step.follows_pruning for step in pruned] == [False] * 4 + [True] * 2
    # The prompt and the first output; then also the first stub and the second output.
    assert [(step.input, step.cached) for step in pruned[4:]] == [(4_615, 1_300), (4_730, 1_415)]


@pytest.mark.parametrize("prune_over", [None, EVERY_STEP, NOW_AND_THEN])
def test_the_simulations_dollars_are_what_looptop_would_report(prune_over):
    steps = task(37, prune_over)
    lines = (
        {"step": n, "model": "m", "input_tokens": step.input, "output_tokens": step.output}
        | {"cache_read": step.cached, "cache_write": step.uncached}
        for n, step in enumerate(steps)
    )
    totals = report(jsonl(*lines), own_prices=(OwnPrice("m", 3, 15, 0.3, 3.75),))["totals"]
    assert (totals["tokens"], totals["usd"]) == (tokens_of(steps), pytest.approx(usd_of(steps)))


def test_what_the_scene_in_dollars_claims_is_true():
    fitting = len(attempt(task(TASK_STEPS)).calls)
    never, always, now_and_then = (task(fitting, each) for each in (None, EVERY_STEP, NOW_AND_THEN))
    assert tokens_of(always) < tokens_of(now_and_then) < tokens_of(never)
    assert usd_of(now_and_then) < usd_of(never) < usd_of(always)
    assert attempt(task(TASK_STEPS, NOW_AND_THEN)).refused is None


@pytest.mark.parametrize("tool", [None, "read", "big", "search", "test"])
def test_a_drive_ends_at_a_step_that_does_not_fit(tool):
    drive = Drive()
    if tool:
        drive.use(tool)
    drive.let_it_run()
    assert 30 <= drive.length <= 50
    assert drive.run.calls[-1].input <= WINDOW < drive.run.refused


def test_big_files_show_in_the_very_next_step_and_can_fill_the_window():
    drive = Drive()
    drive.use("big")
    assert drive.run.calls[1].input - drive.run.calls[0].input > 9000
    while drive.is_driving:
        drive.use("big")
    assert drive.words()[1] == "The next step does not fit."
    assert f"{drive.run.refused:,} > 200k" in text_of(drive.picture(drive.shown, Canvas(80, 16)))[1]


@pytest.mark.parametrize("width", [40, 80, 112])
def test_the_measured_call_has_a_square_for_each_thousand_tokens(width):
    lines = text_of(BEATS[-2]().picture(1, Canvas(width, 28)))
    field = "".join(line for line in lines if line.endswith("k"))
    assert len(re.findall("▪|■|██", field)) == 247


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_it_takes_under_three_minutes(language):
    i18n.use(language)
    beats = [played(make) for make in BEATS]
    said = " ".join([Drive().opening, *(part for beat in beats for part in (beat.title, *beat.words()))])
    characters, words = len(re.findall("[一-鿿]", said)), len(re.findall(r"[A-Za-zÀ-ú\d][^\s一-鿿]*", said))
    reading = 60 * (characters / CHARACTERS_A_MINUTE + words / WORDS_A_MINUTE)
    assert reading + sum(beat.pace * beat.length for beat in beats if beat.length) + SECONDS_OF_DRIVING < 180


@pytest.mark.parametrize("language", i18n.LANGUAGES)
@pytest.mark.parametrize("size", [(40, 24), (80, 24), (160, 48)])
async def test_every_scene_fits_whole(size, language):
    i18n.use(language)
    async with learning(size) as screen:
        await screen.until(lambda: screen.app.is_warm)
        page = screen.app.page
        for beat in [Drive(), *map(played, BEATS)]:
            page._beat = beat
            for drawn, room in drawn_panes(page, size):
                lines = "\n".join(drawn).rstrip().splitlines()
                assert lines, beat.title
                assert len(lines) <= room.height, lines
                assert max(map(cell_len, lines)) <= room.width, lines
                assert "…" not in "".join(lines), lines
