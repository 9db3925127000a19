"""Watching: finds loops, keeps each up to date as a snapshot, and decides what rings."""
