"""Tells you when a coding agent needs you. Every module here is private: the CLI is the API."""

__version__ = "0.3.0"
