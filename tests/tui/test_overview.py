"""Several loops on one screen."""

import os
import random
import re
import time
from pathlib import Path

import pytest
from helpers import FIVE_STEPS, REHEARSAL, SAMPLES, cycle, cycles
from nights import HOUR, Repository, Transcript, run_night
from rich.cells import cell_len
from screens import Staged, clock, finished, limited, opening, retrying, waiting, watching, working
from sizes import assert_fits_every_size

from looptop.core.text import i18n
from looptop.widgets.short_names import short_names

SOON = time.time() + 5 * HOUR


def listed(screen):
    """Each loop's mark and the rest of its line."""
    found = (re.match(r"(?:│ )?[ ▌]([●○◆■↻✖▲▸▾]) (.*)", line) for line in screen.lines[1:])
    return [(each[1], " ".join(each[2].split())) for each in found if each]


def agents(size=(40, 24)):
    return watching(
        Staged("done", finished(usd=12)),
        Staged("search", limited(SOON)),
        Staged("billing", retrying()),
        Staged("shop", waiting(quota=0.93, resets=SOON), attended=True),
        size=size,
    )


async def test_a_folder_of_traces(tmp_path):
    for name, data in (("healthy", cycles([1, 2])), ("looping", REHEARSAL), ("old", cycle(1))):
        (tmp_path / name).mkdir()
        (tmp_path / name / "rastros.jsonl").write_bytes(data)
    os.utime(tmp_path / "old/rastros.jsonl", (0, time.time() - 6.5 * HOUR))
    async with opening(tmp_path) as screen:
        await screen.shows("3 loops", "4 keeps · 65.2k tokens", "6h")
        assert [(mark, *said.split()[:2]) for mark, said in listed(screen)[:3]] == [
            ("✖", "looping", "error"),
            ("○", "old", "idle"),
            ("●", "healthy", "live"),
        ]
        await screen.press("down", "down", "enter")
        await screen.selects(2)
        (tmp_path / "new.log").write_bytes(FIVE_STEPS)
        await screen.press("escape")
        await screen.shows("4 loops", "new.log")
        assert "healthy" in screen.selected
        assert "\x1b]2;✖ same error ×3 · looping" in "".join(screen.written)


async def test_dollars_and_scores_stand_beside_tokens():
    Path("priced.jsonl").write_bytes(cycle(1, score=0.6, cost_usd=4) + cycle(2, score=0.76, cost_usd=5))
    Path("other.jsonl").write_bytes(cycles([1, 2]))
    async with watching(Path("priced.jsonl"), Path("other.jsonl"), size=(80, 24)) as screen:
        await screen.shows("2.0k tok", "1.0k tok", "0.76")
        assert {"$9.00", "$4.50", "0.76"} <= set(listed(screen)[1][1].split())


@pytest.mark.parametrize("size", [(40, 24), (40, 9), (80, 24), (160, 48)])
async def test_those_that_need_a_person_come_first(size):
    async with agents(size) as screen:
        await screen.shows("1 needs you · 2 in trouble", "$13.50", "$12.00", "93%")
        loops = listed(screen)[:4]
        assert [(mark, said.split()[0]) for mark, said in (loops[0], loops[3])] == [("◆", "shop"), ("○", "done")]
        said = dict(loops)
        assert "waiting" in said["◆"]
        assert "retrying ×7" in said["↻"]
        assert "finished" in said["○"]
        assert re.search(f"quota.*{clock(SOON)}", said["■"])


@pytest.mark.parametrize("size", [(40, 24), (160, 48)])
async def test_an_agent_is_opened_with_the_mouse(size):
    async with agents(size) as screen:
        await screen.shows("1 needs you")
        await screen.click("$12.00")
        await screen.until(lambda: "done" in screen.selected)
        await screen.press("enter")
        await screen.shows("○ done · codex", "Esc loops")
        await screen.press("escape", "r")
        await screen.shows("Recap ──", "The costliest was done")


async def test_thousands_of_loops_are_ranked_away_from_the_keys(monkeypatch):
    monkeypatch.setattr("looptop.tui.screens.overview._MOST_AT_ONCE", 1)
    async with agents() as screen:
        await screen.shows("1 needs you", "$13.50")


async def test_a_long_list_scrolls():
    async with watching(*(Staged(f"loop-{n:02}", working()) for n in range(60))) as screen:
        await screen.shows("60 loops", "$30.00", "loop-00")
        await screen.press("end")
        await screen.until(lambda: "loop-59" in screen.selected)
        assert "loop-00" not in screen.text


async def test_no_agent_yet():
    async with opening(everywhere=True) as screen:
        await screen.shows("0 loops", "No loop yet")
        await screen.press("enter", "down", "c")
        Transcript(Path.cwd(), time.time() - 10).work()
        await screen.shows("1 loop", "finished")


