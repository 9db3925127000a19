"""What a loop's rows come to, and that what is kept of unchanged cycles never goes stale."""

import random

import pytest
from made import CYCLES, NOON, STEPS, drawn, loop_of, recorded, step
from made_agents import MadeAgent, alerts_of, listed
from msgspec.structs import replace

from looptop.core.assemble.builder import Builder, Material
from looptop.core.assemble.cuts import first_rows
from looptop.core.findings.breakdown import UNATTRIBUTED, breakdown
from looptop.core.findings.growth import growth, growth_of
from looptop.core.findings.input_sources import input_from
from looptop.core.findings.measures import has_unpriced_limit
from looptop.core.findings.totals import dollars, total_of, totals, unpriced_models
from looptop.core.model.loop import Loop
from looptop.core.model.records import Commit, Cycle, Step
from looptop.core.model.sessions import ToolCall
from looptop.core.model.settings import OwnPrice, Settings
from looptop.core.model.usage import ClientTotal, Share, Usage

MODEL = "claude-sonnet-4-5"  # $3 a million input tokens


def everything(loop, settings):
    found = alerts_of(loop, **settings._asdict())
    return totals(loop), growth(loop), breakdown(loop), input_from(loop), found.episodes(), list(found.reported())


def random_change(rng, agent):
    dice = rng.random()
    if dice < 0.1:
        agent.finish()
        agent.prompt(rng.choice([None, "a", "b"]))
    elif dice < 0.15:
        agent.recorder.set_window(None, rng.choice([1000, 1100, 5000]))
    else:
        # Dollars that are exact in binary, so that the order of a sum does not matter.
        cost = {"tokens": rng.choice([100, 850, 900, 1300]), "usd": rng.choice([None, 0.25, 1.0])}
        subagent = rng.choice([None, None, None, "helper"])
        for _ in range(rng.choice([1, 1, 12])):
            agent.call(arguments=rng.choice("xxy"), failed=rng.random() < 0.95, subagent=subagent, **cost)


@pytest.mark.parametrize("seed", range(12))
def test_keeping_up_is_starting_afresh(seed):
    rng, agent, builder = random.Random(seed), MadeAgent().prompt(), Builder()
    settings = Settings(by="cycle" if seed % 3 else "step", ceiling=9000, budget=90_000, list_prices=False)
    seen = []
    for _ in range(30):
        random_change(rng, agent)
        loop = builder.build(Material(agent.recorder), settings, NOON)
        seen.append((loop, everything(loop, settings)))
    for loop, then in seen:
        copied = replace(loop, cycles=tuple(replace(cycle) for cycle in loop.cycles))
        assert everything(copied, settings) == then
        assert growth(loop) == growth_of(loop.steps)


def test_a_revised_row_changes_the_totals():
    recorder, builder = recorded(drawn("k" * 12)), Builder()
    assert totals(builder.build(Material(recorder), Settings(), NOON)).tokens == 1200
    recorder.revise_row(2, usage=Usage(1100, 0))
    loop = builder.build(Material(recorder), Settings(), NOON)
    assert (totals(loop).tokens, totals(first_rows(loop, 11)).tokens) == (2200, 2100)


def test_rows_are_judged_again_when_their_window_is_learned():
    recorder = recorded([step(900)] * 7 + [step(100)])
    assert listed(loop_of(recorder)) == []
    recorder.set_window(None, 1000)
    assert listed(loop_of(recorder)) == [("context", 0, 6, False)]


def test_a_row_with_reported_dollars_gets_no_estimate_on_top():
    total = totals(loop_of([step(100_000, model=MODEL, usd=5.0), step(100_000, model=MODEL)]))
    assert (total.usd, total.usage.usd_is_estimate) == (5.3, True)


def test_a_clients_dollars_fall_on_the_agents_of_its_rows_and_the_rest_on_none():
    recorder = recorded([step(100_000, model=MODEL), step(50_000, model=MODEL, agent="helper", is_aside=True)])
    recorder.total_of_rows("all", ClientTotal((Share(MODEL, Usage(200_000, 0)),), usd=1.2), range(2))
    loop = loop_of(recorder)
    usage, found = totals(loop).usage, breakdown(loop)
    assert (usage.rounded_usd, usage.usd_is_estimate, usage.usd_is_floor) == (1.2, False, False)
    by_agent = {name: (each.rows, each.usage.rounded_usd) for name, each in found.agents.items()}
    assert by_agent == {None: (1, 0.6), "helper": (1, 0.3), UNATTRIBUTED: (0, 0.3)}
    assert (found.models[MODEL].rows, found.models[MODEL].usage.input) == (2, 200_000)


def test_the_breakdown_gives_each_models_dollars_and_none_for_one_with_no_price():
    rows = [step(10**6, model="small"), step(1000, model="large"), step(10**6, model="small"), step(5, model="local")]
    loop = loop_of(rows, own_prices=(OwnPrice("small", 1, 1), OwnPrice("large", 9000, 1)))
    by_model = {name: each.usage.rounded_usd for name, each in breakdown(loop).models.items()}
    assert by_model == {"small": 2, "large": 9, "local": None}
    assert (unpriced_models(loop), totals(loop).usd, totals(loop).usage.usd_is_floor) == (["local"], 11, True)


