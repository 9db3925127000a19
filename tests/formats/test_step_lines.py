"""`Step N: …` lines, as people really print them."""

import pytest
from helpers import read, report


def counts(line):
    recorder = read(f"Step 0: 5 input, 1 output\n{line}\n")
    steps = [(step.n, step.usage.input, step.usage.output, step.usage.cache_read) for step in recorder.rows[1:]]
    return steps, len(recorder.unread)


@pytest.mark.parametrize(
    "line",
    [
        "Step 1：1200 input，450 output",
        "Ｓｔｅｐ　１：１，２００ input、４５０ output。",
        "Step 1: read, grep | 1200 input, 450 output",
        "Step 1: (no tool) | 1,200 input, 450 output tokens",
        "Step 1: 2 tools, 1 200 input, 450 output",
        "Step 1：读取文件，1200 input，450 output",
        "Step 1: read 1200 input, 450 output (stop)",
    ],
)
def test_the_counts_are_found(line):
    assert counts(line) == ([(1, 1200, 450, None)], 0)


@pytest.mark.parametrize(
    "line",
    [
        "Step 1: 2200 input (1,100 cached), 50 output",
        "Step 1: 2200 input, 50 output, 1100 cached",
        "Step 1: 2200 input, 50 output tokens (cached: 1,100)",
        "Step 1: grep | 2200 input, 50 output | cached=1100.",
    ],
)
def test_a_cached_count_may_follow_either_count(line):
    assert counts(line) == ([(1, 2200, 50, 1100)], 0)


@pytest.mark.parametrize(
    "line", ["Step 1: build a net of 3 input, 2 output neurons", "Step 1: read input, write output", "Step 1: 3 files"]
)
def test_a_plan_is_no_step(line):
    steps, _ = counts(line)
    assert steps == []


def test_a_line_that_was_cut_short_does_not_take_the_counts_of_the_next():
    assert counts("Step 1: 28Step 2: 7 input, 3 output") == ([(2, 7, 3, None)], 1)


def test_the_words_are_not_kept():
    assert "SECRET" not in str(report("Step 0: SECRET | 1200 input, 450 output\n"))
