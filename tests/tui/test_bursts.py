"""Input that comes faster than the screen can answer it."""

import os
import random
import time

import pytest
from helpers import REHEARSAL, SAMPLES
from loops_on_screen import SCREENS
from screens import watching
from textual import events
from textual.geometry import Size

from looptop.widgets.background import call_in

KEYS = [
    *("up", "down", "pageup", "pagedown", "home", "end", "left", "right", "enter", "enter", "escape", "escape", "tab"),
    *("space", "slash", "question_mark", "plus", "minus", "backspace", *"abcdghlmnrsuyNS15k"),
]
HEIGHTS = [1, 5, 13, 24, 24, 48]
CHARACTERS = {"slash": "/", "space": " "}


def key(name):
    return [events.Key(name, CHARACTERS.get(name, name if len(name) == 1 else None))]


def mouse(kind, x, y):
    return [kind(None, x, y, 0, 0, 1, False, False, False, x, y)]


def click(x, y):
    return mouse(events.MouseDown, x, y) + mouse(events.MouseUp, x, y)


async def burst(screen, messages):
    """Sends them as the terminal's driver does, with no wait between them. A crash is raised when the app ends."""
    for message in messages:
        screen.app.post_message(message)
    await screen.pilot.pause()
    await screen.pilot.pause()


async def test_a_click_on_a_filter_that_has_just_closed():
    async with watching(SAMPLES / "night.jsonl") as screen:
        await screen.selects(200)
        await burst(screen, key("slash"))
        await burst(screen, key("enter") + click(20, 23))
        await burst(screen, key("slash") + key("enter") + click(39, 23) + key("up"))
        await screen.selects(199)


async def test_the_wheel_and_a_click_on_a_filter_that_matches_nothing():
    async with watching(SAMPLES / "night.jsonl") as screen:
        await screen.selects(200)
        await screen.press("slash", *"zzz", "enter")
        await screen.shows("no row matches")
        y = screen.app.page.dashboard.table.region.y + 1
        await burst(screen, mouse(events.MouseScrollUp, 5, y) + click(5, y) + click(5, y + 1))
        await screen.press("escape")
        await screen.selects(200)


async def test_keys_typed_ahead_keep_their_order():
    async with watching(SAMPLES / "night.jsonl") as screen:
        await screen.selects(200)
        typed = ["slash", *"zz", "escape", "slash", *"error", "enter", "home"]
        await burst(screen, [message for name in typed for message in key(name)])
        await screen.shows("/error 8")
        await screen.selects(138)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", SCREENS)
async def test_random_keys_clicks_and_resizes(name, seed):
    rng, size = random.Random(f"{name} {seed}"), Size(40, 24)
    async with SCREENS[name][0]() as screen:
        await screen.until(lambda: screen.app.is_warm)
        for _ in range(8):
            messages = []
            for _ in range(15):
                x, y, choice = rng.randrange(size.width), rng.randrange(size.height), rng.random()
                if choice < 0.6:
                    messages += key(rng.choice(KEYS))
                elif choice < 0.8:
                    # The footer has the key that quits.
                    messages += [] if y + 1 in HEIGHTS else click(x, y)
                elif choice < 0.9:
                    messages += mouse(rng.choice([events.MouseScrollUp, events.MouseScrollDown]), x, y)
                else:
                    size = Size(rng.choice([1, 12, 40, 40, 80, 160]), rng.choice(HEIGHTS))
                    messages.append(events.Resize(size, size))
            await burst(screen, messages)
        await screen.pilot.resize_terminal(80, 24)
        await screen.press("escape", "escape", "question_mark")
        await screen.shows("Keys ──")


async def test_a_frame_that_is_due_at_once_is_not_lost():
    async with watching(SAMPLES / "night.jsonl") as screen:
        called = []
        call_in(1e-9, screen.app.page, lambda: called.append(True))
        await screen.until(lambda: called)


async def test_nothing_is_drawn_or_timed_while_nothing_changes(tmp_path, monkeypatch):
    (path := tmp_path / "old.jsonl").write_bytes(REHEARSAL)
    os.utime(path, (0, time.time() - 3.5 * 86_400))
    async with watching(path) as screen:
        await screen.shows("idle 3d", "■ input")
        page, waits, drawn = screen.app.page, [], []
        monkeypatch.setattr(screen.app, "tick_in", waits.append)
        page.redraw()
        assert waits[0] > 3600
        monkeypatch.setattr(page, "draw", lambda *size: drawn.append(size) or ())
        page.catch_up([page.snapshot])
        assert not drawn
