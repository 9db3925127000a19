import io
import json
import os
import sys
from typing import NamedTuple

import pytest

from looptop.core.text import i18n

_SETTINGS_AND_HOMES = (
    *("RASTRO", "TETO_TOKENS", "NO_COLOR", "TMUX", "TEXTUAL_THEME", "XDG_"),
    *("CLAUDE_", "CODEX_", "OPENCODE_", "GEMINI_", "PI_", "QWEN_", "COPILOT_"),
)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees this machine's settings or agent logs."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANGUAGE", "en")
    for name in [name for name in os.environ if name.startswith(_SETTINGS_AND_HOMES)]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    i18n.use("en")


@pytest.fixture
def looptop(monkeypatch):
    from looptop.tui.cli import main as cli  # late, so that the tests of core need none of tui

    def run(*args):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", out := io.StringIO())
            patch.setattr(sys, "stderr", err := io.StringIO())
            return Result(cli.run([str(each) for each in args]), out.getvalue(), err.getvalue())

    return run
