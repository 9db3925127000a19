"""From bytes to the records and lines that a format reads."""
