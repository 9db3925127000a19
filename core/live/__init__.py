"""Loops that are watched or replayed, and the snapshots that they publish."""
