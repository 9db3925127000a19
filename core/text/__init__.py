"""Phrases, figures and languages."""
