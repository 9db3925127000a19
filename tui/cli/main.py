"""The entry point."""

import gc
import sys
from typing import Any


def main() -> None:
    # Start-up and loading make many objects and no cycles worth looking for, so this comes before the imports.
    gc.set_threshold(50_000, 20, 20)
    from .running import run

    stdout: Any = sys.stdout
    if stdout:
        stdout.reconfigure(encoding="utf-8", errors="replace")
    code = run(sys.argv[1:])
    gc.freeze()  # spares the last collection, on the way out
    sys.exit(code)
