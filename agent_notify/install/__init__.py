"""Putting our entries into the agents' files, and taking exactly those out again."""
