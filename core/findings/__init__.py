"""Totals, growth and alerts: one fold over a trace."""
