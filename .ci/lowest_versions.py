"""Prints pip constraints that hold each dependency in pyproject.toml, the tests' included, to its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["test"]):
    bounded = re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", requirement)
    if not bounded:
        sys.exit(f"{requirement} has no lower bound")
    print(f"{bounded[1]}=={bounded[2]}")
