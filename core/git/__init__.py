"""A git repository, read from its files: git itself is never started."""
