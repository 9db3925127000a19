"""Bytes from files, pipes and folders, as they come. Nothing here knows what the bytes mean."""
