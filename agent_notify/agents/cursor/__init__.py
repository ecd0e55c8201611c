"""Cursor. This follows its documentation and others' reports, and has never been run."""
