"""A client that has changed its logs must not pass for a quiet night."""

import os
from pathlib import Path

import pytest
from agent_logs import START, at, save
from helpers import Watched

from looptop.core.agents.registry import AGENTS
from looptop.core.live.night import AgentNight
from looptop.core.model.settings import Settings

HOUR = 3600
NEW_SHAPE = [{"kind": "reply", "when": at(HOUR), "payload": "x" * 500}] * 4

GEMINI = [
    {"sessionId": "s", "projectHash": "0", "startTime": at(0)},
    {"id": "a", "timestamp": at(1), "type": "gemini", "content": "done", "tokens": {"input": 1000, "output": 9}},
]
PI_ANSWER = {"role": "assistant", "stopReason": "stop", "usage": {"input": 1000, "output": 9, "cacheRead": 0}}
PI = [
    {"type": "session", "id": "s", "timestamp": at(0), "cwd": "/w"},
    {"type": "message", "id": "a", "parentId": None, "timestamp": at(1), "message": PI_ANSWER},
]
QWEN_ANSWER = {"message": {"parts": []}, "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 9}}
QWEN = [{"uuid": "a", "sessionId": "s", "timestamp": at(1), "type": "assistant", "cwd": "/w"} | QWEN_ANSWER]
EVENT = {"id": "a", "parentId": None, "timestamp": at(1)}
COPILOT = [
    EVENT | {"type": "session.start", "data": {"sessionId": "s", "context": {"cwd": "/w"}}},
    EVENT | {"type": "session.usage_record", "data": {"usage": {"inputTokens": 1000, "outputTokens": 9}}},
]

# Where a session is stored, with a digit that tells one from another, and its lines.
SESSIONS = {
    "gemini": (".gemini/tmp/w/chats/session-{}.jsonl", GEMINI),
    "pi": (".pi/agent/sessions/--w--/2026-09-21T14-13-2{}-000Z_id.jsonl", PI),
    "qwen": (".qwen/projects/-w/chats/00000000-0000-0000-0000-00000000000{}.jsonl", QWEN),
    "copilot": (".copilot/session-state/{}/events.jsonl", COPILOT),
}


def store(home, flag, number, lines, ending=".jsonl"):
    log = save((home / SESSIONS[flag][0].format(number)).with_suffix(ending), *lines)
    os.utime(log, (0, START + number * HOUR))


def night_in(home, flag):
    save(home / ".gemini/projects.json", {"projects": {"/w": "w"}})
    source = AgentNight.in_folder(AGENTS[flag]({"HOME": str(home)}), Path("/w"), Settings())
    loop = Watched(source).look().loop
    return [step.usage.input for step in loop.steps], any("newer" in doubt for doubt in loop.doubts)


@pytest.mark.parametrize("flag", SESSIONS)
class TestAfterAKnownSession:
    @pytest.fixture(autouse=True)
    def known_session(self, tmp_path, flag):
        store(tmp_path, flag, 0, SESSIONS[flag][1])

    def test_nothing_more_is_no_cause_for_doubt(self, tmp_path, flag):
        assert night_in(tmp_path, flag) == ([1000], False)

    def test_it_goes_on_in_another_shape(self, tmp_path, flag):
        store(tmp_path, flag, 0, SESSIONS[flag][1] + NEW_SHAPE)
        assert night_in(tmp_path, flag) == ([1000], True)

    def test_the_next_has_another_shape(self, tmp_path, flag):
        store(tmp_path, flag, 1, NEW_SHAPE)
        assert night_in(tmp_path, flag) == ([1000], True)

    def test_the_next_has_another_ending(self, tmp_path, flag):
        store(tmp_path, flag, 1, SESSIONS[flag][1] + NEW_SHAPE, ending=".jsonl.zst")
        assert night_in(tmp_path, flag) == ([1000], True)
