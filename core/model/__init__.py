"""What a trace holds: its rows, their fields, usage and sessions."""
