"""The lesson on how context grows."""
