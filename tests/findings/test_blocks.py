"""Working a long loop out in blocks changes no answer."""

import random

import pytest
from helpers import cycle, jsonl, random_cycles, read
from made import drawn, loop_of, recorded
from made_agents import MadeAgent, alerts_of
from msgspec.structs import replace

from looptop.core.findings import blocks
from looptop.core.findings.breakdown import breakdown, spending_by_status
from looptop.core.findings.input_sources import cycle_facts, input_from
from looptop.core.findings.recap.commits import committed
from looptop.core.findings.recap.misses import cache_misses
from looptop.core.findings.totals import totals
from looptop.core.findings.windows import crowdings
from looptop.core.model.records import Commit, Cycle, Holds
from looptop.core.model.settings import Settings

LIMITS = {"ceiling": 200, "budget": 6000, "no_keep": 3, "same_errors": 2}


def findings(loop):
    return totals(loop), alerts_of(loop, **LIMITS).episodes(), breakdown(loop), spending_by_status(loop)


@pytest.mark.parametrize("seed", range(20))
def test_a_growing_loop_says_in_small_blocks_what_it_says_in_one(seed, monkeypatch):
    rng = random.Random(seed)
    letters = rng.choices("k.xy>", weights=[2, 5, 4, 1, 1], k=50)
    rows = [row for letter in letters for row in drawn(letter, tokens=rng.choice([100, 180, 300, None]))]
    recorder, loops = recorded(rows[:1]), []
    for row in rows[1:]:
        recorder.add_row(row)
        recorder.revise_row(rng.randrange(len(recorder.rows)), status=rng.choice(["keep", "discard"]))
        loops.append(loop_of(recorder))
    in_one = [findings(replace(loop)) for loop in loops]
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 4)
    assert [findings(loop) for loop in loops] == in_one


def findings_of_steps(loop):
    settings = Settings(window=10_000)
    misses = sorted(miss.tokens for miss in cache_misses(loop, settings).misses)
    return dict(input_from(loop)), misses, breakdown(loop), len(crowdings(loop, settings))


@pytest.mark.parametrize("sessions", [[None], [None, "resumed"]])
@pytest.mark.parametrize("seed", range(5))
def test_a_growing_night_says_cycle_by_cycle_what_its_steps_say_in_one_pass(seed, sessions, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 3)
    rng, agent, loops = random.Random(seed), MadeAgent(), []
    for cycle_number in range(14):
        agent.prompt(rng.choice(sessions))
        size = 9000 if cycle_number == 7 else 5000
        for _ in range(3):
            size += 100
            made = agent.step(size, model=rng.choice("ab"))
            made.revise_usage(cache_read=rng.choice([10, size]))
            loops.append(agent.loop())
        agent.finish()
    for loop in loops:
        only_steps = replace(loop, unit="step", cycles=())
        assert findings_of_steps(loop) == findings_of_steps(only_steps)
    _, misses, _, crowded = findings_of_steps(loops[-1])
    assert misses
    assert crowded == 1


def test_commits_are_counted_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 2)

    def made(status, *paths, **fate):
        return Cycle(status=status, commits=tuple(Commit(path, "s", 1, files=(path,), **fate) for path in paths))

    kept, undone, notes = (
        made("keep", "a", "b"),
        made("discard", "x", stands=False),
        made("discard", "n", holds=Holds.NOTES),
    )
    loop = loop_of([kept, undone, notes, undone, made("keep", "a", "c"), notes, notes])
    assert committed(loop) == (4, {"a", "b", "c"}, 2, 3)


@pytest.mark.parametrize("by", ["cycle", "step"])
def test_the_median_is_of_the_cycles_that_ran_to_their_end(by):
    agent = MadeAgent()
    for usd in (1, 2, 6):
        agent.prompt().call(usd=usd / 2)
        agent.call(usd=usd / 2)
        agent.finish()
    agent.prompt().call(usd=10)
    assert cycle_facts(agent.loop(by=by), 3).times_median == 5


def test_only_the_last_block_is_new_after_a_new_row():
    recorder = recorded(drawn("k." * 300))
    before = loop_of(recorder)
    known = blocks.blocks(before)
    recorder.add_rows(drawn("k"))
    assert [block in known for block in blocks.blocks(loop_of(recorder))] == [True, True, False]


@pytest.mark.parametrize("odd", [{}, {"tokens": None}, {"tokens": "1.2k"}, {"status": ""}, {"seconds": "soon"}])
def test_lines_that_are_all_alike_read_as_they_do_among_others(odd):
    data = b"".join(random_cycles(random.Random(1), 30)) + cycle(31, **odd) + cycle(31) + cycle(32)
    alike, among_others = read(data), read(data + jsonl({"another": "shape"}))
    assert (alike.rows, alike.unread) == (among_others.rows, among_others.unread)
