"""Working a long loop out in blocks changes no answer."""

import random

import pytest
from helpers import cycle, jsonl, random_cycles, read
from made import drawn, loop_of, recorded
from made_agents import alerts_of
from msgspec.structs import replace

from looptop.core.findings import blocks
from looptop.core.findings.totals import totals

LIMITS = {"ceiling": 200, "budget": 6000, "no_keep": 3, "same_errors": 2}


def findings(loop):
    return totals(loop), alerts_of(loop, **LIMITS).episodes()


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
