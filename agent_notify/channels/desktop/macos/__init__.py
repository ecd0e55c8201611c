"""Banners on macOS."""
