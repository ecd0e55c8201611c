"""Banners on Windows, and from WSL."""
