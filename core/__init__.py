"""Bytes to rows to totals and alerts. Nothing here imports Textual."""
