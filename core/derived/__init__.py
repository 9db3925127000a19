"""Traces made from other traces: cycles from steps, verdicts from git, and joins."""
