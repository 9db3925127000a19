"""Synthetic traces, for the demos and for trying things out."""

from pathlib import Path

FOLDER = Path(__file__).parent