def test_a_steps_tools_share_what_the_next_context_gained():
    read, failed = ToolCall("Read"), ToolCall("Bash", failed=True)
    rows = [step(1000, output=100, calls=(read, failed)), step(2100, calls=(read,)), step(2400)]
    assert breakdown(loop_of(rows)).busiest_tools() == [("Read", (2, 0, 800)), ("Bash", (1, 1, 500))]


@pytest.mark.parametrize(
    ("kind", "row", "is_floor"),
    [
        (STEPS, Step(usage=Usage(5, 0)), False),
        (STEPS, Step(), True),
        (STEPS, Step(usage=Usage(5)), True),
        (STEPS, Step(usage=Usage(unsplit=5)), False),
        (STEPS, Step(usage=Usage(5, 1, output_is_floor=True)), True),
        (STEPS, Step(status="error"), False),
        (STEPS, Step(status="error", usage=Usage(5)), True),
        (STEPS, Step(status="error", usage=Usage(input_is_floor=True)), True),
        (CYCLES, Cycle(status="error"), True),
        (CYCLES, Cycle(step_count=3), True),
    ],
)
def test_which_rows_leave_the_total_short(kind, row, is_floor):
    whole = type(row)(usage=Usage(10, 0))
    assert totals(loop_of(recorded([whole, row], kind))).usage.is_floor is is_floor


@pytest.mark.parametrize("is_floor", [False, True])
def test_no_counts_at_all_are_unknown(is_floor):
    total = totals(loop_of([Cycle(usage=Usage(input_is_floor=is_floor))]))
    assert (total.tokens, total.usd, total.tokens_since_keep, total.usage.is_floor) == (None, None, None, is_floor)


def test_a_doubt_makes_the_totals_a_floor():
    assert totals(Loop(cycles=tuple(drawn("k")), doubts=("a log is missing",))).usage.is_floor


@pytest.mark.parametrize("row", [Cycle, Step])
def test_a_row_that_used_no_tokens_is_free(row):
    outage = row(usage=Usage(0, 0), status="error", model="local")
    loop = loop_of([row(usage=Usage(5, 0, usd=1.0)), outage])
    assert (dollars(loop), totals(loop).usage.usd_is_floor, unpriced_models(loop)) == ([1, 0], False, [])
    unpriced = loop_of([row(usage=Usage(5, 0)), outage])
    assert (dollars(unpriced), totals(unpriced).usd) == ([None, None], None)


def test_a_cycle_that_counts_its_own_steps_keeps_its_input_as_its_peak():
    rows = [Cycle(usage=Usage(900, 0), step_count=3), Cycle(usage=Usage(5000, 0), step_count=9, peak_input=700)]
    assert totals(loop_of(rows)).peak_input == 900


def test_a_running_cycle_counts_in_the_totals_and_in_no_streak():
    total = totals(loop_of(drawn("k..>")))
    assert (total.rows, total.tokens, total.tokens_since_keep, total.longest_without_keep) == (4, 400, 300, 2)


def test_only_commits_that_stand_are_counted():
    commits = (Commit("a", "one", NOON), Commit("b", "two", NOON, stands=False), Commit("c", "three", NOON))
    assert totals(Loop(cycles=(Cycle(commits=commits), Cycle()))).commits == 2


def test_the_total_of_several_loops():
    priced, unpriced = loop_of([Cycle(usage=Usage(10, 0, usd=2.0), status="keep")]), loop_of(drawn("k.x"))
    total = total_of([priced, unpriced, Loop()])
    assert (total.rows, total.keeps, total.errors, total.tokens, total.tokens_per_keep) == (4, 2, 1, 310, 155)
    assert (total.usd, total.usage.usd_is_floor, total.usage.is_floor) == (2, True, False)
    assert not total_of([priced, Loop()]).usage.usd_is_floor
    assert total_of([priced], has_lost_one=True).usage.is_floor


@pytest.mark.parametrize(
    ("usages", "settings", "is_unpriced"),
    [
        ([Usage(5, 0)], {"budget_usd": 40}, True),
        ([Usage(5, 0)], {"ceiling_usd": 2}, True),
        ([Usage(5, 0)], {"budget": 40}, False),
        ([Usage(5, 0)], {"budget_usd": 0}, False),
        ([Usage(5, 0)], {"budget_usd": 40, "list_prices": False}, False),  # they have yet to be loaded
        ([Usage(5, 0), Usage(5, 0, usd=0.0)], {"budget_usd": 40}, False),
        ([Usage()], {"budget_usd": 40}, False),
    ],
)
def test_a_limit_in_dollars_needs_a_price(usages, settings, is_unpriced):
    loop = loop_of([Cycle(usage=usage) for usage in usages])
    assert has_unpriced_limit(loop, Settings(**settings)) is is_unpriced
