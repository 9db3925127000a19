"""Made-up lines in the shapes that Claude Code writes. All text that must never be shown is `SECRET`."""

from agent_logs import SECRET, START, at

from looptop.core.findings.quota import latest_readings
from looptop.core.findings.states import wait_in
from looptop.core.model.settings import Settings

MODEL = "claude-sonnet-4-5"
RESETS = START + 7200
REFUSED = {"status": "rejected", "resetsAt": RESETS, "rateLimitType": "five_hour"}


def line(kind, time, /, **more):
    head = {"parentUuid": None, "isSidechain": False, "type": kind}
    tail = {"uuid": f"{kind}{time}", "timestamp": at(time), "entrypoint": "sdk-cli", "cwd": "/w", "sessionId": "s"}
    return head | {key: more.pop(key) for key in ("message", "attachment") if key in more} | tail | more


def usage(tokens, output=10, **more):
    counts = {"input_tokens": tokens - 300, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 100}
    return counts | {"output_tokens": output} | more


def prompt(time, words=SECRET, **more):
    return line("user", time, message={"role": "user", "content": words}, **more)


def reply(time, tokens, tool=None, output=10, key=None, stop="as it should", given=None, counts=None, **more):
    """A tool's call has the tool's name for its id."""
    block = {"type": "text", "text": SECRET}
    if tool:
        block = {"type": "tool_use", "id": tool, "name": tool, "input": {"prompt": SECRET} | (given or {})}
    stop = ("tool_use" if tool else "end_turn") if stop == "as it should" else stop
    message = {"id": key or f"m{time}", "model": MODEL, "content": [block], "stop_reason": stop}
    return line("assistant", time, message=message | {"usage": usage(tokens, output, **counts or {})}, **more)


def answer(time, tool, failed=False, words=SECRET, **more):
    block = {"tool_use_id": tool, "type": "tool_result", "content": words, "is_error": failed}
    return line("user", time, message={"role": "user", "content": [block]}, **more)


def refusal(time, words="API Error: 529", **more):
    message = {"id": f"e{time}", "model": "<synthetic>", "content": [{"type": "text", "text": words}]}
    message["usage"] = {"input_tokens": 0, "output_tokens": 0}
    return line("assistant", time, message=message, **{"isApiErrorMessage": True} | more)


def system(time, subtype, **more):
    return line("system", time, subtype=subtype, **more)


def attachment(time, kind, **more):
    return line("attachment", time, attachment={"type": kind} | more)


def queued(time, session="s", words=SECRET):
    return {"type": "queue-operation", "timestamp": at(time), "sessionId": session, "content": words}


def model_usage(tokens, output, usd):
    return {MODEL: {"inputTokens": tokens, "outputTokens": output, "costUSD": usd, "contextWindow": 200_000}}


def cost_state(tokens, output, usd=1.0, session="s"):
    totals = {"totalCostUSD": usd, "modelUsage": model_usage(tokens, output, usd)}
    return {"type": "cost-state", "sessionId": session} | totals


def result(own, total=None, usd=1.0, session="s", **more):
    """`own` is its turn's input and output, and `total` the running total."""
    counts = {"usage": {"input_tokens": own[0], "output_tokens": own[1]}, "modelUsage": model_usage(*total or own, usd)}
    facts = {"subtype": "success", "is_error": False, "result": SECRET, "duration_ms": 1500, "total_cost_usd": usd}
    return {"type": "result", "session_id": session} | facts | counts | more


def streamed(stored, parent=None):
    """A transcript's line as `stream-json` has it."""
    kept = {key: value for key, value in stored.items() if key not in ("sessionId", "isSidechain", "entrypoint")}
    return kept | {"session_id": stored["sessionId"], "parent_tool_use_id": parent}


def in_session(session, *lines):
    return [each | {"sessionId": session} for each in lines]


def of_subagent(agent, *lines):
    return [each | {"isSidechain": True, "agentId": agent} for each in lines]


def by_a_person(*lines):
    return [each | {"entrypoint": "cli"} for each in lines]


# What a loop made of them, or of Codex's, says


def readings(loop):
    return [(each.used, each.minutes, each.resets) for each in latest_readings(loop)]


def unattended(loop):
    return [cycle.turn.is_unattended for cycle in loop.cycles]


def may_be_waiting(loop):
    """The tool and the time of a call that may wait for approval, as it looks a quarter of an hour later."""
    wait = wait_in(loop, Settings(), now=START + 900, last_sign=None)
    return wait and (wait.tool, wait.since)
