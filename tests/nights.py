"""Made-up nights of Claude Code, and a real git repository whose clock the test sets."""

import os
import subprocess
import time
from datetime import UTC, datetime
from itertools import count

from helpers import Watched, append, jsonl

from looptop.core.agents.claude.agent import ClaudeCode, project_name
from looptop.core.live.night import AgentNight
from looptop.core.model.settings import Settings

HOUR = 3600
START = int(time.time()) - 6 * HOUR
MODEL = "claude-sonnet-4-6"
_ids = count()


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Transcript:
    """Each method appends what the client would, and moves `clock` on."""

    def __init__(self, folder, at, headless=True, branch=None):
        self.id, self.clock = f"session-{next(_ids)}", at
        projects = ClaudeCode(os.environ).root
        self.path = projects / project_name(folder) / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._common = {"sessionId": self.id, "cwd": str(folder), "entrypoint": "sdk-cli" if headless else "cli"}
        if branch:
            self._common["gitBranch"] = branch

    def line(self, kind, seconds=2, **fields):
        self.clock += seconds
        stamped = {"uuid": f"line-{next(_ids)}", "timestamp": iso(self.clock)}
        append(self.path, jsonl({"type": kind, "isSidechain": False} | fields | stamped | self._common))
        os.utime(self.path, (self.clock, self.clock))
        return self

    def prompt(self, text="PRIVATE"):
        return self.line("user", 0, message={"role": "user", "content": text})

    def tick(self, seconds):
        """The client starts a turn by itself, as for /loop."""
        self.line("system", seconds, subtype="scheduled_task_fire")
        message = {"role": "user", "content": "PRIVATE"}
        return self.line("user", 0, message=message, isMeta=True, turnOrigin="scheduled", promptSource="system")

    def call(self, tokens=1000, tool=None, model=MODEL, seconds=2):
        """With no tool, it ends the turn."""
        self._call = f"call-{next(_ids)}"
        content = {"type": "tool_use", "id": self._call, "name": tool} if tool else {"type": "text", "text": "PRIVATE"}
        message = {"id": f"reply-{next(_ids)}", "model": model, "role": "assistant", "content": [content]}
        usage = {"input_tokens": tokens, "output_tokens": 10}
        return self.line(
            "assistant", seconds, message=message | {"usage": usage, "stop_reason": "tool_use" if tool else "end_turn"}
        )

    def answer(self, seconds=2):
        result = {"type": "tool_result", "tool_use_id": self._call, "content": "PRIVATE"}
        return self.line("user", seconds, message={"role": "user", "content": [result]})

    def fail(self, said="API Error: 500", seconds=2):
        message = {"id": f"reply-{next(_ids)}", "model": "<synthetic>", "content": [{"type": "text", "text": said}]}
        return self.line("assistant", seconds, message=message, isApiErrorMessage=True, error="server_error")

    def work(self, tokens=1000, text="PRIVATE", model=MODEL):
        """Six seconds: a prompt, a tool from the second to the fourth, and an answer."""
        return self.prompt(text).call(tokens, "Bash", model).answer().call(tokens, model=model)


class Repository:
    def __init__(self, root, first_commit=True):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-qb", "main")
        if first_commit:
            self.commit("Start", at=START - 1000 * HOUR)

    def git(self, *words, at=START, inside=None):
        date, person = f"{int(at)} +0000", ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
        environment |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        command = ["git", *person, *map(str, words)]
        done = subprocess.run(command, cwd=inside or self.root, env=environment, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout.strip()

    def commit(self, subject, at, inside=None):
        ((inside or self.root) / (file := f"file-{next(_ids)}")).write_text(subject)
        self.git("add", file, inside=inside)
        self.git("commit", "-qm", subject, at=at, inside=inside)
        return self.git("rev-parse", "--short=7", "HEAD", inside=inside)


def run_night(repository, at, picture, pause=600, **work):
    """A headless session for each letter of a picture. One with a k commits during its tool call."""
    for index, letter in enumerate(picture):
        started = at + index * pause
        Transcript(repository.root, started).work(**work)
        if letter == "k":
            repository.commit(f"Change at {started}", at=started + 3)


def watched_night(folder, **settings):
    return Watched(AgentNight.in_folder(ClaudeCode(os.environ), folder, Settings(**settings)), **settings)
