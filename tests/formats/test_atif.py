"""Harbor's trajectories. Every one here is made up."""

import json

import pytest
from helpers import read, report, report_of

from looptop.core.agents.registry import FORMATS
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder

PROMPT = {"source": "user", "message": "SECRET"}


def call(tokens=1000, command=None, result="SECRET", **more):
    step = {"source": "agent", "message": "SECRET"}
    if tokens:
        step["metrics"] = {"prompt_tokens": tokens, "completion_tokens": 10}
    if command:
        step["tool_calls"] = [{"tool_call_id": "c", "function_name": "bash", "arguments": {"command": command}}]
        step["observation"] = {"results": [{"source_call_id": "c", "content": result}]}
    return step | more


def trajectory(*steps, name="demo", **more):
    agent = {"name": name, "version": "1", "model_name": "gpt-4.1"}
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": agent, "steps": list(steps)} | more


def saved(document):
    return json.dumps(document, indent=2).encode()


def folder_of(files):
    recorder = Recorder()
    for path, document in files.items():
        reader = Reader(recorder, FORMATS, "atif", file=path)
        reader.feed(saved(document))
        reader.finish()
    return recorder


def test_only_new_calls_to_the_model_are_steps():
    steps = [PROMPT, call(500, is_copied_context=True), call(1000, "a"), call(None, "b", llm_call_count=0), call(2000)]
    result = report(saved(trajectory(*steps)))
    assert [(row["input"], row["model"], row["tools"]) for row in result["rows"]] == [
        (1000, "gpt-4.1", ["bash", "bash"]),
        (2000, "gpt-4.1", None),
    ]
    assert (result["format"], result["unread"], "SECRET" in str(result)) == ("atif", [], False)


def test_the_prompt_holds_the_cache_also_under_anthropics_names():
    extra = {"cache_creation_input_tokens": 100, "cache_read_input_tokens": 600}
    metrics = {"prompt_tokens": 1000, "completion_tokens": 5, "cached_tokens": 600, "extra": extra}
    (row,) = report(saved(trajectory(PROMPT, call(metrics=metrics))))["rows"]
    assert (row["input"], row["cache_read"], row["cache_write"]) == (1000, 600, 100)


@pytest.mark.parametrize("tokens", [None, 1000, 1500])
def test_the_final_metrics_make_up_for_what_the_steps_leave_out(tokens):
    final = {"total_prompt_tokens": 3000, "total_completion_tokens": 20, "total_cost_usd": 0.5}
    totals = report(saved(trajectory(PROMPT, call(tokens, "a"), call(tokens), final_metrics=final)))["totals"]
    assert [totals[key] for key in ("input", "output", "usd", "tokens_are_floor")] == [3000, 20, 0.5, False]


def test_an_embedded_subagent_counts_once_and_stays_off_the_curve():
    ran_it = {"results": [{"source_call_id": "c", "subagent_trajectory_ref": [{"trajectory_id": "h"}]}]}
    scout = trajectory(PROMPT, call(70), name="scout", trajectory_id="h")
    document = trajectory(PROMPT, call(1000, "a", observation=ran_it), call(2000), subagent_trajectories=[scout])
    result = report(saved(document))
    assert [(row["input"], row["agent"]) for row in result["rows"]] == [(1000, None), (70, "scout"), (2000, None)]
    assert result["growth"]["multiple"] == 2


def test_a_tools_result_that_is_given_as_the_users_message_is_no_prompt():
    document = trajectory(PROMPT, call(1000, "a"), PROMPT, call(2000), PROMPT, call(4000))
    assert [row["input"] for row in report(saved(document), by="cycle")["rows"]] == [3000, 4000]


def test_equal_calls_with_equal_results_are_repeats():
    document = trajectory(PROMPT, *[call(1000, "a")] * 3, call(1000, "a", result="other"), call(1000, "b"))
    (session,) = read(saved(document)).sessions.values()
    assert [draft.call.is_repeat for draft in session.turns[0].calls][2:] == [True, False, False]


def test_in_a_folder_each_trial_is_a_cycle_and_its_summaries_count_once():
    summarised = {"results": [{"subagent_trajectory_ref": [{"trajectory_path": "trajectory.summarization-1-a.json"}]}]}
    steps = [PROMPT, call(1000, "a"), {"source": "system", "observation": summarised}, call(200)]
    files = {
        "one/agent/trajectory.json": trajectory(*steps, final_metrics={"total_prompt_tokens": 1230}),
        "one/agent/trajectory.summarization-1-a.json": trajectory(PROMPT, call(30)),
        "two/agent/trajectory.json": trajectory(PROMPT, call(5000)),
    }
    assert [row["input"] for row in report_of(folder_of(files), by="cycle")["rows"]] == [1230, 5000]
