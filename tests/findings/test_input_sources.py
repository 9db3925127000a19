"""Where a cycle's input came from."""

import random

import pytest
from made import drawn, loop_of, step
from made_agents import MadeAgent

from looptop.core.findings.input_sources import cycle_facts, input_from
from looptop.core.findings.totals import totals
from looptop.core.model.sessions import ToolCall

READ, BASH = ToolCall("Read"), ToolCall("Bash")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([step(100), step(100)], {"start": 200}),
        ([step(100, 10, calls=(READ,)), step(410), step(410)], {"Read": 600, "start": 300, "output": 20}),
        ([step(100, calls=(READ, BASH)), step(500)], {"start": 200, "Read": 200, "Bash": 200}),
        ([step(100, 90, calls=(READ,)), step(150)], {"start": 200, "output": 50}),
        ([step(100, 10), step(160)], {"start": 200, "prompts": 50, "output": 10}),
        ([step(100, calls=(READ,)), step(1000), step(799)], {"start": 999, "Read": 900}),
        ([step(100, calls=(READ,)), step(1000), step(800)], {"Read": 1620, "start": 280}),
        ([step(100, calls=(READ,)), step(900, is_aside=True), step(150)], {"subagents": 900, "start": 200, "Read": 50}),
        ([step(100, calls=(READ,)), step(500, starts_run=True)], {"start": 600}),
        ([step(100, calls=(READ,)), step(600, context=200)], {"start": 400, "Read": 300}),
        ([step(100, conversation="a", calls=(READ,)), step(900, conversation="b"), step(150, conversation="a")],
         {"start": 1100, "Read": 50}),
        (drawn("kk"), {}),
    ],
)  # fmt: skip
def test_input_from(rows, expected):
    found = input_from(loop_of(rows))
    assert dict(found) == expected
    assert [each.tokens for each in found] == sorted(expected.values(), reverse=True)


@pytest.mark.parametrize("seed", range(20))
def test_the_sources_add_up_to_the_input(seed):
    rng, agent, size = random.Random(seed), MadeAgent().prompt(), 1000
    for _ in range(80):
        if rng.random() < 0.1:
            agent.prompt(rng.choice([None, "a", "b"]))
        size = max(7, int(size * rng.choice([0.5, 0.9, 1, 1.1, 1.7])))
        subagent = rng.choice([None, None, "helper"])
        agent.call(rng.choice(["Read", "Bash"]), tokens=size, output=rng.randrange(300), subagent=subagent)
    loop = agent.loop()
    assert sum(each.tokens for each in input_from(loop)) == totals(loop).usage.input


def test_the_facts_of_a_cycle_that_carried_one_big_result():
    agent = MadeAgent()
    for _ in range(3):
        agent.cycle(usd=0.5)
    agent.prompt().call("Read", tokens=10_000, usd=0.2)
    agent.call("WebFetch", tokens=10_000, usd=0.2)
    for _ in range(7):
        agent.call("Bash", "make", failed=True, tokens=80_000, usd=0.2)
    agent.speaker.compacted()
    agent.step(20_000, usd=0.2)
    facts = cycle_facts(agent.loop(), 3)
    assert facts.rise == (70_000, ("WebFetch",), 2, 7, 490 / 600)
    assert facts.input_from == [("WebFetch", 490_000), ("start", 110_000)]
    assert (facts.times_median, facts.steps, facts.failed_calls, facts.repeats, facts.compactions) == (4, 10, 7, 6, 1)


def test_what_a_cycle_inherits_is_its_start():
    agent = MadeAgent().prompt("same")
    agent.call("Read", tokens=100)
    agent.step(1000)
    agent.prompt("same").step(1000)
    loop = agent.loop()
    assert input_from(loop) == [("Read", 1800), ("start", 300)]
    facts = cycle_facts(loop, 1)
    assert (facts.input_from, facts.rise, facts.times_median) == ([("start", 1000)], None, None)
