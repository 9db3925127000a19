"""The real terminal: every POSIX call of the screen."""
