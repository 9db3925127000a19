"""Sources: each fills a Recorder from a file, a pipe or many logs, a little at a time."""
