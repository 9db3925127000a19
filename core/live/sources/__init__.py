"""Where bytes come from: files, pipes, folders and agents' logs."""
