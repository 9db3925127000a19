"""A real git repository and a made-up agent, on one clock. The agent tells a Recorder directly, and writes no log."""

import os
import subprocess
import time
from itertools import count

from looptop.core.assemble.builder import Builder, Material
from looptop.core.formats.recorder import Recorder
from looptop.core.model.loop import Kind
from looptop.core.model.records import Step
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage

HOUR = 3600
# For scripts: `c NAME` commits a new file, `more NAME` another line of it, and `note` a progress note.
_SHELL = """
c() { echo "$1" > "$1.py"; git add "$1.py"; git commit -qm "Add $1"; }
more() { echo "$RANDOM$RANDOM" >> "$1.py"; git add "$1.py"; git commit -qm "Extend $1"; }
note() { echo "$RANDOM$RANDOM" >> "${1:-progress.txt}"; git add "${1:-progress.txt}"; git commit -qm "Update notes"; }
"""
_CONFIG = """
[user]\nname = t\nemail = t@example.invalid\n[init]\ndefaultBranch = main
[core]\neditor = true\nfsync = none\n[protocol "file"]\nallow = always\n[maintenance]\nauto = false
"""


def is_agents_tree(folder):
    return "worktrees" in folder.parent.parts


class Stage:
    def __init__(self, folder, **settings):
        self.root, self.settings = folder / "shop", Settings(list_prices=False, **settings)
        self.root.mkdir(parents=True)
        (folder / "gitconfig").write_text(_CONFIG)
        self._environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        self._environment["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
        self.recorder, self.rivals = self.new_recorder(), ()
        self._watch, self._ids = Builder(), count()
        self.clock = int(time.time()) - 2000 * HOUR
        self.sh("git init -q; c start")
        self.clock += 1900 * HOUR

    @staticmethod
    def new_recorder():
        recorder = Recorder()
        recorder.become(Kind("made", "step"))
        return recorder

    def sh(self, script, after=0, cwd=None):
        self.clock += after
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(self.clock)} +0000")
        command = ["bash", "-ec", _SHELL + script]
        done = subprocess.run(command, cwd=cwd or self.root, env=self._environment | dates, capture_output=True)
        assert not done.returncode, done.stderr.decode()
        return done.stdout.decode().strip()

    def prompt(self, cwd=None, headless=True, recorder=None):
        speaker = (recorder or self.recorder).speaker(f"session-{next(self._ids)}")
        speaker.describe(folder=str(cwd or self.root), headless=headless)
        speaker.prompted(self.clock)
        return speaker

    def reply(self, speaker):
        self.clock += 2
        return speaker.step(Step(usage=Usage(1000, 10), time=self.clock))

    def call(self, speaker, script="", edits=()):
        """A tool call that has no answer yet."""
        speaker.tool_called("call", "shell", self.clock + 2, self.reply(speaker), command=script, edits=edits)

    def finish(self, speaker, pause=30):
        speaker.tool_answered("call", self.clock)
        self.reply(speaker)
        speaker.finished(self.clock)
        self.clock += pause

    def cycle(self, script="", cwd=None, edits=(), pause=30, **session):
        """A prompt, a tool call of 20 seconds in the middle of which the script runs, and a reply."""
        speaker = self.prompt(cwd, **session)
        self.call(speaker, script, edits)
        self.sh(script, after=10, cwd=cwd if cwd and cwd.exists() else None)
        self.clock += 10
        self.finish(speaker, pause)
        self.watched()

    def refused(self, pause=30):
        self.prompt().failed(Step(time=self.clock + 1), "API Error: 401")
        self.clock += 1 + pause

    def restart_watch(self):
        self._watch = Builder()

    def watched(self):
        return self._build(self._watch)

    def loop(self):
        """As a fresh report has it, which a watch that has seen every step must equal."""
        fresh = self._build(Builder())
        assert _told(self.watched()) == _told(fresh)
        return fresh

    def verdicts(self):
        return " ".join(cycle.status for cycle in self.loop().cycles)

    def reasons(self):
        return [cycle.reason for cycle in self.loop().cycles]

    def _build(self, builder):
        material = Material(self.recorder, work_folder=self.root, is_agents_tree=is_agents_tree, rivals=self.rivals)
        return builder.build(material, self.settings, self.clock)


def _told(loop):
    cycles = [
        (each.status, each.reason, each.commit, each.keep_is_guess, each.standing_commits) for each in loop.cycles
    ]
    return cycles, loop.notes, loop.cautions
