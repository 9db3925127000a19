"""Installs the programs that looptop is timed beside into a scratch folder."""

import subprocess
import sys
from pathlib import Path


def toolong(scratch: Path) -> Path:
    if not (scratch / "toolong/bin/tl").exists():
        subprocess.run([sys.executable, "-m", "venv", scratch / "toolong"], check=True)
        subprocess.run([scratch / "toolong/bin/pip", "install", "-q", "toolong==1.5.0"], check=True)
    return scratch / "toolong/bin/tl"


def ccusage(scratch: Path) -> Path:
    if not (scratch / "node_modules/.bin/ccusage").exists():
        subprocess.run(["npm", "install", "--prefix", scratch, "ccusage@20.0.24"], check=True, capture_output=True)
    return scratch / "node_modules/.bin/ccusage"