async def test_a_wide_overview_has_the_selected_loops_charts_and_recap():
    async with agents((160, 48)) as screen:
        await screen.shows("─ Loops ─", "─ shop · codex ─", "Tokens per step", "It is waiting")
        await screen.press("end")
        await screen.shows("─ done · codex ─")
        await screen.hides("It is waiting")


async def test_there_are_no_growth_figures():
    async with watching(SAMPLES / "five-steps.log", SAMPLES / "read-heavy.log", size=(80, 24)) as screen:
        await screen.shows("5 steps", "28.0k tokens")
        assert not re.search("since the start|a step", screen.text)
        await screen.press("enter")
        await screen.shows("since the start")


@pytest.fixture
def machine(tmp_path):
    """A loop that runs, one that has stopped, two sessions in one folder, and a person's earlier work in two."""
    now = int(time.time())
    shop, search = Repository(tmp_path / "shop"), Repository(tmp_path / "search")
    run_night(shop, now - 1220, "k.k")
    run_night(search, now - 4.5 * HOUR - 1200, "kk.")
    for branch in ("feature/fix-login", "feature/fix-logout"):
        Transcript(shop.root, now - 100, headless=False, branch=branch).work()
    for name in ("blog", "notes"):
        (tmp_path / name).mkdir()
        Transcript(tmp_path / name, now - 3 * HOUR, headless=False).work(100_000)


@pytest.mark.parametrize("size", [(40, 24), (40, 10), (80, 24), (160, 48)])
async def test_the_lines_of_every_agent_are_told_apart(machine, size):
    async with opening(everywhere=True, size=size) as screen:
        await screen.shows("6 loops", "your earlier work in 2 folders", "between cycles", "your turn")
        first, *others, last = (said for _, said in listed(screen))
        assert re.match("shop .*between cycles", first)
        wanted = ("search .*stopped 4h ago", "login your turn", "logout your turn")
        assert all(re.search(each, said) for each, said in zip(wanted, others, strict=True)), others
        assert last.startswith("your earlier work")


async def test_earlier_work_unfolds_and_counts_in_the_total(machine):
    async with opening(everywhere=True, size=(80, 24)) as screen:
        await screen.shows("your earlier work in 2 folders · ~$1.20", "~$1.25")
        assert "blog" not in screen.text
        await screen.press("end")
        await screen.shows("Enter unfold", "blog")  # in their recap
        await screen.press("enter")
        await screen.until(lambda: [said.split()[0] for _, said in listed(screen)[5:7]] == ["blog", "notes"])
        await screen.press("down", "enter")
        await screen.shows("○ blog · claude", "Esc loops")


@pytest.mark.parametrize("language", i18n.LANGUAGES)
@pytest.mark.parametrize("of_agents", [True, False])
async def test_no_size_crashes_and_nothing_overflows(language, of_agents):
    i18n.use(language)
    traces = (SAMPLES / "night.jsonl", SAMPLES / "agent-a.jsonl", SAMPLES / "absent")
    async with agents() if of_agents else watching(*traces) as screen:
        await assert_fits_every_size(screen, keys=["down", "c", "r"])


@pytest.mark.parametrize(
    ("names", "width", "short"),
    [
        (["shop · claude", "blog · claude"], 13, ["shop · claude", "blog · claude"]),
        (["shop · claude", "blog · claude"], 8, ["shop", "blog"]),
        (["shop · claude", "shop · codex"], 11, ["shop…claude", "shop…codex"]),
        (["red/project · pi", "blue/project · pi"], 8, ["red/pro…", "blue/pr…"]),
        (["experiment-1.jsonl", "experiment-2.jsonl"], 8, ["experi…1", "experi…2"]),
        (["a-long-name.log", "a-long-name.csv"], 10, ["a-long…log", "a-long…csv"]),
        (["shop · pi · fix/login", "shop · pi · fix/logout"], 12, ["shop…login", "shop…logout"]),
    ],
)
def test_names_that_are_cut_keep_the_part_that_differs(names, width, short):
    assert short_names(names, width) == short


@pytest.mark.parametrize("seed", range(5))
def test_names_fit_at_any_width_and_differ_given_some_room(seed):
    rng = random.Random(seed)
    places = ("shop", "shop-admin", "商店", "clients/acme/billing-service", "clients/apex/billing-service")
    endings = ("", " · main", " · feature/checkout-one", " · feature/checkout-two", " · yours")
    names = [f"{place} · {agent}{ending}" for place in places for agent in ("claude", "codex") for ending in endings]
    for width in range(40):
        chosen = rng.sample(names, 6)
        short = short_names(chosen, width)
        assert max(map(cell_len, short)) <= width
        assert width < 13 or len(set(short)) == len(chosen), (chosen, short)
