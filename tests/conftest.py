import io
import json
import sys
from typing import NamedTuple

import pytest

from looptop.core.wording import i18n
from looptop.tui.cli import main as cli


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
    for name in ("RASTRO", "TETO_TOKENS", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "NO_COLOR", "TMUX", "TEXTUAL_THEME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    i18n.use("en")


@pytest.fixture
def looptop(monkeypatch):
    def run(*args):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", out := io.StringIO())
            patch.setattr(sys, "stderr", err := io.StringIO())
            return Result(cli.run([str(each) for each in args]), out.getvalue(), err.getvalue())

    return run
