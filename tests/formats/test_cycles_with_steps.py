"""A loop's own trace that has steps and verdicts together."""

import csv
import io
import random

import pytest
from helpers import jsonl, pieces, read, report, report_of

from looptop.core.agents.registry import FORMATS
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder


def table(*lines):
    keys = dict.fromkeys(key for line in lines for key in line)
    writer = csv.DictWriter(out := io.StringIO(), keys)
    writer.writeheader()
    writer.writerows(lines)
    return out.getvalue().encode()


each_way = pytest.mark.parametrize("write", [jsonl, table])


def step(cycle, number, tokens=1000, **more):
    numbered = {} if number is None else {"step": number}
    return {"cycle": cycle, **numbered, "input_tokens": tokens, "output_tokens": 10, **more}


def verdict(cycle, status, **more):
    return {"cycle": cycle, "status": status, **more}


def essence(data, **settings):
    return [(row["n"], row["status"], row["input"], row.get("steps")) for row in report(data, **settings)["rows"]]


@each_way
@pytest.mark.parametrize("numbers", [(1, 2, 3), (None, None, None)])
@pytest.mark.parametrize("sums", [{}, {"input_tokens": 3000, "output_tokens": 30, "cost_usd": 0.75}])
def test_nothing_counts_twice(write, numbers, sums):
    lines = []
    for cycle, status in enumerate(["discard", "keep", "error"], 1):
        lines += [*(step(cycle, number, cost_usd=0.25) for number in numbers), verdict(cycle, status, **sums)]
    result = report(write(*lines))
    assert essence(write(*lines)) == [(1, "discard", 3000, 3), (2, "keep", 3000, 3), (3, "error", 3000, 3)]
    assert (result["unit"], result["totals"]["usd"], result["unread"]) == ("cycle", 2.25, [])
    assert report(write(*lines), by="step")["totals"].items() >= {"rows": 9, "input": 9000}.items()


@each_way
def test_the_closing_line_may_be_alone_in_giving_dollars_or_a_model(write):
    paid = report(write(step(1, 1), step(1, 2), verdict(1, "keep", cost_usd=2)))["totals"]
    priced = report(write(step(1, 1), step(1, 2), verdict(1, "keep", model="gpt-4.1")))["totals"]
    assert (paid["usd"], paid["usd_is_estimate"]) == (2, False)
    assert (priced["usd"], priced["usd_is_estimate"]) == (pytest.approx(0.00416), True)


@each_way
def test_a_cycle_runs_until_its_verdict_or_the_next_cycle(write):
    assert essence(write(step(1, 1), verdict(1, "keep"), step(2, 1))) == [(1, "keep", 1000, 1), (2, "running", 1000, 1)]
    assert essence(write(step(1, 1), step(1, 2), step(2, 1))) == [(1, "ok", 2000, 2), (2, "ok", 1000, 1)]


@each_way
def test_a_lone_line_is_a_cycle(write):
    lines = [step(1, None), step(2, None), step(2, None, status="keep"), step(2, None, status="discard")]
    assert essence(write(*lines[:2])) == [(1, "ok", 1000, None), (2, "ok", 1000, None)]
    assert essence(write(*lines[2:])) == [(2, "keep", 1000, None), (2, "discard", 1000, None)]


@each_way
def test_a_steps_status_is_the_cycles_only_if_no_line_follows(write):
    lines = [step(1, 1, status="error"), step(1, 2, status="ok"), verdict(1, "discard"), step(2, 1, status="keep")]
    assert essence(write(*lines)) == [(1, "discard", 2000, 2), (2, "keep", 1000, 1)]
    assert [row["status"] for row in report(write(*lines), by="step")["rows"]] == ["error", "ok", "ok"]


def test_steps_with_no_counts_leave_the_cycle_its_own():
    lines = [step(1, number, tokens=None, output_tokens=None) for number in (1, 2)]
    assert essence(jsonl(*lines, verdict(1, "keep", input_tokens=70, output_tokens=7))) == [(1, "keep", 70, 2)]


def test_only_a_restarted_numbering_of_cycles_starts_a_run():
    lines = [line for cycle in (1, 2, 1) for line in (step(cycle, 1), step(cycle, 2), verdict(cycle, "keep"))]
    assert [row.starts_run for row in read(jsonl(*lines)).rows] == [False, False, True]


@each_way
@pytest.mark.parametrize("seed", range(10))
def test_any_split_into_writes_ends_as_reading_it_whole(write, seed):
    rng, lines = random.Random(seed), []
    for cycle in rng.choices(range(1, 5), k=10):
        lines += [step(cycle, rng.choice([None, number]), rng.randrange(9000)) for number in range(rng.randrange(4))]
        lines += [verdict(cycle, rng.choice(["keep", "discard"]), reason="a\nb")] * rng.randrange(2)
    data, reader = write(step(1, 1), *lines), Reader(Recorder(), FORMATS)
    for piece in pieces(data, rng, rng.choice([3, 40, 700])):
        reader.feed(piece)
        reader.settle()
    reader.finish()
    assert reader.recorder.rows == read(data).rows
    assert report_of(reader.recorder) == report(data)
